from holistic.cli.job import Job
from holistic.detection.latent_svm import fit_part_models
from holistic.folds import ALL, members
from holistic.sample import Sample

job = Job(snakemake)
settings = dict(job.settings)
wanted = [str(name).casefold() for name in settings.pop("objects", [c.name for c in job.classes])]
names = {
    k: c.name for k, c in enumerate(job.classes) if c.is_object and c.name.casefold() in wanted
}
images = members(job.roles, "train", "boxes", without=int(job.wildcards.get("fold", ALL)))
job.write(fit_part_models(list(job.images("samples", Sample, images).values()), names, **settings))
