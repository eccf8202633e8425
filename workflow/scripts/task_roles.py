from holistic.cli.split_job import SplitJob
from holistic.datasets.task_splits import task_roles

job = SplitJob(snakemake)
job.write(*task_roles(job.task_sets(), job.wildcards.task, job.wildcards.split))
