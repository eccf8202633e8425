from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.segments.hierarchy import Segmenter
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
samples, pixels = job.images("samples", Sample), job.images("scores", PixelScores)
segmenter = job.record("segmenter", Segmenter)
job.write_each(samples, lambda name: segmenter(samples[name].image, pixels[name]))
