"""A fitted second layer with the corrections of its first layer: plain arrays, ready to store."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from holistic.cascade.views import crossed
from holistic.learners.kernel import RadialBasis
from holistic.learners.linear import Linear


@dataclass(frozen=True)
class Link:
    """One task's way into the second layer: its module's outputs, or else its `raw` features.

    Values are standardised, get any `correction` (a model of `basis`), and meet `weights`.
    """

    task: str
    raw: bool
    mean: np.ndarray
    spread: np.ndarray
    weights: np.ndarray
    basis: RadialBasis | None = None
    correction: Linear | None = None

    def inputs(
        self, outputs: np.ndarray | None, features: np.ndarray, bases: np.ndarray
    ) -> np.ndarray:
        values = ((features if outputs is None else outputs) - self.mean) / self.spread
        if self.basis and self.correction:
            values += self.correction(self.basis(features.reshape(-1, features.shape[2]))).reshape(
                values.shape
            )
        return values if self.raw else crossed(values, bases)


@dataclass(frozen=True)
class Stack:
    """The `links` to a `target` that were kept, its `bias`, and the `penalty` that chose them.

    `losses` is the held-out squared error in each round, of which `round` was kept. `inputs` is the
    second layer's size before sparsity.
    """

    target: str
    links: list[Link]
    bias: np.ndarray
    penalty: float
    round: int
    losses: np.ndarray
    inputs: int

    @property
    def inputs_kept(self) -> int:
        return sum(int(link.weights.any(axis=1).sum()) for link in self.links)

    def inputs_of(
        self,
        outputs: Mapping[str, np.ndarray],
        features: Mapping[str, np.ndarray],
        bases: np.ndarray,
    ) -> list[np.ndarray]:
        return [
            link.inputs(None if link.raw else outputs[link.task], features[link.task], bases)
            for link in self.links
        ]
