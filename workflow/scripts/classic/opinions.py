from holistic.features.vocabulary import Vocabulary, describe
from holistic.jobs.job import Job
from holistic.learners.linear import Linear
from holistic.sample import Sample
from holistic.segments.regions import Regions
from holistic.unaries.pixels import PixelScores
from holistic.unaries.regions import score_regions
from holistic.unaries.stacking import gather_opinions

job = Job(snakemake)
samples, segments = job.images("samples", Sample), job.images("segments", Regions)
pixels, vocabulary = job.images("scores", PixelScores), job.record("vocabulary", Vocabulary)
classifier = job.held_out("classifiers", Linear)


def opinions(name):
    descriptors = describe(samples[name].image, vocabulary)
    scores = score_regions(descriptors, vocabulary, segments[name], classifier(name))
    return gather_opinions(segments[name], pixels[name], scores)


job.write_each(samples, opinions)
