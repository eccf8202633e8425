from pathlib import Path

from holistic.datasets.downloads import download
from holistic.jobs.job import Job
from holistic.store.atomic import write_text

job = Job(snakemake)
dataset = job.settings["dataset"]
download(dataset["name"], Path(dataset["path"]), dataset.get("sources", []), progress=job.console)
write_text(job.output.receipt, f"{dataset['name']} is in {dataset['path']}\n")
