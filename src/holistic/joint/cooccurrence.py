"""Which classes appear together, and in which scenes (sections 3.3 and 3.4 of Yao et al.)."""

from dataclasses import dataclass

import numpy as np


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


@dataclass(frozen=True)
class SceneTable:
    """`frequency` (scenes, classes): how often each class appears in each of the named `scenes`."""

    scenes: list[str]
    frequency: np.ndarray


def chow_liu(present: np.ndarray, variables: np.ndarray) -> PresenceTree:
    """The spanning tree of most mutual information over some columns of (images, classes)."""
    states = np.stack([~present, present], axis=2).astype(float)
    joint = (np.einsum("nia,njb->ijab", states, states, optimize=True) + 0.5) / (len(states) + 2)
    single = (states.sum(axis=0) + 1) / (len(states) + 2)
    affinity = np.log(joint / (single[:, None, :, None] * single[None, :, None, :]))
    information = (joint * affinity).sum(axis=(2, 3))
    inside, outside, edges = list(variables[:1]), list(variables[1:]), []
    while outside:  # Prim's algorithm.
        first, second = divmod(information[np.ix_(inside, outside)].argmax(), len(outside))
        edges.append((inside[first], outside[second]))
        inside.append(outside.pop(second))
    ends = np.array(edges, np.int64).reshape(-1, 2)
    chosen = ends[:, 0], ends[:, 1]
    log_odds = np.log(single[:, 1] / single[:, 0])
    return PresenceTree(ends, affinity[chosen], information[chosen], log_odds)


def scene_table(present: np.ndarray, scene: np.ndarray, scenes: list[str]) -> SceneTable:
    members = (scene == np.arange(len(scenes))[:, None]).astype(float)
    return SceneTable(scenes, members @ present / np.maximum(members.sum(axis=1, keepdims=True), 1))
