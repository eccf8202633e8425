from holistic.features.backbone import Backbone
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.store.parquet import write_by_id

job = Job(snakemake)
samples = job.images("samples", Sample)
patches = Backbone(job.input.backbone)(
    [s.image for s in samples.values()], job.settings["backbone_side"]
)
write_by_id(job.output.patches, dict(zip(samples, patches, strict=True)))
