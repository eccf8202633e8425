"""A frozen vision transformer. This is the only module that imports torch."""

import inspect
import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
import transformers

from holistic.errors import InputError
from holistic.features.patches import Patches
from holistic.parallel import thread_map

_GPU_BATCH = 16
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def _device_and_type() -> tuple[str, torch.dtype]:
    """Half precision only where the hardware has it, since emulating it is slower."""
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    return "cpu", torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Backbone:
    """A model in a local folder, in Hugging Face's layout with safetensors weights."""

    def __init__(self, folder: str | Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device, self._type = _device_and_type()
        try:
            if "quantization_config" in json.loads(Path(folder, "config.json").read_bytes()):
                raise ValueError("quantised weights need kernels, which would be downloaded")
            model = transformers.AutoModel.from_pretrained(
                folder,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                attn_implementation=None,  # The folder's config could name a kernel to download.
            )
            self._patch = int(model.config.patch_size)
        except (OSError, ValueError, AttributeError) as error:
            raise InputError(f"{folder}: is not a usable vision transformer ({error})") from None
        self._model = model.eval().to(self._device, self._type)
        resizable = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if resizable else {}
        given = Path(folder, "preprocessor_config.json")
        colours = _IMAGENET | (json.loads(given.read_bytes()) if given.exists() else {})
        self._mean, self._spread = (255 * np.array(colours[key], np.float32) for key in _IMAGENET)
        torch.set_num_threads(1)

    def _grid(self, shape: tuple[int, ...], side: int, square: bool) -> tuple[int, int]:
        shares = (1, 1) if square else np.array(shape[:2]) / max(shape[:2])
        rows, columns = (max(2, round(share * side / self._patch)) for share in shares)
        return rows, columns

    def _forward(self, images: Sequence[np.ndarray], grid: tuple[int, int]) -> list[Patches]:
        size = (grid[1] * self._patch, grid[0] * self._patch)
        method = [cv2.INTER_AREA if i.shape[1] > size[0] else cv2.INTER_CUBIC for i in images]
        batch = np.stack(
            [cv2.resize(i, size, interpolation=m) for i, m in zip(images, method, strict=True)]
        )
        pixels = torch.from_numpy((batch - self._mean) / self._spread).permute(0, 3, 1, 2)
        with torch.inference_mode():
            output = self._model(pixels.to(self._device, self._type), **self._options)
        tokens = output.last_hidden_state.float().cpu().numpy()
        # The class token comes first and the patches last; register tokens may lie between.
        return [Patches.quantised(t[-grid[0] * grid[1] :].reshape(*grid, -1), t[0]) for t in tokens]

    def __call__(
        self, images: Sequence[np.ndarray], side: int, square: bool = False
    ) -> list[Patches]:
        """Features of each image, scaled to about `side` pixels on its long side, or on both."""
        by_grid: dict[tuple[int, int], list[int]] = {}
        for index, image in enumerate(images):
            by_grid.setdefault(self._grid(image.shape, side, square), []).append(index)
        # A processor gains nothing from batches, and their make-up would change its rounding.
        size = 1 if self._device == "cpu" else _GPU_BATCH
        batches = [
            (indices[start : start + size], grid)
            for grid, indices in by_grid.items()
            for start in range(0, len(indices), size)
        ]
        run = thread_map if self._device == "cpu" else map
        outputs = run(lambda batch: self._forward([images[i] for i in batch[0]], batch[1]), batches)
        found = {
            index: patches
            for (indices, _), output in zip(batches, outputs, strict=True)
            for index, patches in zip(indices, output, strict=True)
        }
        return [found[index] for index in range(len(images))]
