from holistic.datasets.ingest import Check
from holistic.datasets.labels import ImageLabels
from holistic.folds import cross_fit
from holistic.jobs.job import Job
from holistic.joint.cooccurrence import scene_table

job = Job(snakemake)
labels = ImageLabels.of(job.training("checks", Check))
job.write(
    *cross_fit(
        lambda kept: scene_table(labels.present[kept], labels.scene[kept], labels.scenes), job.fold
    )
)
