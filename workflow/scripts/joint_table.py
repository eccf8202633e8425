from pathlib import Path

from holistic.evaluation.measures import joint_table
from holistic.evaluation.outcomes import Outcome
from holistic.jobs.job import Job
from holistic.report.tables import write_table
from holistic.store.parquet import read_records

job = Job(snakemake)
files = [read_records(path, Outcome) for path in job.input.outcomes]
frame = joint_table(job.wildcards.table, files, job.classes, job.settings["seed"])
write_table(Path(job.output.parquet), frame, job.settings, job.classes)
