"""What a model says of one photo."""

import functools
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from holistic.instance_map import Extents, InstanceMap
from holistic.probabilities import ProbabilityMap


@dataclass(frozen=True)
class Box:
    """An object of the class `name`, with corners in pixels of the upright photo."""

    name: str
    probability: float
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Instance(Box):
    """An object whose pixels have its `number` in `instances`. Its box is their extent, and its
    `area` their count.
    """

    number: int
    area: int


@dataclass(frozen=True)
class Prediction:
    """A joint model's or a cascade's answer. What a model does not answer is None or empty.

    Attributes:
        labels: (height, width) bytes, each pixel's class index in the upright photo.
        classes: the name of each class index.
        boxes: the objects that the model accepts, best first.
        candidates: all the boxes that it weighed, best first.
        instances: (height, width), the number of each pixel's object, or 0.
        objects: those objects, best first.
        counts: how many there are of each object class.
        presence: the probability that each class is in the photo.
        scene: the scene type.
        scenes: the probability of each scene type.
        event: what is going on.
        depth: (height, width), in metres.
        saliency: (height, width), from 0 to 1; salient above a half.
        pixels: the compact form from which `probabilities` and `confidence` are computed.
        instance_map: that of `instances`.
        confidence_bytes: `confidence` from 0 to 255.
    """

    labels: np.ndarray | None = None
    classes: dict[int, str] = field(default_factory=dict)
    boxes: list[Box] = field(default_factory=list)
    candidates: list[Box] = field(default_factory=list)
    presence: dict[str, float] = field(default_factory=dict)
    scene: str | None = None
    scenes: dict[str, float] = field(default_factory=dict)
    event: str | None = None
    depth: np.ndarray | None = None
    saliency: np.ndarray | None = None
    pixels: ProbabilityMap | None = field(default=None, repr=False, compare=False)
    instances: np.ndarray | None = None
    objects: list[Instance] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    instance_map: InstanceMap | None = field(default=None, repr=False, compare=False)
    confidence_bytes: np.ndarray | None = field(default=None, repr=False, compare=False)

    @property
    def areas(self) -> dict[str, int]:
        """The pixels of all the objects of each class."""
        areas = dict.fromkeys(self.counts, 0)
        for each in self.objects:
            areas[each.name] += each.area
        return areas

    def with_pictures(self) -> tuple[Prediction, Extents | None]:
        """With `labels`, `instances` and `confidence_bytes` computed from their compact forms, and
        the extents of any candidate objects.
        """
        assert self.pixels
        positions, confidence = self.pixels.best()
        instances, extents = np.zeros(positions.shape, np.uint16), None
        if self.instance_map:
            numbers, extents = self.instance_map.whole(positions)
            instances = self.instance_map.only_accepted(numbers)
        labels = cv2.LUT(positions, self.indices, dst=positions)
        known = confidence if self.pixels.is_calibrated else None
        return replace(self, labels=labels, instances=instances, confidence_bytes=known), extents

    def whole(self) -> Prediction:
        """With its pictures, which a pipeline leaves out for a huge photo."""
        return self.with_pictures()[0] if self.pixels and self.labels is None else self

    @property
    def indices(self) -> np.ndarray:
        """The class index for each of 256 positions."""
        return np.pad(np.array(list(self.classes), np.uint8), (0, 256 - len(self.classes)))

    @functools.cached_property
    def probabilities(self) -> np.ndarray | None:
        """(height, width, classes) floats, with the classes in the order of `classes`."""
        return self.pixels.array() if self.pixels and self.pixels.is_calibrated else None

    @functools.cached_property
    def confidence(self) -> np.ndarray | None:
        """(height, width), the probability of each pixel's label, to the nearest 1/255."""
        return None if self.confidence_bytes is None else self.confidence_bytes / np.float32(255)
