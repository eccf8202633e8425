from holistic.jobs.features import feature_set
from holistic.jobs.job import Job
from holistic.jobs.models import save_model
from holistic.joint.model import JointModel
from holistic.pipeline.joint import JointPipeline

job = Job(snakemake)
features = feature_set(job, job.settings["config"].get("backbone_side"))
models = job.record("models", features.stages().models)
side = job.settings["config"]["side"]
pipeline = JointPipeline(job.classes, side, features, models, job.record("model", JointModel))
save_model(job, pipeline, snakemake.params.folder)
