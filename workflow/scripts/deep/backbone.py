from holistic.datasets.weights import fetch_backbone
from holistic.jobs.job import Job

job = Job(snakemake)
fetch_backbone(job.settings["backbone"], job.settings["backbone_revision"], job.output.backbone)
