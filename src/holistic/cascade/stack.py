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

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """In single precision, which is enough once any offset is gone."""
        return ((values - self.mean) / self.spread).astype(np.float32, copy=False)

    def inputs(
        self, outputs: np.ndarray | None, features: np.ndarray, bases: np.ndarray
    ) -> np.ndarray:
        """The second layer's inputs (images, points, columns), from views of the task."""
        values = self.standardised(features if outputs is None else outputs)
        if self.basis and self.correction:
            rows = features.reshape(-1, features.shape[2])
            values += self.correction(self.basis(rows)).reshape(values.shape)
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
        """How many inputs have a weight."""
        return sum(int(link.weights.any(axis=1).sum()) for link in self.links)

    def inputs_of(
        self,
        outputs: Mapping[str, np.ndarray],
        features: Mapping[str, np.ndarray],
        bases: np.ndarray,
    ) -> list[np.ndarray]:
        """Each link's inputs, from the views of each task by name."""
        return [
            link.inputs(None if link.raw else outputs[link.task], features[link.task], bases)
            for link in self.links
        ]
