from holistic.jobs.split_job import SplitJob
from holistic.store.parquet import write_by_id

job = SplitJob(snakemake)
dataset = job.dataset(job.settings["dataset"], "checks", "mask", job.settings["folds"])
write_by_id(job.output.roles, dataset.splitter.roles(dataset.entries, job.wildcards.split))
