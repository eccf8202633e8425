"""Tasks, their data, and their modules as black boxes."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from holistic.seeds import generator

_MODULE_POINTS = 60_000
_CHUNK = 64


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

    def only(self, name: str, rows: np.ndarray) -> "Data":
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
    count = int(np.clip(budget // len(labels), 8, known.shape[1]))
    order = np.argsort(generator(seed, "points").random(known.shape) - known, axis=1)
    return np.take_along_axis(order, np.arange(count) % known.sum(axis=1, keepdims=True), axis=1)


def at_points(maps: np.ndarray, points: np.ndarray) -> np.ndarray:
    flat = maps.reshape(len(maps), -1, *maps.shape[3:])
    return flat[np.arange(len(maps))[:, None], points]


def module_rows(name: str, data: Data, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and labels with one row an image, or a bounded sample of points."""
    features, labels = data.features[name], data.labels
    if labels.ndim > 1:
        points = draw_points(labels, _MODULE_POINTS, seed)
        features, labels = at_points(features, points), at_points(labels, points).ravel()
    return features.reshape(len(labels), -1).astype(np.float32), labels


def fit_module(task: Task, data: Data, seed: int) -> Any:
    module = copy.deepcopy(task.module)
    module.fit(*module_rows(task.name, data, seed))
    return module


def _scores(module: Any, rows: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    if classes is None:
        return np.asarray(module.predict(rows)).reshape(len(rows), 1)
    method = "decision_function" if hasattr(module, "decision_function") else "predict_proba"
    scores = np.asarray(getattr(module, method)(rows)).reshape(len(rows), -1)
    seen = np.asarray(getattr(module, "classes_", classes))
    if len(seen) < len(classes):  # A fold lacked a rare class, which then ranks last.
        scores = np.hstack([-scores, scores]) if scores.shape[1] < len(seen) else scores
        full = np.tile(scores.min(axis=1, keepdims=True) - 1e-3, len(classes))
        full[:, np.searchsorted(classes, seen)] = scores
        scores = full
    return scores[:, 1:] - scores[:, :1] if scores.shape[1] == 2 else scores


def module_scores(module: Any, features: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """A score for each class in the features' last axis; one for two classes or a real label."""
    step = _CHUNK if features.ndim > 2 else _CHUNK**2
    parts = [
        _scores(module, part.reshape(-1, part.shape[-1]).astype(np.float32), classes)
        for part in np.split(features, range(step, len(features), step))
    ]
    return np.vstack(parts, dtype=np.float32).reshape(*features.shape[:-1], -1)


def encode_labels(labels: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """Regression targets, shaped like `module_scores`: the label, or -1 and 1."""
    if classes is None:
        return labels[..., None].astype(np.float32)
    return np.where(labels[..., None] == classes[int(len(classes) == 2) :], 1, -1).astype(
        np.float32
    )


def decode_scores(scores: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    if classes is None:
        return scores[..., 0]
    return classes[
        (scores[..., 0] > 0).astype(int) if len(classes) == 2 else scores.argmax(axis=-1)
    ]
