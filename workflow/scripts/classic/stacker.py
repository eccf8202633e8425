from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.segments.regions import Regions
from holistic.unaries.stacking import Opinions, fit_stackers

job = Job(snakemake)
pairs = zip(job.training("segments", Regions), job.training("samples", Sample), strict=True)
areas = [regions.class_areas(sample.mask, len(job.classes)) for regions, sample in pairs]
job.write(*fit_stackers(job.training("opinions", Opinions), areas, job.fold, **job.settings))
