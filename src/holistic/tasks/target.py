"""One target task of the paper's cascade: its first layer, its variants and its answers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from holistic.cascade.first_layer import FirstLayer, StackingSet, fit_first_layer
from holistic.cascade.kernel_machine import KernelMachine
from holistic.cascade.model import FittedCascade
from holistic.cascade.stack import Stack
from holistic.cascade.task import Data, module_scores
from holistic.features.grid import grid_shape, resize
from holistic.features.guided import guided_maps
from holistic.folds import Role
from holistic.sample import Sample
from holistic.tasks.inputs import TASKS, TaskInputs, task_labels
from holistic.tasks.modules import Scorer


@dataclass(frozen=True)
class StoredModule:
    task: str
    scorer: Scorer
    classes: list[str] | None


@dataclass(frozen=True)
class Modules:
    """A `target`'s first-layer `modules`, the event module's principal `gist_axes`, and any
    `kernel` machine on all their features.
    """

    target: str
    modules: list[StoredModule]
    gist_axes: np.ndarray | None
    kernel: KernelMachine | None = None

    @classmethod
    def of(cls, first: FirstLayer, gist_axes: np.ndarray | None) -> Modules:
        modules = [
            StoredModule(
                task, first.modules[task].scorer, None if names is None else list(map(str, names))
            )
            for task, names in first.classes.items()
        ]
        return cls(first.evidence.target, modules, gist_axes, first.kernel)

    @property
    def classes(self) -> dict[str, np.ndarray | None]:
        return {m.task: None if m.classes is None else np.array(m.classes) for m in self.modules}

    def inputs(self, images: TaskInputs) -> dict[str, np.ndarray]:
        return images.inputs(self.gist_axes, list(self.classes))

    def scores(self, inputs: Mapping[str, np.ndarray], stack: Stack | None) -> np.ndarray:
        """The cascade's scores or, without a stack, those of the target's own module."""
        scorers = {module.task: module.scorer for module in self.modules}
        if stack is None:
            return module_scores(
                scorers[self.target], inputs[self.target], self.classes[self.target]
            )
        return FittedCascade(scorers, self.classes, stack, kernel=self.kernel).scores(inputs)


@dataclass(frozen=True)
class TaskImages:
    images: TaskInputs
    samples: Mapping[str, Sample]
    roles: Mapping[str, Role]


def task_data(
    target: str, training: Mapping[str, TaskImages], datasets: Mapping[str, str]
) -> tuple[dict[str, Data], np.ndarray | None]:
    """Each task's images as the cascade takes them, and the event module's principal axes."""
    axes = training["event"].images.event_axes() if "event" in training else None
    data = {}
    for task, own in training.items():
        features = own.images.inputs(axes, list(training) if task == target else [task])
        data[task] = Data(
            features,
            task_labels(task, list(own.samples.values()), features[task].shape[1:3]),
            np.array([f"{datasets[task]}/{name}" for name in own.samples]),
            np.array([own.roles[name].fold for name in own.samples]),
        )
    return data, axes


def fit_modules(
    target: str, training: Mapping[str, TaskImages], datasets: Mapping[str, str], seed: int
) -> tuple[Modules, StackingSet]:
    """`training` holds each task's images, none of which is scored for the target."""
    data, axes = task_data(target, training, datasets)
    first = fit_first_layer([TASKS[task] for task in training], data, target, seed, kernel=True)
    return Modules.of(first, axes), first.evidence


def depth_map(scores: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.maximum(resize(scores[..., 0], shape), 0)


def saliency_map(scores: np.ndarray, image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From 0 to 1, following the image's edges; salient above a half."""
    (sharp,) = guided_maps(
        image, resize(scores[..., 0], grid_shape(grid_shape(image.shape)))[..., None]
    )
    return resize((0.5 + sharp / 2).clip(0, 1), shape)
