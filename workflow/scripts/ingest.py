from holistic.datasets.ingest import ingest
from holistic.datasets.listing import open_dataset
from holistic.datasets.shards import shard_entries
from holistic.jobs.job import Job
from holistic.store.parquet import class_names, write_by_id

job = Job(snakemake)
catalogue = open_dataset(job.settings["dataset"])
entries = shard_entries(catalogue.entries, job.settings["shard_size"])[job.wildcards.shard]
class_names[:] = [category.name for category in catalogue.classes]
samples, checks = ingest(catalogue, entries, job.settings["side"])
write_by_id(job.output.samples, {sample.id: sample for sample in samples})
write_by_id(job.output.checks, {check.id: check for check in checks})
