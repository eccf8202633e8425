"""The network's forward and backward pass in torch, for a GPU."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from holistic.dense.autodiff import convolve
from holistic.dense.head import Arrays, Pass, processor_pass
from holistic.dense.network import Inputs, forward

_TURN = threading.Lock()
"""MPS is not thread-safe."""


def _convolve(weights: Any, bias: Any, maps: Any, rectify: bool) -> Any:
    filters, planes = weights.permute(3, 2, 0, 1), maps.permute(0, 3, 1, 2)
    out = torch.nn.functional.conv2d(planes, filters, bias, padding=len(weights) // 2)
    return (out.relu() if rectify else out).permute(0, 2, 3, 1)


convolve.register(torch.Tensor, _convolve)


def _moved(value: Any, device: str) -> Any:
    """With every array inside it as a tensor."""
    if isinstance(value, np.ndarray):
        return torch.from_numpy(np.ascontiguousarray(value)).to(device)
    if isinstance(value, tuple):
        return tuple(_moved(part, device) for part in value)
    if dataclasses.is_dataclass(value):
        return type(value)(*_moved(tuple(vars(value).values()), device))  # type: ignore[misc]
    return value


def torch_pass(device: str) -> Pass:
    def run(weights: Arrays, inputs: Inputs) -> tuple[np.ndarray, Callable[[np.ndarray], Arrays]]:
        with _TURN:
            tensors = {name: _moved(own, device).requires_grad_() for name, own in weights.items()}
            outputs = forward(tensors, _moved(inputs, device))
            values = outputs.detach().cpu().numpy()

        def backward(gradient: np.ndarray) -> Arrays:
            with _TURN:
                outputs.backward(_moved(gradient, device))
                return {
                    name: np.zeros_like(weights[name]) if t.grad is None else t.grad.cpu().numpy()
                    for name, t in tensors.items()
                }

        return values, backward

    return run


def fastest_pass() -> Pass:
    """On a GPU, if torch can use one."""
    if torch.cuda.is_available():
        return torch_pass("cuda")
    return torch_pass("mps") if torch.backends.mps.is_available() else processor_pass
