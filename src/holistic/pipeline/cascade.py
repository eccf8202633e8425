"""Trained cascades, one for each target: what is saved of them, and their answer for a photo."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from holistic.cascade.stack import Stack
from holistic.cascade.task import decode_scores
from holistic.datasets.photos import Photo, PhotoSource
from holistic.pipeline.feature_sets import FeatureSet
from holistic.prediction import Prediction
from holistic.sample import Category
from holistic.tasks.event import ObjectCounter
from holistic.tasks.heads import TaskHead
from holistic.tasks.target import Modules, depth_map, saliency_map


@dataclass(frozen=True)
class SavedCascade:
    """Each target's own two layers, as `modules` and `stacks`, for photos of a working `side` and
    any backbone's `backbone_side`. The event module may have an object `counter`. Tasks with
    dense `heads` are answered by those.
    """

    side: int
    backbone_side: int | None
    counter: ObjectCounter | None
    modules: list[Modules]
    stacks: list[Stack]
    heads: list[TaskHead] = field(default_factory=list)


@dataclass(frozen=True)
class CascadePipeline:
    kind: ClassVar = "cascade"
    features: FeatureSet
    saved: SavedCascade

    @property
    def classes(self) -> list[Category]:
        return []

    @property
    def side(self) -> int:
        return self.saved.side

    @property
    def records(self) -> list[Any]:
        return [self.saved]

    @property
    def about(self) -> dict[str, Any]:
        stacks = self.saved.stacks
        return {"links": {s.target: [link.task for link in s.module_links] for s in stacks}}

    def __call__(self, photo: Photo, source: PhotoSource) -> Prediction:
        image, counter = photo.image, self.saved.counter
        (features,) = self.features.describe_tasks([image])
        inputs = self.features.task_inputs()(
            {"": features}, {"": counter(image)} if counter else {}
        )
        answers: dict[str, Any] = {
            h.task: h(image, features, photo.shape) for h in self.saved.heads
        }
        for modules, stack in zip(self.saved.modules, self.saved.stacks, strict=True):
            if stack.target in answers:
                continue
            (scores,) = modules.scores(modules.inputs(inputs), stack)
            if stack.target == "depth":
                answers["depth"] = depth_map(scores, photo.shape)
            elif stack.target == "saliency":
                answers["saliency"] = saliency_map(scores, image, photo.shape)
            else:
                answers[stack.target] = str(decode_scores(scores, modules.classes[stack.target]))
        return Prediction(**answers)
