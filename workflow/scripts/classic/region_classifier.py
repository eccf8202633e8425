from holistic.features.vocabulary import Vocabulary
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.segments.regions import Regions
from holistic.unaries.regions import fit_region_classifiers

job = Job(snakemake)
classifiers = fit_region_classifiers(
    job.training("samples", Sample),
    job.training("segments", Regions),
    job.record("vocabulary", Vocabulary),
    len(job.classes),
    job.fold,
    penalty=job.settings["region_penalty"],
    seed=job.settings["seed"],
)
job.write(*classifiers)
