from holistic.datasets.weights import find_backbone
from holistic.jobs.job import Job

job = Job(snakemake)
find_backbone(*job.settings["source"]).copy_to(job.output.backbone)
job.write_receipt("The receipt of the backbone's weights.", job.output.backbone)
