from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.scenes.pyramid import fit_dictionary

job = Job(snakemake)
job.write(fit_dictionary(job.training("samples", Sample), **job.settings))
