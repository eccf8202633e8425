from holistic.datasets.task_splits import object_roles
from holistic.jobs.split_job import SplitJob
from holistic.store.parquet import write_by_id

job = SplitJob(snakemake)
write_by_id(job.output.roles, object_roles(job.task_sets()))
