from holistic.detection.votes import fit_box_voter
from holistic.features.patches import Patches
from holistic.folds import members
from holistic.jobs.job import Job
from holistic.sample import Sample, object_positions

job = Job(snakemake)
images = members(job.roles, "train", "boxes", without=int(job.wildcards.fold))
samples, patches = job.images("samples", Sample, images), job.images("patches", Patches, images)
objects = object_positions(job.classes)
job.write(fit_box_voter(list(samples.values()), list(patches.values()), objects, **job.settings))
