from holistic.jobs.describing import DescribingJob
from holistic.pipeline.describe import describe_photos

job = DescribingJob(snakemake)
job.write_tiles()
job.write_images("patches", describe_photos(job.features, job.samples, job.cache).descriptions)
job.write_shard()
