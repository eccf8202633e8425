from holistic.jobs.job import Job
from holistic.segments.regions import Regions
from holistic.unaries.pixels import PixelScores
from holistic.unaries.unary import pooled_unary

job = Job(snakemake)
segments, pixels = job.images("segments", Regions), job.images("scores", PixelScores)
job.write_each(segments, lambda name: pooled_unary(segments[name], pixels[name]))
