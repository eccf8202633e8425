from holistic.datasets.ingest import Check
from holistic.datasets.listing import open_dataset
from holistic.dense.scale import Scale
from holistic.jobs.observations import ObservingJob
from holistic.pipeline.fitting import fit_evidence
from holistic.pipeline.roles import SampleBoxes, assign_roles, needed_photos
from holistic.settings import EvidenceSettings

job = ObservingJob(snakemake)
settings = job.typed(EvidenceSettings)
checks = job.images("checks", Check)
catalogue = open_dataset(job.settings["dataset"])
with job.logging_to(snakemake.log.roles):
    roles = assign_roles(job.wildcards.name, catalogue, checks, job.wildcards.split, settings)
photos = job.described(needed_photos(roles, job.images("samples", SampleBoxes), settings.seed))
scale = Scale(**job.settings["scale"]) if job.settings["scale"] else None
fitted = fit_evidence(job.features, job.classes, roles, checks, photos, settings, scale)
job.write_images("roles", roles)
job.write_observations(fitted.observations)
job.write_images("truth", dict(zip(fitted.observations, fitted.training_set.truth, strict=True)))
job.write("trees", *fitted.training_set.trees)
job.write("tables", *fitted.training_set.tables)
job.write("models", fitted.models)
job.write("dense", *filter(None, [fitted.dense]))
