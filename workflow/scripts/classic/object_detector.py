import numpy as np

from holistic.detection.latent_svm import fit_part_models
from holistic.folds import chosen, members
from holistic.jobs.job import Job
from holistic.sample import Sample, object_positions
from holistic.tasks.event import fit_counter

job = Job(snakemake)
settings = dict(job.settings)
wanted = [str(name).casefold() for name in settings.pop("objects")]
names = {k: job.classes[k].name for k in object_positions(job.classes)}
names = {k: name for k, name in names.items() if name.casefold() in wanted}
samples = list(job.images("samples", Sample, members(job.roles, "train", "boxes")).values())
unseen = np.array([job.roles[sample.id].fold == 0 for sample in samples])
detector = fit_part_models(chosen(samples, ~unseen), names, **settings)
job.write(fit_counter(detector, chosen(samples, unseen), settings["seed"]))
