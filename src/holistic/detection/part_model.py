"""Mixtures of deformable part models for all classes, and detection with them."""

from dataclasses import dataclass

import numpy as np

from holistic.boxes import area
from holistic.detection.box_cues import BoxCues
from holistic.detection.detections import Detections, suppress
from holistic.detection.parts import score_placements
from holistic.detection.roots import corners_of, root_responses, shortlist
from holistic.features.hog import MIRRORED, Pyramid, hog_pyramid

SHORTLIST = 24
"""How many peaks of each component's proposal filter are scored with parts."""
_MOST_A_CLASS = 10
_COVERED = 0.7
"""A box is suppressed if a better one covers this share of it, as with a part of an object."""


@dataclass(frozen=True)
class Component:
    """One aspect of a class, facing one way; its mirror image is tried too.

    `proposal` is a whitened root filter that picks the placements. `weights` and `bias` score them
    with the root and the parts at `anchors`, and `cue_weights` with `BoxCues`.
    `shape` is the mean mask of its objects, and the `threshold` over-detects.
    """

    label: int
    proposal: np.ndarray
    anchors: np.ndarray
    weights: np.ndarray
    cue_weights: np.ndarray
    bias: float
    threshold: float
    shape: np.ndarray

    def _run(
        self, pyramid: Pyramid, placements: np.ndarray, slack: int, features: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return score_placements(
            (pyramid.cells, pyramid.start, pyramid.sizes),
            self.proposal.shape[:2],
            self.anchors,
            self.weights,
            placements,
            slack,
            MIRRORED,
            features,
        )

    def score(
        self, pyramid: Pyramid, cues: BoxCues, placements: np.ndarray, slack: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each placement's score, and the placement after its root has moved by up to `slack`."""
        scores, moved = self._run(pyramid, placements, slack, np.empty((0, 0), np.float32))
        return scores + cues(self.corners(pyramid, moved)) @ self.cue_weights + self.bias, moved

    def features(self, pyramid: Pyramid, cues: BoxCues, placements: np.ndarray) -> np.ndarray:
        """What `weights` multiply, then what `cue_weights` do."""
        features = np.empty((len(placements), len(self.weights)), np.float32)
        self._run(pyramid, placements, 0, features)
        return np.hstack([features, cues(self.corners(pyramid, placements))])

    def corners(self, pyramid: Pyramid, placements: np.ndarray) -> np.ndarray:
        """The boxes (placements, 4) of the root, in the image's pixels."""
        return corners_of(pyramid, placements, self.proposal.shape)


@dataclass(frozen=True)
class PartModels:
    """The `components` of every class's deformable part model."""

    components: list[Component]

    def __call__(self, image: np.ndarray) -> Detections:
        """The boxes over their class's threshold in an RGB image, after non-maximum suppression."""
        pyramid = hog_pyramid(image)
        cues = BoxCues(image)
        responses = root_responses(pyramid, [component.proposal for component in self.components])
        by_class: dict[int, list[Detections]] = {}
        for component, response in zip(self.components, responses, strict=True):
            score, moved = component.score(pyramid, cues, shortlist(pyramid, response, SHORTLIST))
            corners = component.corners(pyramid, moved)
            found = Detections(
                corners,
                np.full(len(score), component.label),
                score,
                score - component.threshold,
                np.stack([component.shape, component.shape[:, ::-1]])[moved[:, 3]],
            )
            over_threshold = score > component.threshold
            inside = (corners[:, 2] > corners[:, 0]) & (area(corners) > 0)
            by_class.setdefault(component.label, []).append(found.take(over_threshold & inside))
        joined = [Detections.join(parts) for parts in by_class.values()]
        return Detections.join(
            [
                found.take(suppress(found.corners, found.score, _MOST_A_CLASS, _COVERED))
                for found in joined
            ]
        )
