from holistic.features.backbone import Backbone
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.store.parquet import write_by_id
from holistic.tasks.features import TaskFeatures

job = Job(snakemake)
samples, side = job.images("samples", Sample), job.settings["backbone_cascade_side"]
patches = Backbone(job.input.backbone[0])([s.image for s in samples.values()], side, square=True)
write_by_id(
    job.output.features,
    {name: TaskFeatures(patches=own) for name, own in zip(samples, patches, strict=True)},
)
