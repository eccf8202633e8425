from holistic.features.patches import Patches
from holistic.jobs.job import Job
from holistic.learners.network import Network
from holistic.sample import Sample
from holistic.unaries.patch_classifier import patch_scores

job = Job(snakemake)
samples, patches = job.images("samples", Sample), job.images("descriptors", Patches)
classifier = job.held_out("classifiers", Network)
job.write_each(
    samples, lambda name: patch_scores(patches[name], classifier(name), samples[name].shape)
)
