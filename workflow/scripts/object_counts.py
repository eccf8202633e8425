from holistic.jobs.job import Job
from holistic.parallel import tracked_map
from holistic.sample import Sample
from holistic.tasks.event import ObjectCounter

job = Job(snakemake)
samples = job.images("samples", Sample)
counter = job.record("counter", ObjectCounter)
counts = tracked_map(lambda sample: counter(sample.image), samples.values())
job.write_images("counts", dict(zip(samples, counts, strict=True)))
