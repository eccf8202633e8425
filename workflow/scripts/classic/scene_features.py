from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.scenes.classifier import SceneFeatures
from holistic.scenes.pyramid import Dictionary, scene_vector

job = Job(snakemake)
samples, dictionary = job.images("samples", Sample), job.record("dictionary", Dictionary)
job.write_each(
    samples, lambda name: SceneFeatures.of(scene_vector(samples[name].image, dictionary))
)
