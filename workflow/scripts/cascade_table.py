from itertools import cycle
from pathlib import Path

from holistic.cascade.stack import Stack
from holistic.evaluation.tasks import TaskOutcome, cascade_table
from holistic.jobs.job import Job
from holistic.report.tables import write_table
from holistic.store.parquet import read_records
from holistic.tasks.inputs import TASKS

job = Job(snakemake)
rows = [(row.partition(".")[0], row.partition(".")[2] or None) for row in job.settings["rows"]]
results = [
    (
        [
            read_records(path, TaskOutcome)
            for path in job.paths(f"{task}_baselines") + job.paths(f"{task}_outcomes")
        ],
        list(zip(cycle(rows), job.records(f"{task}_stacks", Stack))),
    )
    for task in TASKS
    if job.paths(f"{task}_outcomes")
]
write_table(
    Path(job.output.parquet),
    cascade_table(job.wildcards.table, results, job.settings["seed"]),
    job.settings,
)
