"""Saving a job's model."""

from holistic.jobs.job import Job
from holistic.pipeline.model import Model, Pipeline


def save_model(job: Job, pipeline: Pipeline, folder: str) -> None:
    Model(pipeline, job.settings["config"]).save(folder)
    job.write_receipt("The receipt of the saved model.", folder)
