"""Which optional libraries are installed, asked without importing them."""

import importlib.util


def _has(*names: str) -> bool:
    return all(importlib.util.find_spec(name) for name in names)


def has_runtime() -> bool:
    """Those of the extra `light`."""
    return _has("onnx", "onnxruntime", "safetensors", "huggingface_hub")


def has_torch() -> bool:
    """Those that the extra `deep` adds."""
    return _has("torch", "transformers")


def can_run_a_backbone() -> bool:
    return has_runtime() or has_torch()
