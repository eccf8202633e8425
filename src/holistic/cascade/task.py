"""Tasks, their data, and their modules as black boxes."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from holistic.learners.linear import as_floats
from holistic.seeds import generator

_MODULE_POINTS = 60_000
"""The most points that a per-point module learns from."""
_LEAST_POINTS_AN_IMAGE = 8
_MAPS_AT_ONCE = 64
_ROWS_AT_ONCE = 4096
_UNSEEN_MARGIN = 1e-3
"""How far a class that a module never saw scores below the others."""


@dataclass(frozen=True)
class Task:
    """A scikit-learn-style module: `fit`, and `decision_function`, `predict_proba` or `predict`.

    Labels are classes, or numbers if the task is `real`. A per-image task has features (images,
    dimensions) and labels (images,). A per-point task has (images, rows, columns, dimensions) and
    (images, rows, columns), with NaN where a label is unknown; its module sees one row a point.
    """

    name: str
    module: Any
    real: bool = False


@dataclass(frozen=True)
class Data:
    """One task's data set: its `labels`, and `features` by task name.

    The target's data needs every task's features; the others' only their own. Give `ids` if data
    sets can share images, and `folds` to keep related images in one inner fold.
    """

    features: Mapping[str, np.ndarray]
    labels: np.ndarray
    ids: np.ndarray | None = None
    folds: np.ndarray | None = None

    def subset(self, kept: np.ndarray) -> Data:
        """The images of a boolean mask."""
        if kept.all():
            return self
        return Data(
            {name: features[kept] for name, features in self.features.items()},
            self.labels[kept],
            None if self.ids is None else np.asarray(self.ids)[kept],
            None if self.folds is None else np.asarray(self.folds)[kept],
        )

    def only(self, name: str, rows: np.ndarray) -> Data:
        """Some images, with one task's features."""
        ids = None if self.ids is None else np.asarray(self.ids)[rows]
        return replace(
            self,
            features={name: self.features[name][rows]},
            labels=self.labels[rows],
            ids=ids,
            folds=None,
        )


def draw_points(labels: np.ndarray, budget: int, seed: int) -> np.ndarray:
    """The same number of labelled points from each image, as (images, points) flat positions."""
    known = np.isfinite(labels.reshape(len(labels), -1).astype(float))
    count = int(np.clip(budget // len(labels), _LEAST_POINTS_AN_IMAGE, known.shape[1]))
    order = np.argsort(generator(seed, "points").random(known.shape) - known, axis=1)
    return np.take_along_axis(order, np.arange(count) % known.sum(axis=1, keepdims=True), axis=1)


def at_points(maps: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Maps (images, rows, columns, ...) at flat positions (images, points)."""
    flat = maps.reshape(len(maps), -1, *maps.shape[3:])
    return flat[np.arange(len(maps))[:, None], points]


def module_rows(task: Task, data: Data, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and labels with one row an image, or a bounded sample of points."""
    features = data.features[task.name]
    labels = data.labels
    if labels.ndim > 1:
        points = draw_points(labels, _MODULE_POINTS, seed)
        features = at_points(features, points)
        labels = at_points(labels, points).ravel()
    # scikit-learn casts real labels to the type of the rows, so that must hold them.
    kind = np.result_type(features.dtype, np.float32, labels.dtype if task.real else np.float32)
    return features.reshape(len(labels), -1).astype(kind), labels


def fit_module(task: Task, data: Data, seed: int) -> Any:
    """A copy of the task's module, fitted on its `module_rows`."""
    module = copy.deepcopy(task.module)
    module.fit(*module_rows(task, data, seed))
    return module


def _scores(module: Any, rows: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    if classes is None:
        return np.asarray(module.predict(rows)).reshape(len(rows), 1)
    method = "decision_function" if hasattr(module, "decision_function") else "predict_proba"
    scores = np.asarray(getattr(module, method)(rows)).reshape(len(rows), -1)
    seen = np.asarray(getattr(module, "classes_", classes))
    if len(seen) < len(classes):  # A fold lacked a rare class, which then ranks last.
        scores = np.hstack([-scores, scores]) if scores.shape[1] < len(seen) else scores
        full = np.tile(scores.min(axis=1, keepdims=True) - _UNSEEN_MARGIN, len(classes))
        full[:, np.searchsorted(classes, seen)] = scores
        scores = full
    return scores[:, 1:] - scores[:, :1] if scores.shape[1] == 2 else scores


def module_scores(module: Any, features: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """A score for each class in the features' last axis; one for two classes or a real label."""
    step = _MAPS_AT_ONCE if features.ndim > 2 else _ROWS_AT_ONCE
    kind = np.result_type(features.dtype, np.float32)
    parts = [
        _scores(module, part.reshape(-1, part.shape[-1]).astype(kind), classes)
        for part in np.split(features, range(step, len(features), step))
    ]
    scores = as_floats(np.vstack(parts)) if classes is None else np.vstack(parts, dtype=np.float32)
    return scores.reshape(*features.shape[:-1], -1)


def encode_labels(labels: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """Regression targets, shaped like `module_scores`: the label, or -1 and 1."""
    if classes is None:
        return as_floats(labels[..., None])
    scored = classes[1:] if len(classes) == 2 else classes
    return np.where(labels[..., None] == scored, 1, -1).astype(np.float32)


def decode_scores(scores: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """The labels that `module_scores` stand for. `classes` is None for a real task."""
    if classes is None:
        return scores[..., 0]
    if len(classes) == 2:
        return classes[(scores[..., 0] > 0).astype(int)]
    return classes[scores.argmax(axis=-1)]
