"""The first layer: each task's module, and its held-out outputs on the target's training images.

Feedback runs as one *chain* for each inner fold and one for all images. No module in a fold's chain
has seen that fold's labels.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.cascade.kernel_machine import KernelFit, KernelMachine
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
    `kernel` holds any kernel machine's outputs for each chain.
    """

    target: str
    sources: list[TaskOutputs]
    targets: np.ndarray
    bases: np.ndarray
    fold: np.ndarray
    kernel: np.ndarray | None = None


@dataclass(frozen=True)
class FirstLayer:
    """The modules as trained on their own data, each one's classes, any `kernel` machine, and
    their evidence at the target's `sites`.
    """

    modules: dict[str, Any]
    classes: dict[str, np.ndarray | None]
    kernel: KernelMachine | None
    evidence: StackingSet
    sites: Sites


Helpers = dict[str, tuple[Any, float]]
"""Helpers' modules and variances by task, which do not depend on the target's training set."""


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


def _by_chain(
    fold: np.ndarray, without: Callable[[Sequence[int]], Callable[[np.ndarray], np.ndarray]]
) -> np.ndarray:
    """Outputs (chains, images, ...). Those of one chain on another fold come from a model that saw
    neither. `without` some folds gives that model, as a function of a mask of images.
    """
    outputs = None
    for pair in itertools.combinations_with_replacement(np.unique(fold).tolist(), 2):
        model = without(pair)
        for chain, other in {pair, pair[::-1]}:
            part = model(fold == other)
            if outputs is None:
                outputs = np.zeros((len(FOLDS), len(fold), *part.shape[1:]), part.dtype)
            outputs[chain, fold == other] = part
    assert outputs is not None
    # The last chain, and that of any fold without images, has each image's held-out output.
    outputs[~np.isin(FOLDS, fold)] = outputs[fold, np.arange(len(fold))]
    return outputs


def _target_sites(task: Task, data: Data, seed: int) -> tuple[Sites, np.ndarray, np.ndarray]:
    """The sites that a target is learned at, its encoded labels there, and each image's fold."""
    sites = Sites.everywhere(data.labels[..., None])
    labels = data.labels[:, None]
    if sites.grid:
        sites = Sites(sites.grid, draw_points(data.labels, _TARGET_POINTS, seed))
        labels = at_points(data.labels, sites.points)
    return sites, encode_labels(labels, _classes(task, data.labels)), _inner_folds(task, data, seed)


def fit_kernel_alone(task: Task, data: Data, seed: int) -> KernelMachine:
    """A kernel machine on all the features of a target's `data`, with no module."""
    data = _labelled(data)
    sites = _target_sites(task, data, seed)
    return KernelFit(task.name, data.features, {}, *sites, seed).machine()


def fit_first_layer(
    tasks: Sequence[Task],
    data: Mapping[str, Data],
    target: str,
    seed: int,
    *,
    held_out: bool = True,
    kernel: bool = False,
    pooling: bool = True,
    helpers: Helpers | None = None,
) -> FirstLayer:
    """Fit each task's module on its own `data`, and apply it to the images of the `target`.

    Args:
        held_out: refit a module that shares images with the target without each pair of inner
            folds. Otherwise its outputs are those on its own training images.
        kernel: add a kernel machine on every task's features. Its outputs are always held out.
        pooling: that machine also reads features pooled by each helper's map.
        helpers: those fitted by earlier calls on the same helpers' data. New ones are added.
    """
    by_name = {task.name: task for task in tasks}
    data = {task.name: _labelled(data[task.name]) for task in tasks}
    own = data[target]
    classes = {task.name: _classes(task, data[task.name].labels) for task in tasks}
    sites, targets, fold = _target_sites(by_name[target], own, seed)
    fitted = {} if helpers is None else helpers
    maps = {}

    def source(task: Task) -> tuple[Any, TaskOutputs]:
        name = task.name
        theirs = data[name]
        features = own.features[name]
        if name != target and name not in fitted:
            variance = _held_out_variance(task, theirs, classes[name], seed)
            fitted[name] = fit_module(task, theirs, seed), variance
        module = fit_module(task, theirs, seed) if name == target else fitted[name][0]
        shared = np.full(len(theirs.labels), ALL)  # The target's fold of each of their images.
        if name == target:
            shared = fold
        elif theirs.ids is not None and own.ids is not None:
            fold_of = dict(zip(own.ids, fold, strict=True))
            shared = np.array([fold_of.get(image, ALL) for image in theirs.ids])

        def without(folds: Sequence[int]) -> Callable[[np.ndarray], np.ndarray]:
            unseen = fit_module(task, theirs.only(name, ~np.isin(shared, folds)), seed)
            return lambda rows: Sites(sites.grid, sites.points[rows]).outputs(
                module_scores(unseen, features[rows], classes[name])
            )

        scores = module_scores(module, features, classes[name])
        if pooling and name != target and scores.shape[3:] == (1,):
            maps[name] = scores
        is_refitted = held_out and (shared != ALL).any()
        outputs = _by_chain(fold, without) if is_refitted else sites.outputs(scores)[None]
        variance = _unexplained(outputs[ALL], targets) if name == target else fitted[name][1]
        return module, TaskOutputs(name, outputs, sites.features(features), variance)

    modules, sources = zip(*thread_map(source, tasks), strict=True)
    machine = scores = None
    if kernel:
        features = {name: own.features[name] for name in by_name}
        fit = KernelFit(target, features, dict(sorted(maps.items())), sites, targets, fold, seed)
        machine = fit.machine()
        scores = _by_chain(fold, lambda folds: fit.scores(folds).__getitem__)
    evidence = StackingSet(target, list(sources), targets, sites.bases, fold, scores)
    return FirstLayer(dict(zip(by_name, modules, strict=True)), classes, machine, evidence, sites)
