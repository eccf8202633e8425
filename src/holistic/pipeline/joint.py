"""A trained joint model: what is saved of it, and its answer for a photo."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from holistic.boxes import rescale
from holistic.datasets.photos import Photo
from holistic.joint.model import JointModel
from holistic.pipeline.evidence import observe
from holistic.pipeline.feature_sets import FeatureSet
from holistic.prediction import Box, Prediction
from holistic.sample import Category
from holistic.segments.enlarging import enlarge


@dataclass(frozen=True)
class SavedJoint:
    """The `joint` model of some `classes`, for photos of a working `side` and any backbone's
    `backbone_side`.
    """

    classes: list[Category]
    side: int
    joint: JointModel
    backbone_side: int | None = None


@dataclass(frozen=True)
class JointPipeline:
    """The stages' `models`, which observe a photo, and the `joint` model, which labels it."""

    kind: ClassVar = "joint"
    classes: list[Category]
    side: int
    features: FeatureSet
    models: Any
    joint: JointModel

    @property
    def records(self) -> list[Any]:
        saved = SavedJoint(self.classes, self.side, self.joint, self.features.backbone_side)
        return [saved, self.models]

    @property
    def about(self) -> dict[str, Any]:
        names = {str(category.index): category.name for category in self.classes}
        return {"classes": names, "scenes": self.joint.table.scenes}

    def __call__(self, photo: Photo) -> Prediction:
        image = photo.image
        seen = observe(self.features, self.models, image, *self.features.describe([image]))
        labels, answer = self.joint.decode(image, seen.pixels, seen.regions, seen.evidence)
        names = [category.name for category in self.classes]
        indices = np.array([category.index for category in self.classes], np.uint8)
        corners = rescale(seen.evidence.corners, image.shape, photo.shape).tolist()
        order = np.argsort(-answer.box_probability, kind="stable")
        boxes = [
            Box(names[seen.evidence.label[row]], float(answer.box_probability[row]), *corners[row])
            for row in order
        ]
        scenes = self.joint.table.scenes if answer.scene else []
        return Prediction(
            labels=enlarge(indices[labels], photo.shape),
            classes=dict(zip(indices.tolist(), names, strict=True)),
            boxes=[box for box, on in zip(boxes, answer.on[order], strict=True) if on],
            candidates=boxes,
            presence=dict(zip(names, answer.presence_probability.tolist(), strict=True)),
            scene=answer.scene,
            scenes=dict(zip(scenes, answer.scene_probability.tolist(), strict=True)),
        )
