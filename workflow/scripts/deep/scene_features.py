from holistic.features.patches import Patches
from holistic.jobs.job import Job
from holistic.scenes.classifier import SceneFeatures

job = Job(snakemake)
patches = job.images("patches", Patches)
job.write_each(patches, lambda name: SceneFeatures.of(patches[name].vector))
