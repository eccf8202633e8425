"""A frozen vision transformer, on the quickest runtime that is installed."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from holistic.errors import InputError
from holistic.extras import has_runtime, has_torch
from holistic.features.encoders import Encoder
from holistic.features.patches import Patches
from holistic.parallel import has_accelerator, thread_map

_GPU_BATCH = 16
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def _uses_gpu() -> bool:
    if not (has_accelerator() and has_torch()):
        return False
    from holistic.features.torch_encoder import has_gpu

    return has_gpu()


def _encoder(folder: Path, int8: bool) -> Encoder:
    """DINOv2 runs on ONNX Runtime, unless torch has a GPU. Other models need torch."""
    if has_runtime() and not _uses_gpu():
        from holistic.features.dinov2 import Dinov2, RuntimeEncoder

        if model := Dinov2.read(folder):
            return RuntimeEncoder(model, int8)
    if not has_torch():
        raise InputError(
            f"{folder}: is not a whole DINOv2 of up to the size `large`, and other backbones need "
            "torch. In the holistic checkout, run `pip install '.[deep]'`."
        )
    from holistic.features.torch_encoder import TorchEncoder

    return TorchEncoder(folder)


def colour_moments(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of RGB bytes by which the model's input is standardised."""
    given = folder / "preprocessor_config.json"
    try:
        colours = _IMAGENET | (json.loads(given.read_bytes()) if given.exists() else {})
        mean, spread = (255 * np.array(colours[key], np.float32) for key in _IMAGENET)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{given}: is damaged ({error})") from None
    return mean, spread


class Backbone:
    """A model in a local folder, in Hugging Face's layout with safetensors weights.

    With `int8`, ONNX Runtime multiplies by its weights in 8 bits.

    Raises:
        InputError: if its weights do not fit its architecture, or it gives no grid of patches.
    """

    def __init__(self, folder: Path, int8: bool = False) -> None:
        self._folder = folder
        self._encoder = _encoder(folder, int8)
        self._patch = self._encoder.patch
        mean, spread = colour_moments(folder)
        self._standardised = (np.arange(256, dtype=np.float32)[:, None, None] - mean) / spread

    def _grid(self, shape: tuple[int, ...], side: int, square: bool) -> tuple[int, int]:
        shares = (1, 1) if square else np.array(shape[:2]) / max(shape[:2])
        rows, columns = (max(2, round(share * side / self._patch)) for share in shares)
        return rows, columns

    def _forward(self, images: Sequence[np.ndarray], grid: tuple[int, int]) -> list[Patches]:
        size = (grid[1] * self._patch, grid[0] * self._patch)
        method = [cv2.INTER_AREA if i.shape[1] > size[0] else cv2.INTER_CUBIC for i in images]
        resized = (
            cv2.resize(i, size, interpolation=m) for i, m in zip(images, method, strict=True)
        )
        batch = np.stack([cv2.LUT(image, self._standardised) for image in resized])
        try:
            tokens, earlier = self._encoder(batch)
        except ValueError as error:  # Such as a model that takes only one size.
            raise InputError(f"{self._folder}: cannot read an image of {size} ({error})") from None
        cells = grid[0] * grid[1]
        if tokens.ndim != 3 or not 0 <= tokens.shape[1] - cells <= self._encoder.other_tokens:
            raise InputError(
                f"{self._folder}: is not a usable vision transformer (for {cells} patches its "
                f"output has shape {tokens.shape[1:]}, which is not a token for each)"
            )
        # Any class token comes first and the patches last; register tokens may lie between.
        summaries = tokens[:, 0] if tokens.shape[1] > cells else tokens.mean(axis=1)
        return [
            Patches.quantised(
                own[-cells:].reshape(*grid, -1), summary, middle[-cells:].reshape(*grid, -1)
            )
            for own, summary, middle in zip(tokens, summaries, earlier, strict=True)
        ]

    def __call__(
        self, images: Sequence[np.ndarray], side: int, square: bool = False
    ) -> list[Patches]:
        """Features of each image, scaled to about `side` pixels on its long side, or on both.

        Images are RGB bytes, (height, width, 3). The summary is the class token, or the mean patch
        if the model has none.
        """
        by_grid: dict[tuple[int, int], list[int]] = {}
        for index, image in enumerate(images):
            by_grid.setdefault(self._grid(image.shape, side, square), []).append(index)
        # A processor gains nothing from batches, and their make-up would change its rounding.
        size = 1 if self._encoder.runs_on_processor else _GPU_BATCH
        batches = [
            (indices[start : start + size], grid)
            for grid, indices in by_grid.items()
            for start in range(0, len(indices), size)
        ]
        run = thread_map if self._encoder.runs_on_processor else map
        outputs = run(lambda batch: self._forward([images[i] for i in batch[0]], batch[1]), batches)
        found = {
            index: patches
            for (indices, _), output in zip(batches, outputs, strict=True)
            for index, patches in zip(indices, output, strict=True)
        }
        return [found[index] for index in range(len(images))]
