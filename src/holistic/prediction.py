"""What a model says of one photo."""

import functools
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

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
class Prediction:
    """A joint model's or a cascade's answer. What a model does not answer is None or empty.

    Attributes:
        labels: (height, width) bytes, each pixel's class index in the upright photo.
        classes: the name of each class index.
        boxes: the objects that the model accepts, best first.
        candidates: all the boxes that it weighed, best first.
        presence: the probability that each class is in the photo.
        scene: the scene type.
        scenes: the probability of each scene type.
        event: what is going on.
        depth: (height, width), in metres.
        saliency: (height, width), from 0 to 1; salient above a half.
        pixels: the compact form from which `probabilities` and `confidence` are computed.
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

    def with_labels(self) -> tuple[Prediction, np.ndarray | None]:
        """With `labels` computed from `pixels`, and their confidence as bytes if it is known."""
        if self.pixels is None:
            return self, None
        positions, confidence = self.pixels.best()
        labels = cv2.LUT(positions, self.indices, dst=positions)
        return replace(self, labels=labels), confidence if self.pixels.is_calibrated else None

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
        if not (self.pixels and self.pixels.is_calibrated):
            return None
        return self.pixels.best()[1] / np.float32(255)
