"""A user's arrays, tables and lists as arrays, or a ValueError that says what is wrong."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from holistic.cascade.task import Data, Task

_LEAST_FOLDS = 3
"""Modules are fitted without each pair of inner folds, which must leave one to learn from."""


class Layout(NamedTuple):
    """How a task's features were given: their axes, dimensions and any DataFrame's `columns`."""

    axes: int
    dimensions: int
    columns: list[Any] | None

    @classmethod
    def of(cls, given: Any) -> Layout:
        """Of features in any container."""
        shape = np.shape(given)
        return cls(
            len(shape), shape[-1], list(given.columns) if hasattr(given, "columns") else None
        )

    def require(self, name: str, given: Any) -> None:
        """Refuse features that the task's module would misread."""
        other = Layout.of(given)
        if (other.axes, other.dimensions) != (self.axes, self.dimensions):
            raise ValueError(
                f"the features of {name} have shape {np.shape(given)}, but its module learns "
                f"from {self.axes} axes, of which the last has {self.dimensions} dimensions"
            )
        if self.columns and other.columns and other.columns != self.columns:
            raise ValueError(f"the features of {name} must have the columns {self.columns}")


def _numbers(given: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(given)
        return array if array.dtype.kind in "fiub" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} are not an array of numbers ({error})") from None


def feature_arrays(features: Mapping[str, Any], names: Sequence[str]) -> dict[str, np.ndarray]:
    """The features of some tasks, for the same images."""
    if not isinstance(features, Mapping):
        raise ValueError("features must be a mapping from each task's name to its features")
    if missing := [name for name in names if name not in features]:
        raise ValueError(f"there are no features for {', '.join(missing)}")
    arrays = {name: _numbers(features[name], f"the features of {name}") for name in names}
    for name, array in arrays.items():
        if array.ndim not in (2, 4) or not array.size:
            raise ValueError(
                f"the features of {name} have shape {array.shape}, not (images, dimensions) "
                "or (images, rows, columns, dimensions)"
            )
    counts = {name: len(array) for name, array in arrays.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(f"the tasks' features cover different numbers of images: {counts}")
    return arrays


def require_finite(features: Mapping[str, np.ndarray], images: np.ndarray | bool = True) -> None:
    """Refuse NaN and infinity in the features of a mask of images."""
    for name, array in features.items():
        axes = tuple(range(1, array.ndim))
        finite = np.isfinite(array.min(axis=axes)) & np.isfinite(array.max(axis=axes))
        if len(bad := np.flatnonzero(~finite & images)):
            raise ValueError(f"the features of {name} are not finite in image {bad[0]}")


def _labels(task: Task, given: Any) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and which of them are known."""
    labels = np.asarray(given)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if task.real:
        # In double precision, so that a large offset does not round the differences away.
        labels = _numbers(labels, f"the labels of the real task {task.name}").astype(float)
    if labels.dtype.kind == "O":
        from pandas import notna  # Slow to import, and plain arrays do not need it.

        return labels, notna(labels)
    if labels.dtype.kind != "f":
        return labels, np.ones(labels.shape, bool)
    known = np.isfinite(labels)
    if not task.real and (labels[known] % 1).any():
        raise ValueError(f"the labels of {task.name} are not classes; give its Task real=True")
    return labels, known


def _by_image(given: Any, what: str, count: int) -> np.ndarray | None:
    if given is not None and np.shape(given) != (count,):
        raise ValueError(f"{what} have shape {np.shape(given)}, but there are {count} images")
    return None if given is None else np.asarray(given)


def _checked(task: Task, data: Data, names: Sequence[str]) -> Data:
    features = feature_arrays(data.features, names)
    labels, known = _labels(task, data.labels)
    if labels.shape != features[task.name].shape[:-1]:
        shapes = f"features {features[task.name].shape} and labels {labels.shape}"
        raise ValueError(f"there are {shapes}; see `Task` for the shapes")
    if labels.ndim > 1:
        labels = _numbers(labels, "the labels of a per-point task")
    labelled = np.asarray(known.reshape(len(known), -1).any(axis=1))
    require_finite(features, labelled)
    if labelled.sum() < _LEAST_FOLDS:
        raise ValueError(f"there must be at least {_LEAST_FOLDS} labelled images")
    ids = _by_image(data.ids, "ids", len(labels))
    folds = _by_image(data.folds, "folds", len(labels))
    data = Data(features, labels, ids, folds).subset(labelled)
    if labels.dtype.kind == "O":
        data = Data(data.features, np.array(data.labels.tolist()), data.ids, data.folds)
    return data


def checked_data(tasks: Sequence[Task], data: Mapping[str, Data], target: str) -> dict[str, Data]:
    """Each task's labelled images as arrays, with the features that training reads."""
    names = [task.name for task in tasks]
    if len(set(names)) < len(names) or target not in names:
        raise ValueError(f"tasks need distinct names, one of them '{target}', but have {names}")
    checked = {}
    for task in tasks:
        if task.name not in data or not isinstance(data[task.name], Data):
            raise ValueError(f"there is no Data for {task.name}")
        needed = names if task.name == target else [task.name]
        try:
            checked[task.name] = _checked(task, data[task.name], needed)
        except ValueError as error:
            raise ValueError(f"in the data of {task.name}, {error}") from None
    for name in names:
        Layout.of(data[name].features[name]).require(name, data[target].features[name])
    folds = checked[target].folds
    if folds is not None and len(np.unique(folds)) < _LEAST_FOLDS:
        raise ValueError(f"the data of {target} needs at least {_LEAST_FOLDS} distinct folds")
    return checked
