from holistic.cascade.stack import Stack
from holistic.jobs.job import Job
from holistic.pipeline.cascade import CascadePipeline
from holistic.store.models import write_model
from holistic.tasks.event import ObjectCounter
from holistic.tasks.target import Modules

job = Job(snakemake)
pipeline = CascadePipeline(
    job.settings["side"],
    job.settings.get("backbone_cascade_side"),
    job.optional("detector", ObjectCounter),
    job.records("modules", Modules),
    job.records("stacks", Stack),
)
about = {
    "kind": "cascade",
    "features": job.wildcards.features,
    "links": {s.target: [link.task for link in s.links if not link.raw] for s in pipeline.stacks},
    "settings": job.settings["config"],
}
write_model(job.output.model, pipeline, about, *job.paths("backbone"))
