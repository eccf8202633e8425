"""Which classes appear together, and in which scenes (sections 3.3 and 3.4 of Yao et al.)."""

from dataclasses import dataclass

import numpy as np

from holistic.learners.linear import sigmoid

_PSEUDO_IMAGES = 2
"""Counts are smoothed as if by so many more images, spread evenly over the states."""


@dataclass(frozen=True)
class PresenceTree:
    """A Chow-Liu tree over classes: its `edges`, with `affinity[edge, first, second]` on them.

    `affinity` is pointwise mutual information, and `information` its mean on each edge. `log_odds`
    is that of each class's presence.
    """

    edges: np.ndarray
    affinity: np.ndarray
    information: np.ndarray
    log_odds: np.ndarray

    @property
    def frequency(self) -> np.ndarray:
        """The share of images with each pair of states: (edges, first, second)."""
        single = sigmoid(self.log_odds[:, None] * [-1, 1])
        first, second = (single[end] for end in self.edges.T)
        return np.exp(self.affinity) * first[:, :, None] * second[:, None, :]


@dataclass(frozen=True)
class SceneTable:
    """`frequency` (scenes, classes): how often each class appears in each of the named `scenes`."""

    scenes: list[str]
    frequency: np.ndarray


def chow_liu(present: np.ndarray, variables: np.ndarray) -> PresenceTree:
    """The spanning tree of most mutual information (Chow and Liu) over the classes `variables`.

    `present` is a mask (images, classes).
    """
    states = np.stack([~present, present], axis=2).astype(float)
    images = len(states) + _PSEUDO_IMAGES
    joint = (
        np.einsum("nia,njb->ijab", states, states, optimize=True) + _PSEUDO_IMAGES / 4
    ) / images
    single = (states.sum(axis=0) + _PSEUDO_IMAGES / 2) / images
    affinity = np.log(joint / (single[:, None, :, None] * single[None, :, None, :]))
    information = (joint * affinity).sum(axis=(2, 3))
    inside = list(variables[:1])
    outside = list(variables[1:])
    edges = []
    while outside:  # Prim's algorithm.
        first, second = divmod(information[np.ix_(inside, outside)].argmax(), len(outside))
        edges.append((inside[first], outside[second]))
        inside.append(outside.pop(second))
    ends = np.array(edges, np.int64).reshape(-1, 2)
    chosen = ends[:, 0], ends[:, 1]
    log_odds = np.log(single[:, 1] / single[:, 0])
    return PresenceTree(ends, affinity[chosen], information[chosen], log_odds)


def scene_table(present: np.ndarray, scene: np.ndarray, scenes: list[str]) -> SceneTable:
    """Counted from `present` (images, classes) and each image's `scene`, an index or -1."""
    members = (scene == np.arange(len(scenes))[:, None]).astype(float)
    return SceneTable(scenes, members @ present / np.maximum(members.sum(axis=1, keepdims=True), 1))
