from holistic.datasets.task_splits import object_roles
from holistic.jobs.cascades import CascadeJob
from holistic.pipeline.counter import counted_classes, fit_object_counter
from holistic.pipeline.roles import SampleBoxes, needed_photos
from holistic.sample import Sample
from holistic.settings import EvidenceSettings

job = CascadeJob(snakemake)
settings = job.typed(EvidenceSettings)
roles = object_roles(job.task_sets(), job.settings["validating"])
names = counted_classes(job.classes, job.settings["counted"])
needed = needed_photos(roles, job.images("samples", SampleBoxes), settings.seed, names)
job.write_images("roles", roles)
job.write(
    "counter", fit_object_counter(names, roles, job.images("samples", Sample, needed), settings)
)
