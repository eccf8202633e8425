"""A job's feature set."""

from pathlib import Path

from holistic.datasets.weights import BackboneFiles
from holistic.jobs.job import Job
from holistic.pipeline.feature_sets import FEATURE_SETS, FeatureSet


def feature_set(job: Job, backbone_side: int | None = None) -> FeatureSet:
    """The job's feature set, with the backbone among its inputs if there is one."""
    backbone = next((BackboneFiles.of_copy(Path(path)) for path in job.paths("backbone")), None)
    return FEATURE_SETS[job.wildcards.features](backbone, backbone_side)
