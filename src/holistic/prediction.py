"""What a model says of one photo."""

from dataclasses import dataclass, field

import numpy as np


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
