"""A trained joint model: what is saved of it, and its answer for a photo."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from holistic.boxes import rescale
from holistic.datasets.photos import Photo, PhotoSource, name_of, open_picture
from holistic.errors import InputError
from holistic.joint.model import JointModel
from holistic.pipeline.evidence import observe
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.pixels import Dense, Tiling, decode
from holistic.pipeline.tiles import Cutter
from holistic.prediction import Box, Prediction
from holistic.sample import Category


@dataclass(frozen=True)
class SavedJoint:
    """The `joint` model of some `classes`, for photos of a working `side` and any backbone's
    `backbone_side`, and any `dense` head.
    """

    classes: list[Category]
    side: int
    joint: JointModel
    backbone_side: int | None = None
    dense: Dense | None = None


@dataclass(frozen=True)
class JointPipeline:
    """The stages' `models`, which observe a photo, and the `joint` model, which labels it."""

    kind: ClassVar = "joint"
    classes: list[Category]
    side: int
    features: FeatureSet
    models: Any
    joint: JointModel
    dense: Dense | None

    @property
    def records(self) -> list[Any]:
        saved = SavedJoint(
            self.classes, self.side, self.joint, self.features.backbone_side, self.dense
        )
        return [saved, self.models]

    @property
    def about(self) -> dict[str, Any]:
        names = {str(category.index): category.name for category in self.classes}
        return {"classes": names, "scenes": self.joint.table.scenes}

    @contextmanager
    def _tiling(self, photo: Photo, source: PhotoSource) -> Iterator[Tiling]:
        """A `Photo` as the source has no more to show than its overview."""
        if (dense := self.dense) and not isinstance(source, Photo):
            if dense.layout and photo.layout != dense.layout:
                raise InputError(
                    f"{name_of(source)}: has {photo.layout or 'only colours of 8 bits'}, "
                    f"but the model learned from {dense.layout}"
                )
            cutter = Cutter(dense.scale, self.side, self.features.describe_tile)
            if cutter.is_needed(photo.shape, photo.layout if dense.head.reader.bands else None):
                with open_picture(source) as picture:
                    yield Tiling(dense.scale.working(picture.shape), cutter.readers(picture))
                return
        yield Tiling.of([], photo.image)

    def __call__(self, photo: Photo, source: PhotoSource) -> Prediction:
        """The `labels` are left in `pixels`, since a huge picture's may not be needed whole."""
        image = photo.image
        seen = observe(self.features, self.models, image, *self.features.describe([image]))
        with self._tiling(photo, source) as tiling:
            pixels, answer = decode(self.joint, self.dense, seen.overview(photo.shape), tiling)
        names = [category.name for category in self.classes]
        corners = rescale(seen.evidence.corners, image.shape, photo.shape).tolist()
        order = np.argsort(-answer.box_probability, kind="stable")
        boxes = [
            Box(names[seen.evidence.label[row]], float(answer.box_probability[row]), *corners[row])
            for row in order
        ]
        scenes = self.joint.table.scenes if answer.scene else []
        return Prediction(
            pixels=pixels,
            classes={category.index: category.name for category in self.classes},
            boxes=[box for box, on in zip(boxes, answer.on[order], strict=True) if on],
            candidates=boxes,
            presence=dict(zip(names, answer.presence_probability.tolist(), strict=True)),
            scene=answer.scene,
            scenes=dict(zip(scenes, answer.scene_probability.tolist(), strict=True)),
        )
