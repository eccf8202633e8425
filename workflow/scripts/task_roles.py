from holistic.datasets.task_splits import task_roles
from holistic.jobs.split_job import SplitJob

job = SplitJob(snakemake)
job.write(*task_roles(job.task_sets(), job.wildcards.task, job.wildcards.split))
