"""Saved cascades, one for each target, applied to an image."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.cascade.stack import Stack
from holistic.cascade.task import decode_scores
from holistic.datasets.photos import Photo
from holistic.tasks.event import ObjectCounter
from holistic.tasks.features import TaskFeatures, classic_features
from holistic.tasks.inputs import Described
from holistic.tasks.target import Modules, depth_map, saliency_map


@dataclass(frozen=True)
class CascadePrediction:
    """Maps are at the photo's size: `depth` in metres, and `saliency` from 0 to 1.

    A task that the cascade lacks is None.
    """

    event: str | None = None
    scene: str | None = None
    depth: np.ndarray | None = None
    saliency: np.ndarray | None = None


@dataclass(frozen=True)
class CascadePipeline:
    """Each target's own two layers, as `modules` and `stacks`, for images of a working `side`.

    `backbone_side` is for deep features, and the object `counter` for classic ones.
    """

    side: int
    backbone_side: int | None
    counter: ObjectCounter | None
    modules: list[Modules]
    stacks: list[Stack]

    def __call__(self, photo: Photo, backbone: Any) -> CascadePrediction:
        image = photo.image
        if backbone:
            features = TaskFeatures(patches=backbone([image], self.backbone_side, square=True)[0])
        else:
            features = classic_features(image)
        counts = {"": self.counter(image)} if self.counter else {}
        answers: dict[str, Any] = {}
        for modules, stack in zip(self.modules, self.stacks, strict=True):
            (scores,) = modules.scores(modules.inputs(Described({"": features}, counts)), stack)
            if stack.target == "depth":
                answers["depth"] = depth_map(scores, photo.shape)
            elif stack.target == "saliency":
                answers["saliency"] = saliency_map(scores, image, photo.shape)
            else:
                answers[stack.target] = str(decode_scores(scores, modules.classes[stack.target]))
        return CascadePrediction(**answers)
