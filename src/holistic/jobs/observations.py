"""A job that observes a split's photos, and writes a Parquet file for each kind of result."""

from collections.abc import Collection, Mapping

from holistic.features.patches import Description
from holistic.jobs.job import Job
from holistic.pipeline.describe import Described
from holistic.pipeline.feature_sets import FEATURE_SETS, FeatureSet
from holistic.pipeline.stages import Observation
from holistic.pipeline.tiles import Tile
from holistic.sample import Sample
from holistic.store.parquet import stream_reader

_ATTRIBUTES = {
    "pixel_scores": "pixels",
    "segments": "regions",
    "unary": "unary",
    "detections": "detections",
    "evidence": "evidence",
}


class ObservingJob(Job):
    @property
    def features(self) -> FeatureSet:
        """Without a backbone, since the photos are described already."""
        return FEATURE_SETS[self.wildcards.features](None, None)

    def described(self, names: Collection[str]) -> Described:
        return Described(
            self.images("samples", Sample, names),
            self.images("patches", Description, names),
            stream_reader(self.paths("tiles"), Tile),
        )

    def write_observations(self, observations: Mapping[str, Observation]) -> None:
        for output, attribute in _ATTRIBUTES.items():
            self.write_images(
                output, {name: getattr(each, attribute) for name, each in observations.items()}
            )
