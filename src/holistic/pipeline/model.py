"""A model folder, loaded."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from holistic.datasets.photos import Photo, photo_of, read_photo
from holistic.errors import InputError
from holistic.store.models import read_manifest, read_model


class Model:
    """A joint model or a cascade. `manifest` is the folder's `model.json`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        # Each kind imports only its own stages, which shortens the wait for a first answer.
        path = Path(folder)
        self.manifest = read_manifest(path)
        self.pipeline: Any
        self._backbone = None
        if self.manifest["kind"] == "cascade":
            from holistic.pipeline.cascade import CascadePipeline

            self.pipeline = read_model(path, CascadePipeline)
        else:
            from holistic.pipeline.joint import JointPipeline

            self.pipeline = read_model(path, JointPipeline)
        if "backbone" in self.manifest:
            from holistic.config.project import require_deep_extra

            require_deep_extra()
            from holistic.features.backbone import Backbone

            self._backbone = Backbone(path / "backbone")

    def read(self, image: str | os.PathLike[str] | np.ndarray | Image.Image) -> Photo:
        """The image at this model's working size."""
        if isinstance(image, np.ndarray):
            if (
                image.dtype != np.uint8
                or not image.size
                or image.shape[2:] not in ((), (3,), (4,))
                or image.ndim < 2
            ):
                raise InputError(
                    f"an image array must be RGB or grey bytes, not {image.dtype} {image.shape}"
                )
            image = Image.fromarray(image)
        if isinstance(image, Image.Image):
            return photo_of(image, self.pipeline.side)
        return read_photo(Path(image), self.pipeline.side)

    def predict(self, image: str | os.PathLike[str] | np.ndarray | Image.Image | Photo) -> Any:
        """A `JointPrediction` or `CascadePrediction` for a file, an RGB array or a Pillow image."""
        return self.pipeline(
            image if isinstance(image, Photo) else self.read(image), self._backbone
        )
