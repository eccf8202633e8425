from pathlib import Path

from holistic.config.predictions import prediction_shards
from holistic.jobs.job import Job
from holistic.jobs.predictions import gather

job = Job(snakemake)
shards = prediction_shards(Path(job.settings["folder"]), job.settings["count"])
gather(
    {Path(snakemake.params.shards, name): own for name, own in shards.items()},
    Path(job.output.folder),
)
job.write_receipt("The receipt of the gathered predictions.")
