"""A trained model, as the library's users hold it."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, overload

import numpy as np

from holistic.datasets.photos import Photo, PhotoSource, as_photo
from holistic.datasets.weights import BackboneFiles
from holistic.errors import InputError
from holistic.parallel import thread_map
from holistic.pipeline.feature_sets import FEATURE_SETS, FeatureSet
from holistic.prediction import Prediction
from holistic.sample import Category
from holistic.store.models import read_manifest, read_model, verify, writing_model


class Pipeline(Protocol):
    """A joint model or a cascade. `records` are its arrays, and `about` goes into `model.json`."""

    kind: ClassVar[str]

    @property
    def features(self) -> FeatureSet: ...
    @property
    def classes(self) -> list[Category]: ...
    @property
    def side(self) -> int: ...
    @property
    def records(self) -> list[Any]: ...
    @property
    def about(self) -> dict[str, Any]: ...
    def __call__(self, photo: Photo, source: PhotoSource) -> Prediction: ...


def _read_pipeline(folder: Path, manifest: dict[str, Any]) -> Pipeline:
    """Each kind imports only its own stages, which shortens the wait for a first answer."""
    if (kind := FEATURE_SETS.get(str(manifest.get("features")))) is None:
        raise InputError(f"{folder / 'model.json'}: is damaged (it names no feature set)")
    backbone = BackboneFiles.of_copy(folder / "backbone") if kind.has_backbone else None
    if manifest["kind"] == "cascade":
        from holistic.pipeline.cascade import CascadePipeline, SavedCascade

        (saved,) = read_model(folder, manifest, SavedCascade)
        return CascadePipeline(kind(backbone, saved.backbone_side), saved)
    from holistic.pipeline.joint import JointPipeline, SavedJoint

    saved, models = read_model(folder, manifest, SavedJoint, kind.stages().models)
    features = kind(backbone, saved.backbone_side)
    return JointPipeline(saved.classes, saved.side, features, models, saved.joint, saved.dense)


class Model:
    """A joint model or a cascade, from `holistic.load` or `holistic.train`.

    Attributes:
        kind: `joint` or `cascade`.
        classes: a joint model's classes, each with its `index`, `name` and `colour`.
        side: the long side, in pixels, at which it works on photos.
        settings: those that it was trained with.
    """

    def __init__(self, pipeline: Pipeline, settings: Mapping[str, Any]) -> None:
        self.pipeline = pipeline
        self.kind = pipeline.kind
        self.classes = pipeline.classes
        self.side = pipeline.side
        self.settings = settings

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Model:
        path = Path(folder).expanduser().absolute()
        manifest = read_manifest(path)
        verify(path, manifest)
        pipeline = _read_pipeline(path, manifest)
        pipeline.features.prepare()
        return cls(pipeline, manifest.get("settings", {}))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that works anywhere and offline, any backbone included.

        An earlier model there is replaced only once this one is whole.

        Raises:
            InputError: if the folder holds something other than a model.
        """
        features = self.pipeline.features
        about = {"kind": self.kind, "features": features.name, **self.pipeline.about}
        about["settings"] = json.loads(json.dumps(self.settings, sort_keys=True))
        if features.backbone:
            about["backbone"] = features.backbone.source
        with writing_model(Path(folder).expanduser(), self.pipeline.records, about) as partial:
            if features.backbone:
                features.backbone.copy_to(partial / "backbone")

    def read(self, photo: PhotoSource) -> Photo:
        """The photo, upright and at this model's working size."""
        return as_photo(photo, self.side)

    @overload
    def predict(self, photos: PhotoSource) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, photos: Iterable[PhotoSource]) -> list[Prediction]: ...
    def predict(self, photos: Any) -> Prediction | list[Prediction]:
        """The answer for one photo, or a list of answers for many, which are shared among threads.

        Args:
            photos: a path, the bytes of an image file, a Pillow image, or an array (height,
                width) or (height, width, bands) whose first three are RGB; or any number of those.

        Raises:
            InputError: if a photo cannot be read.
        """
        if isinstance(photos, str | bytes | np.ndarray) or not isinstance(photos, Iterable):
            return self._predict_one(photos)
        return thread_map(self._predict_one, photos)

    def _predict_one(self, source: PhotoSource) -> Prediction:
        return self.pipeline(self.read(source), source).whole()
