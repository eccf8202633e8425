"""Feedback as printed: each module is refitted on its own labels plus the latents (Eq. 3).

It needs modules with a method `refitted`. Their outputs on the target's images are not held out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from holistic.cascade.chains import Chains, Run
from holistic.cascade.first_layer import FirstLayer
from holistic.cascade.task import Data, Task, module_rows, module_scores


class Refits:
    """Rounds of feedback that change the `modules` of a first layer."""

    def __init__(
        self, tasks: Sequence[Task], data: Mapping[str, Data], first: FirstLayer, seed: int
    ) -> None:
        self.modules = dict(first.modules)
        self._classes = first.classes
        self._own = {task.name: module_rows(task, data[task.name], seed) for task in tasks}
        # A map's latent is a cell's mean score. A linear module gives it for the mean features.
        self._rows = {
            name: first.sites.outputs(features).reshape(-1, features.shape[-1])
            for name, features in data[first.evidence.target].features.items()
        }

    def advance(self, chains: Chains, run: Run, penalty: float) -> Run:
        """One round: fit the second layer, estimate latents, and refit each module."""
        latents = chains.estimate(run, penalty).latents(run)
        outputs = []
        for link, (latent,) in zip(chains.links, latents, strict=False):
            name = link.task
            rows = self._rows[name]
            wanted = (latent * link.spread + link.mean).reshape(len(rows), -1)
            self.modules[name] = self.modules[name].refitted(*self._own[name], rows, wanted)
            scores = module_scores(self.modules[name], rows, self._classes[name])
            outputs.append(link.standardised(scores.reshape(1, *latent.shape)))
        return replace(run, outputs=outputs, latents=None if run.latents is None else latents)
