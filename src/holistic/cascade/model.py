"""The cascade as an estimator."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.cascade.checks import Layout, checked_data, feature_arrays, require_finite
from holistic.cascade.feedback import train_stack
from holistic.cascade.first_layer import fit_first_layer
from holistic.cascade.kernel_machine import KERNEL, KernelMachine
from holistic.cascade.stack import Stack
from holistic.cascade.task import Data, Task, decode_scores, module_scores
from holistic.cascade.training import Training
from holistic.cascade.views import Sites

_POINTS_AT_ONCE = 20_000
_LEAST_POINTS = 40
"""An image counts as at least this many points, since its views of maps have many values."""


def _appended(inputs: list[np.ndarray], bases: np.ndarray) -> np.ndarray:
    """One row a site, beginning with a 1."""
    blocks = [np.broadcast_to(x, (*bases.shape[:2], x.shape[2])) for x in (bases[..., :1], *inputs)]
    return np.concatenate(blocks, axis=2).reshape(bases.shape[0] * bases.shape[1], -1)


@dataclass(frozen=True)
class FittedCascade:
    """First-layer modules with their classes, any `kernel` machine, and a stack. `head` replaces
    the stack's weights.
    """

    modules: Mapping[str, Any]
    classes: Mapping[str, np.ndarray | None]
    stack: Stack
    head: Any = None
    kernel: KernelMachine | None = None

    @property
    def _kernel(self) -> KernelMachine | None:
        return self.kernel if any(link.task == KERNEL for link in self.stack.links) else None

    @property
    def needed(self) -> list[str]:
        """The target, the tasks whose links were kept, and those of the kernel machine."""
        linked = {link.task for link in self.stack.links} - {KERNEL}
        return sorted({self.stack.target, *linked, *(self._kernel.tasks if self._kernel else [])})

    def _scores(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        stack = self.stack
        kernel = self._kernel
        sites = Sites.everywhere(features[stack.target])
        linked = {link.task for link in stack.module_links}
        answers = {
            name: module_scores(self.modules[name], features[name], self.classes[name])
            for name in linked.union(kernel.pooling if kernel else [])
        }
        outputs = {name: sites.outputs(answers[name]) for name in linked}
        if kernel:
            outputs[KERNEL] = kernel(features, answers, sites)
        read = {link.task for link in stack.links if link.raw or link.basis}
        views = {name: sites.features(features[name]) for name in read}
        inputs = [link.inputs(outputs, views, sites.bases) for link in stack.links]
        shape = (len(sites.points), *sites.grid, -1)
        if self.head is not None:
            rows = _appended(inputs, sites.bases)
            return module_scores(self.head, rows, self.classes[stack.target]).reshape(shape)
        scores = np.zeros((*sites.points.shape, 1), np.float32) + stack.bias
        for link, values in zip(stack.links, inputs, strict=True):
            scores += values @ link.weights
        return scores.reshape(shape)

    def scores(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """As `module_scores` would give them, from the features of the tasks that are `needed`."""
        own = features[self.stack.target]
        step = max(1, _POINTS_AT_ONCE // max(_LEAST_POINTS, own[0].size // own.shape[-1]))
        chunks = (
            {name: features[name][start : start + step] for name in self.needed}
            for start in range(0, len(own), step)
        )
        return np.concatenate([self._scores(chunk) for chunk in chunks])


class Cascade:
    """Two layers that answer one `target` task with the help of all the `tasks`.

    Args:
        sparse: the Laplace prior and dropping of links; else tuned ridge.
        rounds: the most rounds of feedback; 0 for none.
        penalty: the second layer's lambda, or None to choose it on held-out images. If `sparse`,
            it is in the target's unit.
        refit_module: the paper's Case 2. The target's own module, fitted on the appended inputs,
            gives the answer in place of least squares.
        kernel: add one kernel machine on every task's features to the first layer, as the workflow
            does. Prediction then needs all those features.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        target: str,
        *,
        sparse: bool = True,
        rounds: int = 10,
        penalty: float | None = None,
        refit_module: bool = False,
        kernel: bool = False,
        seed: int = 0,
    ) -> None:
        self.tasks = tasks
        self.target = target
        self.sparse = sparse
        self.rounds = rounds
        self.penalty = penalty
        self.refit_module = refit_module
        self.kernel = kernel
        self.seed = seed

    def fit(self, data: Mapping[str, Data]) -> Cascade:
        """`data` holds each task's own data set, by task name."""
        if self.rounds < 0 or not 0 <= (self.penalty or 0) < np.inf:
            raise ValueError("rounds and penalty must be finite, and not negative")
        arrays = checked_data(self.tasks, data, self.target)
        first = fit_first_layer(self.tasks, arrays, self.target, self.seed, kernel=self.kernel)
        training = Training(self.penalty, self.rounds, self.seed, self.sparse)
        stack, held_out = train_stack(first.evidence, training)
        head = None
        if self.refit_module:
            head = copy.deepcopy(next(t.module for t in self.tasks if t.name == self.target))
            labels = decode_scores(first.evidence.targets, first.classes[self.target])
            rows = _appended(held_out, first.evidence.bases)
            head.fit(rows.astype(first.evidence.targets.dtype), labels.ravel())
        self.fitted_ = FittedCascade(first.modules, first.classes, stack, head, first.kernel)
        self._layouts = {name: Layout.of(data[name].features[name]) for name in arrays}
        return self

    @property
    def _fitted(self) -> FittedCascade:
        if not hasattr(self, "fitted_"):
            raise ValueError("the cascade is not fitted yet; call `fit` first")
        return self.fitted_

    @property
    def links_(self) -> list[str]:
        """The tasks whose modules the second layer uses."""
        return [link.task for link in self._fitted.stack.module_links]

    def decision_function(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """Scores in a last axis: one for each class, or one for two classes or a real label."""
        arrays = feature_arrays(features, self._fitted.needed)
        for name in arrays:
            self._layouts[name].require(name, features[name])
        require_finite(arrays)
        return self.fitted_.scores(arrays)

    def predict(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """The target's labels: (images,), or (images, rows, columns) for a per-point task."""
        return decode_scores(self.decision_function(features), self.fitted_.classes[self.target])
