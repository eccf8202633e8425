from holistic.detection.votes import BoxVoter
from holistic.features.patches import Patches
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
samples, patches = job.images("samples", Sample), job.images("patches", Patches)
pixels, detector = job.images("scores", PixelScores), job.held_out("detectors", BoxVoter)
job.write_each(
    samples, lambda name: detector(name)(patches[name], pixels[name], samples[name].shape)
)
