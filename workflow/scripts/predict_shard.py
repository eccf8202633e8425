import logging
from pathlib import Path

from holistic import progress
from holistic.config.predictions import prediction_shards
from holistic.jobs.job import Job
from holistic.report.batches import label_files

job = Job(snakemake)
wanted = prediction_shards(Path(job.settings["folder"]), job.settings["count"])[job.wildcards.batch]
outcomes = label_files(
    Path(snakemake.params.model), wanted, Path(snakemake.params.folder), [], False
)
new = 0
for outcome in outcomes:
    with progress.step(1 / len(wanted)):
        if isinstance(outcome, Exception):
            job.note(f"Skipped {outcome}")
        new += outcome is True
logging.getLogger("holistic").info("Labelled %d new photos of %d", new, len(wanted))
job.write_receipt("The receipt of a shard of predictions.")
