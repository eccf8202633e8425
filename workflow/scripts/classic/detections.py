from holistic.detection.part_model import PartModels
from holistic.jobs.job import Job
from holistic.sample import Sample

job = Job(snakemake)
samples, detector = job.images("samples", Sample), job.held_out("detectors", PartModels)
job.write_each(samples, lambda name: detector(name)(samples[name].image))
