"""Which images train a model, and the inner folds that give them held-out outputs.

A stage fits a list of models: one without each inner fold, then one on everything. So
`models[fold]` has not seen an image of that fold, and `models[ALL]` serves all other images.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.parallel import tracked_map

INNER_FOLDS = 4
ALL = -1
FOLDS = (*range(INNER_FOLDS), ALL)


@dataclass(frozen=True)
class Role:
    """What one split does with an image.

    `part` is train, test, unlabelled, or boxes (trains detectors only).
    `fold` is its inner fold, or -1.
    """

    part: str
    fold: int = ALL


def members(roles: Mapping[str, Role], *parts: str, without: int = ALL) -> list[str]:
    """The ids in those parts, less one inner fold."""
    return [
        name
        for name, role in roles.items()
        if role.part in parts and (without == ALL or role.fold != without)
    ]


def training_folds(roles: Mapping[str, Role]) -> np.ndarray:
    """The inner fold of each training image."""
    return np.array([role.fold for role in roles.values() if role.part == "train"])


def chosen[Model](items: Sequence[Model], kept: np.ndarray) -> list[Model]:
    return [item for item, keep in zip(items, kept, strict=True) if keep]


def cross_fit[Model](fit: Callable[[np.ndarray], Model], fold: np.ndarray) -> list[Model]:
    """`fit` on a boolean mask of rows, without each fold and then with all."""
    return tracked_map(lambda left_out: fit(fold != left_out), FOLDS)
