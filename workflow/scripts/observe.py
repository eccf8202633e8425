from holistic.folds import members
from holistic.jobs.observations import ObservingJob
from holistic.pipeline.evidence import observe_photos
from holistic.pipeline.scoring import score_baselines

job = ObservingJob(snakemake)
models = job.record("models", job.features.stages().models)
photos = job.described(members(job.roles, "test"))
observations = observe_photos(job.features, models, photos)
job.write_observations(observations)
scenes = models.scene_classifier.scenes
ablations = job.settings["ablations"]
job.write(
    "outcomes", *score_baselines(job.classes, scenes, photos.samples, observations, ablations)
)
