"""Stored features and labels as the arrays that the cascade takes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.cascade.task import Task
from holistic.features.grid import resize
from holistic.sample import Sample
from holistic.tasks.depth import depth_labels
from holistic.tasks.event import ObjectCounts, principal_gist_axes
from holistic.tasks.features import TaskFeatures
from holistic.tasks.modules import Module
from holistic.tasks.saliency import ACHANTA
from holistic.tasks.superpixels import positions

TASKS = {
    "event": Task("event", Module("logistic")),
    "depth": Task("depth", Module("linear"), real=True),
    "scene": Task("scene", Module("svm")),
    "saliency": Task("saliency", Module("logistic")),
}


@dataclass(frozen=True)
class TaskInputs(ABC):
    """Some images' features, and their object counts if the cascade has detectors."""

    features: Mapping[str, TaskFeatures]
    counts: Mapping[str, ObjectCounts]

    @abstractmethod
    def inputs(self, gist_axes: np.ndarray | None, tasks: Sequence[str]) -> dict[str, np.ndarray]:
        """Each task's features, shaped as `holistic.cascade.Task` says."""

    @staticmethod
    def fields(task: str) -> list[str] | None:
        """The fields of `TaskFeatures` that one task's module reads, or None for all."""
        return None

    def event_axes(self) -> np.ndarray | None:
        """The principal axes that the event module projects on, if it does."""
        return None

    def achanta(self) -> np.ndarray | None:
        """The three saliency features of Achanta et al., if they are among these."""
        return None


class HandCraftedInputs(TaskInputs):
    @staticmethod
    def fields(task: str) -> list[str]:
        return {"event": ["gist", "colour"], "scene": ["gist"]}.get(task, [task])

    def _stacked(self, field: str) -> np.ndarray:
        return np.array([getattr(features, field) for features in self.features.values()])

    def inputs(self, gist_axes: np.ndarray | None, tasks: Sequence[str]) -> dict[str, np.ndarray]:
        inputs = {task: self._stacked(*self.fields(task)) for task in tasks if task != "event"}
        if "event" in tasks:
            columns = [self._stacked("gist") @ gist_axes, self._stacked("colour")]
            if self.counts:
                columns.append(np.array([self.counts[name].counts for name in self.features]))
            inputs["event"] = np.hstack(columns)
        return inputs

    def event_axes(self) -> np.ndarray:
        return principal_gist_axes(self._stacked("gist"))

    def achanta(self) -> np.ndarray:
        return self._stacked("saliency")[..., :ACHANTA]


class PatchInputs(TaskInputs):
    def inputs(self, gist_axes: np.ndarray | None, tasks: Sequence[str]) -> dict[str, np.ndarray]:
        patches = [features.patches for features in self.features.values() if features.patches]
        vectors = np.array([image.vector for image in patches])
        inputs = {"event": vectors, "scene": vectors}
        if {"depth", "saliency"} & set(tasks):
            rows, columns, depth = patches[0].levels.shape
            place = positions((rows, columns))
            maps = np.empty((len(patches), rows, columns, depth + place.shape[2]), np.float16)
            maps[..., depth:] = place
            for target, image in zip(maps, patches, strict=True):
                target[..., :depth] = image.grid
            inputs |= {"depth": maps, "saliency": maps}
        return inputs


def task_labels(task: str, samples: Sequence[Sample], grid: tuple[int, ...]) -> np.ndarray:
    if task == "depth":
        return np.array([depth_labels(np.asarray(sample.depth), grid) for sample in samples])
    if task == "saliency":
        return np.array([resize(sample.saliency, grid) > 0.5 for sample in samples])
    return np.array([getattr(sample, task) for sample in samples])
