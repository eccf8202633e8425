from holistic.features.vocabulary import fit_vocabulary
from holistic.jobs.job import Job
from holistic.sample import Sample

job = Job(snakemake)
job.write(fit_vocabulary(job.training("samples", Sample), **job.settings))
