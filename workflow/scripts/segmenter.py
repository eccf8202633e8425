from holistic.folds import members
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.seeds import stable_hash
from holistic.segments.boundaries import TRAINING_IMAGES, fit_boundaries
from holistic.segments.hierarchy import Segmenter
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
seed, cuts = job.settings["seed"], job.settings["segments"]
names = sorted(members(job.roles, "train"), key=lambda name: stable_hash(seed, name))[
    :TRAINING_IMAGES
]
samples, scores = job.images("samples", Sample, names), job.images("scores", PixelScores, names)
boundaries = fit_boundaries(list(samples.values()), list(scores.values()), seed)
job.write(Segmenter(boundaries, cuts["evidence_weight"], cuts["count"], cuts["supersegments"]))
