"""Boxes from patch features: each patch of an object votes for the sides of its box."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.boxes import area, extent, overlap, rescale
from holistic.detection.detections import Detections, small_mask, suppress
from holistic.features.patches import Patches
from holistic.features.scores import PixelScores
from holistic.learners.network import Network, Schedule, fit_network
from holistic.sample import Sample, resize_labels
from holistic.seeds import generator

_OUTWARDS = np.array([-1, -1, 1, 1])
_PATCHES_AN_OBJECT = 150
_MOST_PATCHES = 100_000
_LEVELS = (0.5, 0.15)
_MOST_A_CLASS = 15
_SMALLEST_CELLS = 4


def _centres(grid: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    """Each patch's centre as a box of no size."""
    y, x = np.indices(grid[:2]).reshape(2, -1) + 0.5
    return rescale(np.column_stack([x, y, x, y]), grid, shape)


def _inputs(patches: Patches) -> np.ndarray:
    """A patch's features, and how far its likes reach each way and where it lies."""
    rows, columns, depth = patches.levels.shape
    features, centres = patches.grid.reshape(-1, depth), _centres((rows, columns), (1, 1))
    centred = features - features.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    alike = np.maximum(centred @ centred.T, 0) ** 2
    place = centres[:, :2].astype(np.float32)
    mass = alike.sum(axis=1, keepdims=True) + 1e-6
    mean, square = alike @ place / mass, alike @ place**2 / mass
    spread = np.sqrt(np.maximum(square - mean**2, 1e-6))
    borders = np.log(np.hstack([place, 1 - place]))
    layout = np.hstack([mean - place, np.log(spread), np.log(mass / len(mass)), borders])
    return np.hstack([features, np.tile(layout, 4)])  # Repeated, to outlast dropout.


@dataclass(frozen=True)
class BoxVoter:
    """A `network` from a patch to the log distances of its box's sides, for some `objects`."""

    network: Network
    objects: np.ndarray

    def __call__(self, patches: Patches, scores: PixelScores, shape: tuple[int, int]) -> Detections:
        grid, probabilities = patches.levels.shape[:2], scores.probabilities
        cells = probabilities.shape[:2]
        seen = self.objects[probabilities.max(axis=(0, 1))[self.objects] > min(_LEVELS)]
        reach = np.exp(self.network(_inputs(patches)).clip(-5, 0))
        votes = rescale((_centres(grid, (1, 1)) + _OUTWARDS * reach).clip(0, 1), (1, 1), cells)
        patch = resize_labels(np.arange(len(votes)).reshape(grid), cells)
        found = []
        for label in seen:
            belief = np.ascontiguousarray(probabilities[..., label])
            pieces = [p for p in _pieces(belief, votes, patch) if p.sum() >= _SMALLEST_CELLS]
            if not pieces:
                continue
            corners = np.array([extent(piece) for piece in pieces], float)
            agreement = overlap(corners, votes)
            score = np.array(
                [
                    (belief[piece] * fit[patch[piece]]).mean() * (1 - piece.sum() ** -0.5)
                    for piece, fit in zip(pieces, agreement, strict=True)
                ]
            )
            masks = [small_mask(belief * p, box) for p, box in zip(pieces, corners, strict=True)]
            boxes = Detections(
                rescale(corners, cells, shape),
                np.full(len(score), label),
                np.log(score + 1e-6),
                4 * score,
                (255 * np.array(masks)).astype(np.uint8),
            )
            found.append(boxes.take(suppress(corners, score, _MOST_A_CLASS, 1.0)))
        return Detections.join(found)


def _pieces(belief: np.ndarray, votes: np.ndarray, patch: np.ndarray) -> Iterator[np.ndarray]:
    """Connected regions of a class, and their parts whose patches vote for the same box."""
    for level in _LEVELS:
        count, component, stats, _ = cv2.connectedComponentsWithStats(
            (belief > level).view(np.uint8)
        )
        largest = np.argsort(-stats[1:count, cv2.CC_STAT_AREA], kind="stable")[:_MOST_A_CLASS]
        yield from (component == index + 1 for index in largest)
    inside = belief > _LEVELS[0]
    voters, size = np.unique(patch[inside], return_counts=True)
    if not len(voters):
        return
    likeness = overlap(votes[voters], votes[voters])
    support = likeness**2 @ size / np.maximum(area(votes[voters]), 1) ** 0.5
    modes = suppress(votes[voters], support, _MOST_A_CLASS, 0.8)
    owner = np.full(len(votes), -1)
    owner[voters] = likeness[:, modes].argmax(axis=1)
    for index in range(len(modes)):
        mine = (inside & (owner[patch] == index)).view(np.uint8)
        count, component, stats, _ = cv2.connectedComponentsWithStats(mine)
        if count > 1:
            sizes = np.append(0, stats[1:, cv2.CC_STAT_AREA])
            yield (sizes >= 0.25 * sizes.max())[component]


def fit_box_voter(
    samples: Sequence[Sample],
    patches: Sequence[Patches],
    objects: Sequence[int],
    *,
    steps: int,
    seed: int,
) -> BoxVoter:
    """Learns from the patches of each box that show its class, and lie in no smaller box."""
    inputs, targets = [_inputs(patches[0])[:0].astype(np.float16)], [np.zeros((0, 4))]
    most = min(
        _PATCHES_AN_OBJECT, _MOST_PATCHES // (1 + sum(len(s.boxes.label) for s in samples)) + 1
    )
    for sample, image in zip(samples, patches, strict=True):
        boxes, grid = sample.boxes, image.levels.shape
        if not len(boxes.label):
            continue
        corners, features = rescale(boxes.corners, sample.shape, (1, 1)), _inputs(image)
        shown = resize_labels(sample.mask, grid).ravel() if sample.mask_png else None
        free, rng = np.ones(len(features), bool), generator(seed, "votes", sample.id)
        for index in np.argsort(area(corners), kind="stable"):
            reach = (corners[index] - _centres(grid, (1, 1))) * _OUTWARDS
            own = free & (reach > 0).all(axis=1) & (shown is None or shown == boxes.label[index])
            free &= ~own
            rows = rng.permutation(np.flatnonzero(own))[:most]
            inputs.append(features[rows].astype(np.float16))
            targets.append(np.log(reach[rows] + 0.005))
    wanted = np.vstack(targets).astype(np.float32)
    schedule = Schedule(hidden=256, steps=steps, rate=2e-3, decay=1.0, dropout=0.1)
    network = fit_network(
        np.vstack(inputs),
        4,
        lambda outputs, rows: (outputs - wanted[rows]).clip(-0.3, 0.3),
        schedule,
        generator(seed, "votes"),
    )
    return BoxVoter(network, np.array(objects, np.int64))
