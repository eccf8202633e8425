from holistic.features.vocabulary import Vocabulary, describe, word_maps
from holistic.jobs.job import Job
from holistic.sample import Sample

job = Job(snakemake)
samples, vocabulary = job.images("samples", Sample), job.record("vocabulary", Vocabulary)
job.write_each(
    samples, lambda name: word_maps(describe(samples[name].image, vocabulary), vocabulary)
)
