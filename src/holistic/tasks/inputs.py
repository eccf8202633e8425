"""Stored features and labels as the arrays that the cascade takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.cascade.task import Task
from holistic.features.grid import resize
from holistic.sample import Sample
from holistic.tasks.depth import depth_labels
from holistic.tasks.event import ObjectCounts
from holistic.tasks.features import TaskFeatures, deep_inputs
from holistic.tasks.modules import Module

TASKS = {
    "event": Task("event", Module("logistic")),
    "depth": Task("depth", Module("linear"), real=True),
    "scene": Task("scene", Module("svm")),
    "saliency": Task("saliency", Module("logistic")),
}


@dataclass(frozen=True)
class Described:
    """Some images' features, and their object counts if the cascade has detectors."""

    features: Mapping[str, TaskFeatures]
    counts: Mapping[str, ObjectCounts]

    @property
    def deep(self) -> bool:
        return any(features.patches for features in self.features.values())

    def stacked(self, field: str) -> np.ndarray:
        return np.array([getattr(features, field) for features in self.features.values()])

    def inputs(self, gist_axes: np.ndarray | None, tasks: Sequence[str]) -> dict[str, np.ndarray]:
        """`gist_axes` are the event module's principal axes."""
        if self.deep:
            return deep_inputs(
                [features.patches for features in self.features.values() if features.patches]
            )
        inputs = {
            task: self.stacked({"scene": "gist"}.get(task, task))
            for task in tasks
            if task != "event"
        }
        if "event" in tasks:
            counts = (
                [np.array([self.counts[name].counts for name in self.features])]
                if self.counts
                else []
            )
            inputs["event"] = np.hstack(
                [self.stacked("gist") @ gist_axes, self.stacked("colour"), *counts]
            )
        return inputs


def task_labels(task: str, samples: Sequence[Sample], grid: tuple[int, ...]) -> np.ndarray:
    if task == "depth":
        return np.array([depth_labels(np.asarray(sample.depth), grid) for sample in samples])
    if task == "saliency":
        return np.array([resize(sample.saliency, grid) > 0.5 for sample in samples])
    return np.array([getattr(sample, task) for sample in samples])
