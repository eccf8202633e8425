"""A fitted second layer with the corrections of its first layer: plain arrays, ready to store."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from holistic.cascade.kernel_machine import KERNEL
from holistic.cascade.views import crossed
from holistic.learners.kernel import RadialBasis
from holistic.learners.linear import Linear


@dataclass(frozen=True)
class Link:
    """One task's way into the second layer: its module's outputs, or else its `raw` features.
    A kernel machine's outputs have a link too.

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
        self,
        outputs: Mapping[str, np.ndarray],
        features: Mapping[str, np.ndarray],
        bases: np.ndarray,
    ) -> np.ndarray:
        """The second layer's inputs (images, points, columns), from views of each task by name."""
        values = self.standardised((features if self.raw else outputs)[self.task])
        if self.basis and self.correction:
            rows = features[self.task].reshape(-1, features[self.task].shape[2])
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

    @property
    def module_links(self) -> list[Link]:
        """The links from the tasks' modules."""
        return [link for link in self.links if not link.raw and link.task != KERNEL]
