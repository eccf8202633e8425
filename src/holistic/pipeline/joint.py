"""A trained joint model: what is saved of it, and its answer for a photo."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from holistic.datasets.photos import MAX_PIXELS, Photo, PhotoSource, name_of, open_picture
from holistic.errors import InputError
from holistic.instance_map import Extents, InstanceMap
from holistic.joint.model import JointModel
from holistic.pipeline.evidence import observe
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.objects import ObjectFinder, RankedBoxes
from holistic.pipeline.pixels import Dense, Tiling, decode
from holistic.pipeline.tiles import Cutter
from holistic.prediction import Box, Instance, Prediction
from holistic.sample import Category, object_positions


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
        """A huge picture's `labels` are left in `pixels`, since they may not be needed whole."""
        seen = observe(
            self.features, self.models, photo.image, *self.features.describe([photo.image])
        )
        with self._tiling(photo, source) as tiling:
            outputs, answer = decode(self.joint, self.dense, seen.overview(photo.shape), tiling)
        names = [category.name for category in self.classes]
        scenes = self.joint.table.scenes if answer.scene else []
        found = Prediction(
            pixels=outputs.classes,
            classes={category.index: category.name for category in self.classes},
            presence=dict(zip(names, answer.presence_probability.tolist(), strict=True)),
            scene=answer.scene,
            scenes=dict(zip(scenes, answer.scene_probability.tolist(), strict=True)),
        )
        is_huge = math.prod(photo.shape) > MAX_PIXELS
        if not (objects := object_positions(self.classes)):
            return found if is_huge else found.whole()
        boxes = answer.box_probability, answer.on
        finder = ObjectFinder(self.dense, outputs, objects, seen.overview(photo.shape), *boxes)
        found = replace(found, instance_map=(instances := finder.instances()))
        found, extents = (found, None) if is_huge else found.with_pictures()
        extents = extents or instances.extents(outputs.classes)
        return self._with_objects(found, instances, extents, finder.boxes(instances, extents))

    def _with_objects(
        self, found: Prediction, instances: InstanceMap, extents: Extents, ranked: RankedBoxes
    ) -> Prediction:
        names = [category.name for category in self.classes]
        rows = zip(ranked.label, ranked.probability.tolist(), ranked.corners.tolist(), strict=True)
        candidates = [Box(names[label], chance, *corners) for label, chance, corners in rows]
        objects = []
        for row in np.flatnonzero(extents.areas[: instances.accepted]).tolist():
            name, chance = names[instances.label[row]], float(instances.probability[row])
            box = Box(name, chance, *extents.corners[row].tolist())
            objects.append(Instance(**vars(box), number=row + 1, area=int(extents.areas[row])))
        counts = Counter(each.name for each in objects)
        return replace(
            found,
            boxes=list(itertools.compress(candidates, ranked.on)),
            candidates=candidates,
            objects=objects,
            counts={c.name: counts[c.name] for c in self.classes if c.is_object},
        )
