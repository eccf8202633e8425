"""Reverse-mode differentiation of the few array operations that the head's network uses.

The network is written once, in operators that numpy's arrays, these nodes and torch's share.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from holistic.dense import convolution

Backward = Callable[[np.ndarray], np.ndarray]
"""From the loss's gradient in a result to its gradient in one operand."""

_creation = itertools.count()


def _value(operand: Any) -> np.ndarray:
    return operand.value if isinstance(operand, Node) else operand


def _summed_to(gradient: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Undo broadcasting, which here only adds leading axes."""
    if gradient.shape == shape:
        return gradient
    rows = gradient.reshape(-1, int(np.prod(shape)))
    return (np.ones(len(rows), np.float32) @ rows).reshape(shape)


class Node:
    """An array that remembers what it was computed from."""

    __array_ufunc__ = None  # So that numpy leaves `array + node` to the node.

    def __init__(self, value: np.ndarray, *operands: tuple[Any, Backward]) -> None:
        self.value = value
        self.shape = value.shape
        self._operands = [pair for pair in operands if isinstance(pair[0], Node)]
        self._order = next(_creation)

    def __add__(self, other: Any) -> Node:
        return Node(
            self.value + _value(other),
            (self, lambda g: _summed_to(g, self.shape)),
            (other, lambda g: _summed_to(g, other.shape)),
        )

    __radd__ = __add__

    def __matmul__(self, other: Any) -> Node:
        return _product(self, other)

    def __rmatmul__(self, other: Any) -> Node:
        return _product(other, self)

    def reshape(self, *shape: int) -> Node:
        return Node(self.value.reshape(shape), (self, lambda g: g.reshape(self.shape)))

    def swapaxes(self, first: int, second: int) -> Node:
        return Node(self.value.swapaxes(first, second), (self, lambda g: g.swapaxes(first, second)))

    def gradients(self, gradient: np.ndarray) -> dict[Node, np.ndarray]:
        """The loss's gradient in each node without operands, given its gradient in this one."""
        pending, leaves = {self: gradient}, {}
        while pending:
            node = max(pending, key=lambda each: each._order)
            own = pending.pop(node)
            if not node._operands:
                leaves[node] = own
            for operand, backward in node._operands:
                part = backward(own)
                pending[operand] = pending[operand] + part if operand in pending else part
        return leaves


def _product(left: Any, right: Any) -> Node:
    """Of two matrices, or of two stacks of them in which only a constant is broadcast."""
    a, b = _value(left), _value(right)
    return Node(
        a @ b, (left, lambda g: g @ b.swapaxes(-1, -2)), (right, lambda g: a.swapaxes(-1, -2) @ g)
    )


@functools.singledispatch
def convolve(weights: Any, bias: Any, maps: Any, rectify: bool) -> Any:
    """As `convolution.convolve`, for any kind of array."""
    return convolution.convolve(maps, weights, bias, rectify)


@convolve.register
def _(weights: Node, bias: Node, maps: Any, rectify: bool) -> Node:
    inputs = _value(maps)
    out = convolve(weights.value, bias.value, inputs, rectify)
    linear = Node(
        out,
        (maps, lambda g: convolution.map_gradient(g, weights.value)),
        (weights, lambda g: convolution.weight_gradient(inputs, g, weights.shape[0])),
        (bias, lambda g: _summed_to(g, bias.shape)),
    )
    return (
        Node(out, (linear, lambda g: convolution.before_rectifier(g, out))) if rectify else linear
    )
