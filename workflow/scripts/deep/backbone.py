from holistic.cli.job import Job
from holistic.datasets.weights import fetch_backbone

job = Job(snakemake)
fetch_backbone(job.settings["backbone"], job.settings["backbone_revision"], job.output.backbone)
