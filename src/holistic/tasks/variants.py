"""The cascade as the paper prints it, each of our departures from that, and the controls."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from holistic.cascade.feedback import train_stack
from holistic.cascade.first_layer import FirstLayer, Helpers, fit_first_layer, fit_kernel_alone
from holistic.cascade.refits import Refits
from holistic.cascade.stack import Stack
from holistic.cascade.task import Data, Task
from holistic.cascade.training import Training
from holistic.cascade.views import Sites
from holistic.seeds import generator
from holistic.tasks.depth import OF_SUPERPIXELS
from holistic.tasks.inputs import TASKS
from holistic.tasks.modules import Module
from holistic.tasks.saliency import ACHANTA
from holistic.tasks.target import Modules

DEPARTURES = {
    "fitted_on_outputs": ("on_latents", False),
    "corrections": ("corrections", True),
    "held_out": ("held_out", True),
    "chosen_round": ("choose_round", True),
    "probabilities": ("probabilities", True),
    "position_bases": ("position_bases", True),
    "saliency_cues": ("saliency_cues", True),
    "depth_context": ("depth_context", True),
    "kernel_machine": ("kernel", True),
    "pooling": ("pooling", True),
    "dropped_links": ("drop_links", True),
}
"""From the paper to the default, in order: each one's name, its switch, and our value of that."""
_PRINTED_ROUNDS = 5
"""The paper finds good results "typically after 5 - 10 iterations"."""
_IMAGES_AT_ONCE = 32


@dataclass(frozen=True)
class Variant:
    """The switches of a first layer. The defaults are the saved model's.

    Attributes:
        saliency_cues: all our saliency features; else Achanta's three.
        depth_context: all our depth features; else those of superpixels.
        probabilities: what logistic modules give; else log-odds.
        shuffled_helpers: each helper learns from its labels in random order.
        examples: the target learns from only so many images, of each class if it has classes.
        corrections: feedback corrects outputs; else it refits modules.
        held_out, kernel, pooling: as in `fit_first_layer`.
    """

    saliency_cues: bool = True
    depth_context: bool = True
    probabilities: bool = True
    shuffled_helpers: bool = False
    examples: int | None = None
    corrections: bool = True
    held_out: bool = True
    kernel: bool = True
    pooling: bool = True

    def features(self, features: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Those of each task's features that it uses."""
        widths = {
            "saliency": None if self.saliency_cues else ACHANTA,
            "depth": None if self.depth_context else OF_SUPERPIXELS,
        }
        return {name: values[..., : widths.get(name)] for name, values in features.items()}


def rung(training: Training, departures: int) -> tuple[Variant, Training]:
    """The paper's cascade with the first so many `DEPARTURES`, for one row of its Table 1."""
    printed: dict[str, Any] = {
        switch: not ours for switch, ours in list(DEPARTURES.values())[departures:]
    }
    first = {f.name: printed.pop(f.name) for f in fields(Variant) if f.name in printed}
    if "choose_round" in printed:
        printed["rounds"] = min(training.rounds, _PRINTED_ROUNDS)
    return Variant(**first), replace(training, free_own_output=False, **printed)


def _few(data: Data, count: int, seed: int) -> Data:
    """A random few images, which include those of any smaller count."""
    order = generator(seed, "examples").permutation(len(data.labels))
    classes = data.labels[order] if data.labels.ndim == 1 else np.zeros(len(order))
    chosen = np.concatenate([order[classes == name][:count] for name in np.unique(classes)])
    # Inner folds are dealt anew, so that each class is spread over them.
    return replace(data.subset(np.isin(np.arange(len(order)), chosen)), folds=None)


def _shuffled(data: Data, task: str, seed: int) -> Data:
    return replace(data, labels=generator(seed, "shuffled", task).permutation(data.labels))


class VariantTrainer:
    """Trains variants of one target's cascade on the same `data`, and shares what they can."""

    def __init__(
        self, target: str, data: Mapping[str, Data], gist_axes: np.ndarray | None, seed: int
    ) -> None:
        self.target = target
        self.tasks = list(data)
        self.gist_axes = gist_axes
        self._whole = data
        self._seed = seed
        self._helpers: dict[tuple[bool, ...], Helpers] = {}
        self._last: dict[Variant, FirstLayer] = {}

    def _data(self, variant: Variant) -> dict[str, Data]:
        data = {}
        for task, own in self._whole.items():
            own = replace(own, features=variant.features(own.features))
            if task == self.target and variant.examples:
                own = _few(own, variant.examples, self._seed)
            if task != self.target and variant.shuffled_helpers:
                own = _shuffled(own, task, self._seed)
            data[task] = own
        return data

    def _tasks(self, variant: Variant) -> list[Task]:
        log_odds = not variant.probabilities
        return [
            replace(TASKS[task], module=Module(TASKS[task].module.kind, log_odds))
            for task in self._whole
        ]

    def _first_layer(self, variant: Variant) -> FirstLayer:
        if variant not in self._last:
            self._last.clear()
            same_helpers = (
                variant.saliency_cues,
                variant.depth_context,
                variant.probabilities,
                variant.shuffled_helpers,
            )
            self._last[variant] = fit_first_layer(
                self._tasks(variant),
                self._data(variant),
                self.target,
                self._seed,
                held_out=variant.held_out,
                kernel=variant.kernel,
                pooling=variant.pooling,
                helpers=self._helpers.setdefault(same_helpers, {}),
            )
        return self._last[variant]

    def modules(self, variant: Variant) -> Modules:
        """The first layer before any feedback."""
        return Modules.of(self._first_layer(variant), self.gist_axes)

    def cascade(self, variant: Variant, training: Training) -> tuple[Modules, Stack]:
        first = self._first_layer(variant)
        refits = None
        if training.rounds and not variant.corrections:
            refits = Refits(self._tasks(variant), self._data(variant), first, self._seed)
        stack, _ = train_stack(first.evidence, training, refits)
        if refits:
            first = replace(first, modules=refits.modules)
        return Modules.of(first, self.gist_axes), stack

    def kernel_scores(self, variant: Variant, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """The scores of a kernel machine that has every feature and no other task's labels."""
        data = self._data(variant)[self.target]
        machine = fit_kernel_alone(TASKS[self.target], data, self._seed)
        parts = []
        for start in range(0, len(inputs[self.target]), _IMAGES_AT_ONCE):
            some = {name: own[start : start + _IMAGES_AT_ONCE] for name, own in inputs.items()}
            parts.append(machine(some, {}, Sites.everywhere(some[self.target])))
        return np.concatenate(parts).reshape(*inputs[self.target].shape[:-1], -1)
