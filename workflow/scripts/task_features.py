from holistic.jobs.describing import DescribingJob
from holistic.pipeline.describe import compute_once
from holistic.tasks.features import TaskFeatures

job = DescribingJob(snakemake)
method = job.features.method(for_tasks=True)
found = compute_once(job.features.describe_tasks, TaskFeatures, job.samples, method, job.cache)
job.write_images("features", found)
job.write_shard()
