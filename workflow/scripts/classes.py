from holistic.jobs.job import Job
from holistic.sample import Category

job = Job(snakemake)
job.write("classes", *(Category(**fields) for fields in job.settings["classes"]))
