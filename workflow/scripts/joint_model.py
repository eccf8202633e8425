from holistic.jobs.features import feature_set
from holistic.jobs.job import Job
from holistic.jobs.models import save_model
from holistic.joint.model import JointModel
from holistic.pipeline.joint import JointPipeline
from holistic.pipeline.pixels import Dense

job = Job(snakemake)
features = feature_set(job, job.settings["config"].get("backbone_side"))
models = job.record("models", features.stages().models)
side = job.settings["config"]["side"]
joint, dense = job.record("model", JointModel), job.optional("dense", Dense)
pipeline = JointPipeline(job.classes, side, features, models, joint, dense)
save_model(job, pipeline, snakemake.params.folder)
