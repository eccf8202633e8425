from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.tasks.features import classic_features

job = Job(snakemake)
samples = job.images("samples", Sample)
job.write_each(samples, lambda name: classic_features(samples[name].image))
