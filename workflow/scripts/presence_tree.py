import numpy as np

from holistic.datasets.ingest import Check
from holistic.datasets.labels import ImageLabels
from holistic.folds import cross_fit
from holistic.jobs.job import Job
from holistic.joint.cooccurrence import chow_liu

job = Job(snakemake)
labels = ImageLabels.of(job.training("checks", Check))
variables = np.flatnonzero([not category.is_background for category in job.classes])
job.write(*cross_fit(lambda kept: chow_liu(labels.present[kept], variables), job.fold))
