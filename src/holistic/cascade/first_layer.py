"""The first layer: each task's module, and its held-out outputs on the target's training images.

Feedback runs as one *chain* for each inner fold and one for all images. No module in a fold's chain
has seen that fold's labels.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Source:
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
    sources: list[Source]
    targets: np.ndarray
    bases: np.ndarray
    fold: np.ndarray


@dataclass(frozen=True)
class FirstLayer:
    """The modules as trained on their own data, each one's classes, and their evidence."""

    modules: dict[str, Any]
    classes: dict[str, np.ndarray | None]
    evidence: StackingSet


def _checked(task: Task, data: Data) -> Data:
    """The images that have a label."""
    labels = np.asarray(data.labels)
    if task.name not in data.features:
        raise ValueError(f"the data of {task.name} lacks that task's own features")
    if data.features[task.name].shape[:-1] != labels.shape or labels.ndim not in (1, 3):
        shapes = f"{data.features[task.name].shape} and labels {labels.shape}"
        raise ValueError(f"{task.name} has features {shapes}; see `Task` for the shapes")
    known = (
        np.isfinite(labels).reshape(len(labels), -1).any(axis=1)
        if labels.dtype.kind == "f"
        else None
    )
    if known is None or known.all():
        return replace(data, labels=labels)
    ids, folds = (
        None if part is None else np.asarray(part)[known] for part in (data.ids, data.folds)
    )
    return Data({name: f[known] for name, f in data.features.items()}, labels[known], ids, folds)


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


def _unexplained(scores: np.ndarray, targets: np.ndarray) -> float:
    scores, targets = (part.reshape(-1, part.shape[-1]) for part in (scores, targets))
    scores, targets = scores - scores.mean(axis=0), targets - targets.mean(axis=0)
    explained = (scores * targets).sum() ** 2 / max((scores**2).sum() * (targets**2).sum(), 1e-12)
    return max(float(1 - explained), 0.01)


def _held_out_variance(task: Task, data: Data, classes: np.ndarray | None, seed: int) -> float:
    left_out = _inner_folds(task, data, seed) == 0
    module = fit_module(task, data.only(task.name, ~left_out), seed)
    rows, labels = module_rows(task.name, data.only(task.name, left_out), seed)
    return _unexplained(module_scores(module, rows, classes), encode_labels(labels, classes))


def fit_first_layer(
    tasks: Sequence[Task], data: Mapping[str, Data], target: str, seed: int
) -> FirstLayer:
    by_name = {task.name: task for task in tasks}
    if len(by_name) < len(tasks) or target not in by_name or set(by_name) - set(data):
        raise ValueError("tasks need distinct names and data for each, and one must be the target")
    data = {task.name: _checked(task, data[task.name]) for task in tasks}
    own = data[target]
    classes = {task.name: _classes(task, data[task.name].labels) for task in tasks}
    if missing := set(by_name) - set(own.features):
        raise ValueError(
            f"the data of the target {target} lacks features for {', '.join(sorted(missing))}"
        )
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

    def source(task: Task) -> tuple[Any, Source]:
        name, theirs = task.name, data[task.name]
        module, shared = fit_module(task, theirs, seed), np.full(len(theirs.labels), ALL)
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
        return module, Source(name, outputs, sites.features(own.features[name]), variance)

    modules, sources = zip(*thread_map(source, tasks), strict=True)
    evidence = StackingSet(target, list(sources), targets, sites.bases, fold)
    return FirstLayer(dict(zip(by_name, modules, strict=True)), classes, evidence)
