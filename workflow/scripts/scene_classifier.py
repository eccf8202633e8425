from holistic.datasets.ingest import Check
from holistic.datasets.labels import ImageLabels
from holistic.jobs.job import Job
from holistic.scenes.classifier import SceneFeatures, fit_scene_classifiers

job = Job(snakemake)
labels = ImageLabels.of(job.training("checks", Check))
features = job.training("features", SceneFeatures)
job.write(
    *fit_scene_classifiers(
        features, labels.scene, labels.scenes, labels.present, job.fold, **job.settings
    )
)
