"""A job that reads a split's observations back, to train the paper's rows on them."""

from holistic.detection.detections import Detections
from holistic.features.scores import PixelScores
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.pipeline.printed import Seen
from holistic.sample import Sample
from holistic.segments.regions import Regions


class StudyJob(Job):
    def seen(self, part: str) -> list[Seen]:
        """The `train` or `test` photos."""
        evidence = self.images(f"{part}_evidence", Evidence)
        samples, roles = self.images("samples", Sample, evidence), self.roles
        pixels = self.images(f"{part}_pixel_scores", PixelScores)
        regions = self.images(f"{part}_segments", Regions)
        found = self.images(f"{part}_detections", Detections)
        return [
            Seen(samples[name], roles[name].fold, pixels[name], regions[name], found[name], own)
            for name, own in evidence.items()
        ]
