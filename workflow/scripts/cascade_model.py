from holistic.cascade.stack import Stack
from holistic.jobs.features import feature_set
from holistic.jobs.job import Job
from holistic.jobs.models import save_model
from holistic.pipeline.cascade import CascadePipeline, SavedCascade
from holistic.tasks.event import ObjectCounter
from holistic.tasks.heads import TaskHead
from holistic.tasks.target import Modules

job = Job(snakemake)
features = feature_set(job, job.settings["config"].get("backbone_cascade_side"))
saved = SavedCascade(
    job.settings["config"]["side"],
    features.backbone_side,
    job.optional("counter", ObjectCounter),
    job.records("modules", Modules),
    job.records("stacks", Stack),
    job.records("heads", TaskHead),
)
save_model(job, CascadePipeline(features, saved), snakemake.params.folder)
