"""The joint model's weights by name, with where each starts, its prior and its bounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from holistic.errors import InputError


class _Weight(NamedTuple):
    """Where learning starts and what it pulls towards, the lower bound, and how many there are."""

    start: float = 0.0
    lowest: float = -np.inf
    per_class: bool = False


_WEIGHTS = {
    "segment": _Weight(0.5, 0),
    "segment_class": _Weight(per_class=True),
    "supersegment": _Weight(0.1, 0),
    "supersegment_class": _Weight(per_class=True),
    "agreement": _Weight(1, 0),
    "agreement_by_area": _Weight(0.5, 0),
    "presence": _Weight(),
    "presence_class": _Weight(per_class=True),
    "presence_score": _Weight(1, 0),
    "presence_support": _Weight(),
    "presence_prior": _Weight(0.5),
    "presence_tree": _Weight(0.5, 0),
    "presence_link": _Weight(3, 0),
    "presence_segment_link": _Weight(1, 0),
    "scene_score": _Weight(2, 0),
    "scene_sigmoid": _Weight(),
    "scene_class": _Weight(1, 0),
    "scene_never": _Weight(1, 0),
    "box": _Weight(),
    "box_class": _Weight(per_class=True),
    "box_score": _Weight(),
    "box_score_class": _Weight(per_class=True),
    "box_context": _Weight(),
    "box_supported": _Weight(0.5),
    "box_link": _Weight(1, 0),
    "box_exclusion": _Weight(2, 0),
    "shape": _Weight(0.05, 0),
    "shape_class": _Weight(per_class=True),
    "shape_cover": _Weight(1, 0),
    "shape_spill": _Weight(0.5, 0),
}


class Weights:
    """Positions in the weight vector. A per-class weight is an offset from the shared one."""

    def __init__(self, classes: int) -> None:
        sizes = [classes if weight.per_class else 1 for weight in _WEIGHTS.values()]
        self._first = dict(zip(_WEIGHTS, np.cumsum([0, *sizes[:-1]]).tolist(), strict=True))
        self.start, self.lowest, self.per_class = np.repeat(
            list(_WEIGHTS.values()), sizes, axis=0
        ).T
        self.names = np.repeat(list(_WEIGHTS), sizes).tolist()

    def __getitem__(self, name: str) -> int:
        return self._first[name]

    def arrange(self, names: Sequence[str], values: np.ndarray) -> np.ndarray:
        """Saved `values` as a weight vector, each found by its name.

        A weight that was added since they were saved is 0, so its potential has no effect.
        """
        if unknown := set(names) - set(self._first):
            raise InputError(f"the model has unknown weights: {', '.join(sorted(unknown))}")
        vector = np.zeros(len(self.names))
        saved = np.array(names)
        for name in set(names):
            vector[np.array(self.names) == name] = values[saved == name]
        return vector
