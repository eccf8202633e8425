"""The cascade as an estimator."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.cascade.feedback import train_stack
from holistic.cascade.first_layer import fit_first_layer
from holistic.cascade.stack import Stack
from holistic.cascade.task import Data, Task, decode_scores, module_scores
from holistic.cascade.views import Sites

_CHUNK_POINTS = 20_000


def _appended(inputs: list[np.ndarray], bases: np.ndarray) -> np.ndarray:
    """One row a site, beginning with a 1."""
    blocks = [np.broadcast_to(x, (*bases.shape[:2], x.shape[2])) for x in (bases[..., :1], *inputs)]
    return np.concatenate(blocks, axis=2).reshape(bases.shape[0] * bases.shape[1], -1)


@dataclass(frozen=True)
class FittedCascade:
    """First-layer modules with their classes, and a stack. `head` replaces the stack's weights."""

    modules: Mapping[str, Any]
    classes: Mapping[str, np.ndarray | None]
    stack: Stack
    head: Any = None

    def _scores(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        stack, sites = self.stack, Sites.everywhere(features[self.stack.target])
        outputs = {
            name: sites.outputs(
                module_scores(self.modules[name], features[name], self.classes[name])
            )
            for name in {link.task for link in stack.links if not link.raw}
        }
        views = {
            name: sites.features(features[name]) for name in {link.task for link in stack.links}
        }
        inputs = stack.inputs_of(outputs, views, sites.bases)
        shape = (len(sites.points), *sites.grid, -1)
        if self.head is not None:
            rows = _appended(inputs, sites.bases)
            return module_scores(self.head, rows, self.classes[stack.target]).reshape(shape)
        scores = np.zeros((*sites.points.shape, 1), np.float32) + stack.bias
        for link, values in zip(stack.links, inputs, strict=True):
            scores += values @ link.weights
        return scores.reshape(shape)

    def scores(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """It needs the features only of the target and of the links that were kept."""
        own = features[self.stack.target]
        needed = {self.stack.target, *(k.task for k in self.stack.links)}
        step = max(1, _CHUNK_POINTS // max(40, own[0].size // own.shape[-1]))
        chunks = ({n: features[n][i : i + step] for n in needed} for i in range(0, len(own), step))
        return np.concatenate([self._scores(chunk) for chunk in chunks])


class Cascade:
    """Two layers that answer one `target` task with the help of all the `tasks`.

    Args:
        sparse: the Laplace prior and dropping of links; else tuned ridge.
        rounds: the most rounds of feedback; 0 for none.
        penalty: the second layer's lambda, or None to choose it on held-out images.
        refit_module: the paper's Case 2. The target's own module, fitted on the appended inputs,
            gives the answer in place of least squares.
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
        seed: int = 0,
    ) -> None:
        self.tasks, self.target, self.refit_module = tasks, target, refit_module
        self.sparse, self.rounds, self.penalty, self.seed = sparse, rounds, penalty, seed

    def fit(self, data: Mapping[str, Data]) -> "Cascade":
        """`data` holds each task's own data set, by task name."""
        first = fit_first_layer(self.tasks, data, self.target, self.seed)
        stack, held_out = train_stack(
            first.evidence,
            all_features=False,
            sparse=self.sparse,
            rounds=self.rounds,
            penalty=self.penalty,
            seed=self.seed,
        )
        head = None
        if self.refit_module:
            head = copy.deepcopy(next(t.module for t in self.tasks if t.name == self.target))
            labels = decode_scores(first.evidence.targets, first.classes[self.target])
            head.fit(_appended(held_out, first.evidence.bases), labels.ravel())
        self.fitted_ = FittedCascade(first.modules, first.classes, stack, head)
        return self

    @property
    def links_(self) -> list[str]:
        """The tasks whose modules the second layer uses."""
        return [link.task for link in self.fitted_.stack.links if not link.raw]

    def decision_function(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """Scores in a last axis: one for each class, or one for two classes or a real label."""
        return self.fitted_.scores(features)

    def predict(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        return decode_scores(self.decision_function(features), self.fitted_.classes[self.target])
