"""A frozen vision transformer."""

import contextlib
import inspect
import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from holistic.errors import InputError
from holistic.features.patches import Patches
from holistic.parallel import thread_map

_GPU_BATCH = 16
_EARLIER_DEPTHS = (5 / 12, 9 / 12)
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_BFLOAT16_CAPABILITY = (8, 0)
"""Older cards, such as the T4 and V100, only emulate bfloat16."""
_CPU_INFO = Path("/proc/cpuinfo")
_UNUSED_WEIGHTS = {"pooler", "mask_token"}
"""Parts that patch features do not pass through, so that a checkpoint may lack them."""
_ACCELERATOR = threading.Lock()
"""Threads take turns on a GPU: MPS is not thread-safe, and CUDA's memory would add up."""


def _cpu_has_bfloat16() -> bool:
    """Older releases of torch have no public way to ask, but Linux does."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return _CPU_INFO.exists() and "avx512_bf16" in _CPU_INFO.read_text().split()


def _device_and_type() -> tuple[str, torch.dtype]:
    """Half precision only where the hardware has it, since emulating it is slower."""
    if torch.cuda.is_available():
        native = torch.cuda.get_device_capability() >= _BFLOAT16_CAPABILITY
        return "cuda", torch.bfloat16 if native else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    return "cpu", torch.bfloat16 if _cpu_has_bfloat16() else torch.float32


def _load(folder: str | Path) -> Any:
    """The model. transformers would fill any weights that it does not find with random ones."""
    if "quantization_config" in json.loads(Path(folder, "config.json").read_bytes()):
        raise ValueError("quantised weights need kernels, which would be downloaded")
    model, report = transformers.AutoModel.from_pretrained(
        folder,
        use_safetensors=True,
        trust_remote_code=False,
        local_files_only=True,
        attn_implementation=None,  # The folder's config could name a kernel to download.
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # They are then reported, and refused below.
    )
    misshapen = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    lacking = sorted(
        name
        for name in [*report["missing_keys"], *misshapen]
        if _UNUSED_WEIGHTS.isdisjoint(name.split("."))
    )
    if lacking:
        raise ValueError(
            f"{len(lacking)} weights of {type(model).__name__} are missing or have another shape, "
            f"such as {lacking[0]}"
        )
    if getattr(model.config, "mask_ratio", 0):
        raise ValueError("it masks and shuffles its patches, so they form no grid")
    return model


def _earlier_tokens(layers: Sequence[Any]) -> np.ndarray:
    """The mean of some middle layers' outputs, each token normalised. `layers[0]` is the input."""
    chosen = [layers[round(share * (len(layers) - 1))].float() for share in _EARLIER_DEPTHS]
    normalised = [torch.nn.functional.layer_norm(layer, layer.shape[-1:]) for layer in chosen]
    return torch.stack(normalised).mean(dim=0).cpu().numpy()


class Backbone:
    """A model in a local folder, in Hugging Face's layout with safetensors weights.

    Raises:
        InputError: if its weights do not fit its architecture, or it gives no grid of patches.
    """

    def __init__(self, folder: str | Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(1)
        self._device, self._type = _device_and_type()
        self._turn = contextlib.nullcontext() if self._device == "cpu" else _ACCELERATOR
        try:
            model = _load(folder)
            self._patch = int(model.config.patch_size)
            given = Path(folder, "preprocessor_config.json")
            colours = _IMAGENET | (json.loads(given.read_bytes()) if given.exists() else {})
            self._mean = 255 * np.array(colours["image_mean"], np.float32)
            self._spread = 255 * np.array(colours["image_std"], np.float32)
            resizable = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
            self._options = {"output_hidden_states": True}
            self._options |= {"interpolate_pos_encoding": True} if resizable else {}
            with self._turn:
                self._model = model.eval().to(self._device, self._type)
        except (OSError, ValueError, AttributeError, TypeError, SafetensorError) as error:
            raise InputError(f"{folder}: is not a usable vision transformer ({error})") from None
        self._folder = folder
        # A class token, a distillation token and any registers.
        self._most_other_tokens = 2 + getattr(model.config, "num_register_tokens", 0)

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
        try:
            with self._turn, torch.inference_mode():
                output = self._model(pixels.to(self._device, self._type), **self._options)
                tokens = output.last_hidden_state.float().cpu().numpy()
                earlier = _earlier_tokens(output.hidden_states)
        except ValueError as error:  # Such as a model that takes only one size.
            raise InputError(f"{self._folder}: cannot read an image of {size} ({error})") from None
        cells = grid[0] * grid[1]
        if tokens.ndim != 3 or not 0 <= tokens.shape[1] - cells <= self._most_other_tokens:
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
