"""A trained head, and its training."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.dense.autodiff import Node
from holistic.dense.crops import Crops
from holistic.dense.losses import Loss
from holistic.dense.network import STRIDE, Inputs, forward, initial_weights, padded
from holistic.dense.optimiser import Optimiser
from holistic.dense.views import Crop, Reader, View
from holistic.parallel import thread_map
from holistic.progress import track
from holistic.seeds import generator

_PARTS = 2
_CROPS_A_PART = 4
"""A batch is divided among threads in fixed parts, so that their number changes no result."""
_STEPS_A_ROOT_PIXEL = 0.4
_STEP_RANGE = (100, 1200)
_WARM_UP_STEPS = 30
_AT_PEAK = 0.3
"""The learning rate falls linearly after this share of the steps."""
_HELD_OUT = 0.6
_AVERAGED = 0.1
"""Held-out views join after 60% of the steps. The mean weights of the 10% before answer them."""

Arrays = Mapping[str, np.ndarray]
Pass = Callable[[Arrays, Inputs], tuple[np.ndarray, Callable[[np.ndarray], Arrays]]]
"""Gives the network's outputs, and a function from their gradient to that of the weights."""


@dataclass(frozen=True)
class DenseHead:
    """The `reader` of its inputs, its weights as `names` and `arrays`, and how many `outputs`."""

    reader: Reader
    names: list[str]
    arrays: list[np.ndarray]
    outputs: int

    def __call__(self, view: View) -> np.ndarray:
        """Its outputs at each pixel, (outputs, height, width)."""
        height, width = view.shape
        shape = padded(height, STRIDE), padded(width, STRIDE)
        inputs = self.reader.inputs([view], [Crop((shape[0] / 2, shape[1] / 2), shape)])
        weights = dict(zip(self.names, self.arrays, strict=True))
        return forward(weights, inputs)[0, : self.outputs, :height, :width]


def processor_pass(
    weights: Arrays, inputs: Inputs
) -> tuple[np.ndarray, Callable[[np.ndarray], Arrays]]:
    nodes = {name: Node(array) for name, array in weights.items()}
    outputs = forward(nodes, inputs)

    def backward(gradient: np.ndarray) -> Arrays:
        found = outputs.gradients(gradient)
        return {name: found.get(node, np.zeros_like(node.value)) for name, node in nodes.items()}

    return outputs.value, backward


def steps_for(views: Sequence[View]) -> int:
    """They grow with the root of the pixels, from 100 to 1,200."""
    pixels = sum(math.prod(view.shape) for view in views)
    return int(np.clip(_STEPS_A_ROOT_PIXEL * pixels**0.5, *_STEP_RANGE))


def fit_head(
    views: Sequence[View],
    held_out: np.ndarray,
    loss: Loss,
    *,
    steps: int | None,
    upright: bool,
    seed: int,
    run: Pass = processor_pass,
) -> tuple[DenseHead, DenseHead]:
    """A head trained on all the views, and an earlier one that has not seen those `held_out`.

    Training twice would double the time, so the second is the first as it was part of the way.

    Args:
        views: tiles with their truth.
        held_out: a mask of the views, which leaves some to train on.
        steps: None chooses them from the number of pixels.
        upright: whether crops keep their top at the top.
    """
    rng, steps = generator(seed, "dense head"), steps or steps_for(views)
    reader = Reader.of(views)
    guessed = views[0].guess is not None
    weights = initial_weights(
        reader.channels, reader.patch_depth, padded(loss.outputs, 4), guessed, rng
    )
    seen = [view for view, is_held in zip(views, held_out, strict=True) if not is_held]
    early, late = (Crops(own, reader, loss, upright, rng) for own in (seen, views))
    optimiser = Optimiser(weights)
    joining = math.ceil(_HELD_OUT * steps)
    averaged = range(joining - math.ceil(_AVERAGED * steps), joining)
    mean = {name: np.zeros_like(array) for name, array in weights.items()}

    def gradients_of(key: tuple[int, int]) -> tuple[Arrays, np.ndarray]:
        crops = early if key[0] < joining else late
        inputs, truth = crops.draw(_CROPS_A_PART, generator(seed, "crops", *key))
        outputs, backward = run(weights, inputs)
        gradient = np.zeros(outputs.shape, np.float32)
        gradient[:, : loss.outputs], sums = loss.gradient(outputs[:, : loss.outputs], truth)
        return backward(gradient), sums

    for step in track(range(steps)):
        parts, sums = zip(
            *thread_map(gradients_of, [(step, k) for k in range(_PARTS)]), strict=True
        )
        loss.remember(np.mean(sums, axis=0))
        pace = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / (1 - _AT_PEAK))
        gradients = {name: np.add.reduce([part[name] for part in parts]) for name in weights}
        optimiser.update(step, pace, gradients)
        if step in averaged:
            for name, array in weights.items():
                mean[name] += array / len(averaged)
    final, earlier = (
        DenseHead(reader, list(own), list(own.values()), loss.outputs) for own in (weights, mean)
    )
    return final, earlier
