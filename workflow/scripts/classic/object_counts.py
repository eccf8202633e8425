from holistic.cli.job import Job
from holistic.detection.part_model import PartModels
from holistic.sample import Sample
from holistic.tasks.event import count_objects

job = Job(snakemake)
samples, detector = job.images("samples", Sample), job.record("detector", PartModels)
job.write_each(samples, lambda name: count_objects(samples[name].image, detector))
