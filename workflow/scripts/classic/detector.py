from holistic.detection.latent_svm import fit_part_models
from holistic.folds import members
from holistic.jobs.job import Job
from holistic.sample import Sample, object_positions

job = Job(snakemake)
names = {k: job.classes[k].name for k in object_positions(job.classes)}
images = members(job.roles, "train", "boxes", without=int(job.wildcards.fold))
samples = list(job.images("samples", Sample, images).values())
job.write(fit_part_models(samples, names, **job.settings))
