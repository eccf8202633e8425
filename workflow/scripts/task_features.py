from holistic.jobs.describing import DescribingJob
from holistic.pipeline.describe import compute_once, method_of
from holistic.tasks.features import TaskFeatures

job = DescribingJob(snakemake)
method = method_of(job.features, "describe_tasks")
found = compute_once(job.features.describe_tasks, TaskFeatures, job.samples, method, job.cache)
job.write_images("features", found)
job.write_shard()
