"""Any vision transformer that transformers can load, on a GPU if there is one."""

import contextlib
import inspect
import json
import threading
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from holistic.errors import InputError
from holistic.features.encoders import earlier_layers

_BFLOAT16_CAPABILITY = (8, 0)
"""Older cards, such as the T4 and V100, only emulate bfloat16."""
_UNUSED_WEIGHTS = {"pooler", "mask_token"}
"""Parts that patch features do not pass through, so that a checkpoint may lack them."""
_ACCELERATOR = threading.Lock()
"""Threads take turns on a GPU: MPS is not thread-safe, and CUDA's memory would add up."""


def has_gpu() -> bool:
    return bool(torch.cuda.is_available() or torch.backends.mps.is_available())


def _device_and_type() -> tuple[str, torch.dtype]:
    """Half precision only where the hardware has it, since emulating it is slower."""
    if torch.cuda.is_available():
        native = torch.cuda.get_device_capability() >= _BFLOAT16_CAPABILITY
        return "cuda", torch.bfloat16 if native else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    return "cpu", torch.bfloat16 if native else torch.float32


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


class TorchEncoder:
    """An `Encoder` of the model in a `folder`.

    Raises:
        InputError: if its weights do not fit its architecture.
    """

    def __init__(self, folder: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(1)
        self._device, self._type = _device_and_type()
        self.runs_on_processor = self._device == "cpu"
        self._turn = contextlib.nullcontext() if self.runs_on_processor else _ACCELERATOR
        try:
            model = _load(folder)
            self.patch = int(model.config.patch_size)
            resizable = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
            self._options = {"output_hidden_states": True}
            self._options |= {"interpolate_pos_encoding": True} if resizable else {}
            with self._turn:
                self._model = model.eval().to(self._device, self._type)
        except (OSError, ValueError, AttributeError, TypeError, SafetensorError) as error:
            raise InputError(f"{folder}: is not a usable vision transformer ({error})") from None
        # A class token, a distillation token and any registers.
        self.other_tokens = 2 + getattr(model.config, "num_register_tokens", 0)

    def __call__(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        planes = torch.from_numpy(pixels).permute(0, 3, 1, 2)
        with self._turn, torch.inference_mode():
            output = self._model(planes.to(self._device, self._type), **self._options)
            earlier = [
                torch.nn.functional.layer_norm(layer.float(), layer.shape[-1:])
                for layer in earlier_layers(output.hidden_states)
            ]
            last, middle = output.last_hidden_state.float(), torch.stack(earlier).mean(dim=0)
            return last.cpu().numpy(), middle.cpu().numpy()
