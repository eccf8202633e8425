"""The image-level labels of a training set, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.datasets.ingest import Check


@dataclass(frozen=True)
class ImageLabels:
    """The `scenes` that occur, each image's `scene` among them or -1, and its `present` classes."""

    scenes: list[str]
    scene: np.ndarray
    present: np.ndarray

    @classmethod
    def of(cls, checks: Sequence[Check]) -> ImageLabels:
        # In the order of their first photos, so that renaming a scene changes no result.
        ordered = sorted(checks, key=lambda check: check.id)
        scenes = list(dict.fromkeys(check.scene for check in ordered if check.scene))
        scene = np.array([scenes.index(check.scene) if check.scene else -1 for check in checks])
        return cls(scenes, scene, np.array([check.pixels for check in checks])[:, :-1] > 0)
