from holistic.cli.job import Job
from holistic.features.vocabulary import fit_vocabulary
from holistic.sample import Sample

job = Job(snakemake)
job.write(fit_vocabulary(job.training("samples", Sample), **job.settings))
