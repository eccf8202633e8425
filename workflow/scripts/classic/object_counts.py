from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.tasks.event import ObjectCounter

job = Job(snakemake)
samples, counter = job.images("samples", Sample), job.record("detector", ObjectCounter)
job.write_each(samples, lambda name: counter(samples[name].image))
