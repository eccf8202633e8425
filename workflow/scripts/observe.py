from holistic import progress
from holistic.folds import members
from holistic.jobs.observations import ObservingJob
from holistic.pipeline.evidence import observe_photos
from holistic.pipeline.pixels import Dense
from holistic.pipeline.scoring import score_baselines

job = ObservingJob(snakemake)
models = job.record("models", job.features.stages().models)
photos = job.described(members(job.roles, "test"))
with progress.step(0.6):
    observations = observe_photos(job.features, models, photos)
job.write_observations(observations)
scenes, dense = models.scene_classifier.scenes, job.optional("dense", Dense)
with progress.step(0.4):
    labellings, outcomes = score_baselines(
        job.classes, scenes, dense, photos, observations, job.settings["ablations"]
    )
job.write_images("labellings", labellings)
job.write("outcomes", *outcomes)
