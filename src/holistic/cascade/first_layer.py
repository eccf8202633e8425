"""The first layer: each task's module, and its held-out outputs on the target's training images.

Feedback runs as one *chain* for each inner fold and one for all images. No module in a fold's chain
has seen that fold's labels.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.cascade.task import (
    Data,
    Task,
    at_points,
    draw_points,
    encode_labels,
    fit_module,
    module_rows,
    module_scores,
)
from holistic.cascade.views import Sites
from holistic.folds import ALL, FOLDS, INNER_FOLDS
from holistic.parallel import thread_map
from holistic.seeds import generator

_TARGET_POINTS = 24_000
"""The most points that the second layer of a per-point target learns from."""
_LEAST_UNEXPLAINED = 0.01
"""Even a perfect module's latents may move a little."""


@dataclass(frozen=True)
class TaskOutputs:
    """One task as the target sees it: `outputs` for each chain, and `features`.

    `variance` is the share of its outputs' variance that its own held-out labels do not explain.
    """

    name: str
    outputs: np.ndarray
    features: np.ndarray
    variance: float


@dataclass(frozen=True)
class StackingSet:
    """What the second layer of a `target` learns from: each task as one of the `sources`.

    For each training image: its encoded labels in `targets`, position `bases`, and inner `fold`.
    """

    target: str
    sources: list[TaskOutputs]
    targets: np.ndarray
    bases: np.ndarray
    fold: np.ndarray


@dataclass(frozen=True)
class FirstLayer:
    """The modules as trained on their own data, each one's classes, and their evidence."""

    modules: dict[str, Any]
    classes: dict[str, np.ndarray | None]
    evidence: StackingSet


def _labelled(data: Data) -> Data:
    """The images that have a label."""
    if data.labels.dtype.kind != "f":
        return data
    return data.subset(np.isfinite(data.labels).reshape(len(data.labels), -1).any(axis=1))


def _classes(task: Task, labels: np.ndarray) -> np.ndarray | None:
    if task.real:
        return None
    classes = np.unique(labels[np.isfinite(labels)] if labels.dtype.kind == "f" else labels)
    if len(classes) < 2:
        raise ValueError(f"the training labels of {task.name} have only one class")
    return classes


def _inner_folds(task: Task, data: Data, seed: int) -> np.ndarray:
    if data.folds is not None:
        return np.unique(data.folds, return_inverse=True)[1] % INNER_FOLDS
    order = generator(seed, "folds", task.name).permutation(len(data.labels))
    if data.labels.ndim == 1 and not task.real:
        order = order[np.argsort(data.labels[order], kind="stable")]
    return np.argsort(order) % INNER_FOLDS


def _centred(values: np.ndarray) -> np.ndarray:
    rows = values.reshape(-1, values.shape[-1]).astype(float)
    return rows - rows.mean(axis=0)


def _unexplained(scores: np.ndarray, targets: np.ndarray) -> float:
    """One less the squared correlation."""
    scores = _centred(scores)
    targets = _centred(targets)
    lengths = np.linalg.norm(scores) * np.linalg.norm(targets)
    correlation = (scores * targets).sum() / lengths if lengths else 0.0
    return max(float(1 - correlation**2), _LEAST_UNEXPLAINED)


def _held_out_variance(task: Task, data: Data, classes: np.ndarray | None, seed: int) -> float:
    left_out = _inner_folds(task, data, seed) == 0
    module = fit_module(task, data.only(task.name, ~left_out), seed)
    rows, labels = module_rows(task, data.only(task.name, left_out), seed)
    return _unexplained(module_scores(module, rows, classes), encode_labels(labels, classes))


def fit_first_layer(
    tasks: Sequence[Task], data: Mapping[str, Data], target: str, seed: int
) -> FirstLayer:
    """Fit each task's module on its own `data`, and apply it to the images of the `target`.

    A module that shares images with the target is refitted without each pair of inner folds.
    """
    by_name = {task.name: task for task in tasks}
    data = {task.name: _labelled(data[task.name]) for task in tasks}
    own = data[target]
    classes = {task.name: _classes(task, data[task.name].labels) for task in tasks}
    fold = _inner_folds(by_name[target], own, seed)
    labels = own.labels
    sites = Sites.everywhere(own.labels[..., None])
    if sites.grid:
        sites = Sites(sites.grid, draw_points(labels, _TARGET_POINTS, seed))
    targets = encode_labels(
        at_points(labels, sites.points) if sites.grid else labels[:, None], classes[target]
    )

    def view(name: str, module: Any, rows: np.ndarray | slice) -> np.ndarray:
        scores = module_scores(module, own.features[name][rows], classes[name])
        return Sites(sites.grid, sites.points[rows]).outputs(scores)

    def source(task: Task) -> tuple[Any, TaskOutputs]:
        name = task.name
        theirs = data[name]
        module = fit_module(task, theirs, seed)
        shared = np.full(len(theirs.labels), ALL)  # The target's fold of each of their images.
        if name == target:
            shared = fold
        elif theirs.ids is not None and own.ids is not None:
            fold_of = dict(zip(own.ids, fold, strict=True))
            shared = np.array([fold_of.get(image, ALL) for image in theirs.ids])
        outputs = view(name, module, slice(None))[None]
        if (shared != ALL).any():
            outputs = np.repeat(outputs, len(FOLDS), axis=0)
            # A chain's outputs on another fold come from a module that saw neither.
            for pair in itertools.combinations_with_replacement(np.unique(fold), 2):
                unseen = fit_module(task, theirs.only(name, ~np.isin(shared, pair)), seed)
                for chain, other in {pair, pair[::-1]}:
                    outputs[chain, fold == other] = view(name, unseen, fold == other)
            outputs[ALL] = outputs[fold, np.arange(len(fold))]
        if name == target:
            variance = _unexplained(outputs[ALL], targets)
        else:
            variance = _held_out_variance(task, theirs, classes[name], seed)
        return module, TaskOutputs(name, outputs, sites.features(own.features[name]), variance)

    modules, sources = zip(*thread_map(source, tasks), strict=True)
    evidence = StackingSet(target, list(sources), targets, sites.bases, fold)
    return FirstLayer(dict(zip(by_name, modules, strict=True)), classes, evidence)
