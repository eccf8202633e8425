"""Boxes from patch features: each patch of an object votes for the sides of its box."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from holistic.boxes import area, extent, overlap, rescale
from holistic.detection.detections import Detections, small_mask, suppress, suppress_by_class
from holistic.detection.embedding import fit_embedding
from holistic.detection.object_classes import fit_object_classifier, reclassified
from holistic.features.patches import Patches
from holistic.features.scores import PixelScores
from holistic.learners.network import Network, Schedule, fit_network, huber
from holistic.sample import Sample, resize_labels
from holistic.seeds import generator

_OUTWARDS = np.array([-1, -1, 1, 1])
_PATCHES_AN_OBJECT = 150
_MOST_PATCHES = 100_000
_LEVELS = (0.5, 0.15)
"""The probabilities at which a class's map is cut into candidate objects."""
_MOST_A_CLASS = 15
_SMALLEST_CELLS = 4
_LAYOUT_COPIES = 4
"""The few layout inputs are repeated, to outlast dropout."""
_LEAST_LOG_DISTANCE = -5
_LEAST_DISTANCE = 0.005
"""Distances to a box's sides are shares of the image. This keeps their logarithms finite."""
HUBER_THRESHOLD = 0.3
"""Errors in log distance beyond this count linearly, since a patch may not see its whole object."""
_MARGIN_SCALE = 4
"""Spreads scores of 0 to 1 over the range of the CRF's logistic function."""
_COVERED_VOTE = 0.8
_LEAST_FRAGMENT = 0.25
"""Of the fragments that vote for one box, those under this share of the largest are dropped."""


def _centres(grid: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    """Each patch's centre as a box of no size."""
    y, x = np.indices(grid[:2]).reshape(2, -1) + 0.5
    return rescale(np.column_stack([x, y, x, y]), grid, shape)


def _inputs(patches: Patches) -> np.ndarray:
    """A row for each patch: its features, the mean offset, spread and share of the patches that
    resemble it, and its log distances to the image's borders.
    """
    rows, columns, depth = patches.levels.shape
    features = patches.grid.reshape(-1, depth)
    centres = _centres((rows, columns), (1, 1))
    centred = features - features.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    similarity = np.maximum(centred @ centred.T, 0) ** 2
    place = centres[:, :2].astype(np.float32)
    mass = similarity.sum(axis=1, keepdims=True) + 1e-6
    mean = similarity @ place / mass
    square = similarity @ place**2 / mass
    spread = np.sqrt(np.maximum(square - mean**2, 1e-6))
    borders = np.log(np.hstack([place, 1 - place]))
    layout = np.hstack([mean - place, np.log(spread), np.log(mass / len(mass)), borders])
    return np.hstack([features, np.tile(layout, _LAYOUT_COPIES)])


def _with_earlier(inputs: np.ndarray, patches: Patches) -> np.ndarray:
    return np.hstack([inputs, patches.earlier.reshape(len(inputs), -1)])


@dataclass(frozen=True)
class BoxVoter:
    """A `network` from a patch to the log distances of its box's sides, for some `objects`.

    Others may give a patch's `embedding`, and be the `classifier` of whole objects.
    """

    network: Network
    objects: np.ndarray
    embedding: Network | None = None
    classifier: Network | None = None

    def __call__(
        self, patches: Patches, scores: PixelScores, shape: tuple[int, int]
    ) -> tuple[Detections, np.ndarray | None]:
        """Boxes in an image of `shape`, around connected regions of each object class; and
        `Evidence.cues`.

        A region of n cells scores the mean of `probability * overlap of its box with the cell's
        vote`, times `1 - 1 / sqrt(n)` so that specks rank low.
        """
        grid = patches.levels.shape[:2]
        probabilities = scores.probabilities
        cells = probabilities.shape[:2]
        seen = self.objects[probabilities.max(axis=(0, 1))[self.objects] > min(_LEVELS)]
        inputs = _inputs(patches)
        distances = np.exp(self.network(inputs).clip(_LEAST_LOG_DISTANCE, 0))
        shares = (_centres(grid, (1, 1)) + _OUTWARDS * distances).clip(0, 1)
        votes, cues = rescale(shares, (1, 1), cells), None
        if self.embedding:
            embedded = self.embedding(_with_earlier(inputs, patches))
            cues = np.hstack([shares, embedded]).reshape(*grid, -1).astype(np.float16)
        patch = resize_labels(np.arange(len(votes)).reshape(grid), cells)
        found = []
        for label in seen:
            probability = np.ascontiguousarray(probabilities[..., label])
            pieces = [p for p in _pieces(probability, votes, patch) if p.sum() >= _SMALLEST_CELLS]
            if not pieces:
                continue
            corners = np.array([extent(piece) for piece in pieces], float)
            agreement = overlap(corners, votes)
            score = np.array(
                [
                    (probability[piece] * fit[patch[piece]]).mean() * (1 - piece.sum() ** -0.5)
                    for piece, fit in zip(pieces, agreement, strict=True)
                ]
            )
            masks = [
                small_mask(probability * p, box) for p, box in zip(pieces, corners, strict=True)
            ]
            boxes = Detections(
                rescale(corners, cells, shape),
                np.full(len(score), label),
                np.log(score + 1e-6),
                _MARGIN_SCALE * score,
                (255 * np.array(masks)).astype(np.uint8),
            )
            kept = suppress(corners, score, _MOST_A_CLASS, covered=1.0)
            boxes = boxes.take(kept)
            if self.classifier:
                under = [np.bincount(patch[pieces[k]], minlength=len(votes)) for k in kept]
                pooled = np.array(under, np.float32) @ inputs[:, : patches.levels.shape[2]]
                boxes = reclassified(boxes, pooled, self.classifier, self.objects)
            found.append(boxes)
        joined = Detections.join(found)
        if self.classifier:  # A copy may repeat a box that its new class had already.
            joined = joined.take(suppress_by_class(joined.corners, joined.label, joined.score))
        return joined, cues


def _pieces(probability: np.ndarray, votes: np.ndarray, patch: np.ndarray) -> Iterator[np.ndarray]:
    """Connected regions of a class, and their parts whose patches vote for the same box."""
    for level in _LEVELS:
        count, component, stats, _ = cv2.connectedComponentsWithStats(
            (probability > level).view(np.uint8)
        )
        largest = np.argsort(-stats[1:count, cv2.CC_STAT_AREA], kind="stable")[:_MOST_A_CLASS]
        yield from (component == index + 1 for index in largest)
    inside = probability > _LEVELS[0]
    voters, size = np.unique(patch[inside], return_counts=True)
    if not len(voters):
        return
    agreement = overlap(votes[voters], votes[voters])
    support = agreement**2 @ size / np.maximum(area(votes[voters]), 1) ** 0.5
    modes = suppress(votes[voters], support, _MOST_A_CLASS, _COVERED_VOTE)
    owner = np.full(len(votes), -1)
    owner[voters] = agreement[:, modes].argmax(axis=1)
    for index in range(len(modes)):
        own = (inside & (owner[patch] == index)).view(np.uint8)
        count, component, stats, _ = cv2.connectedComponentsWithStats(own)
        if count > 1:
            sizes = np.append(0, stats[1:, cv2.CC_STAT_AREA])
            yield (sizes >= _LEAST_FRAGMENT * sizes.max())[component]


@dataclass(frozen=True)
class Examples:
    """Some of a photo's patches of objects: their `inputs`, the log `distances` to the sides of
    their box, and the `number` and class `label` of their object.
    """

    inputs: np.ndarray
    distances: np.ndarray
    number: np.ndarray
    label: np.ndarray


def patches_an_object(samples: Sequence[Sample]) -> int:
    objects = sum(len(sample.boxes.label) for sample in samples)
    return min(_PATCHES_AN_OBJECT, _MOST_PATCHES // (1 + objects) + 1)


def examples_of(
    sample: Sample, patches: Patches, numbers: np.ndarray | None, most: int, seed: int
) -> Examples:
    """At `most` so many patches of each box that show its class, and lie in no smaller box.

    With the `numbers` of the objects under the patches, only those of the box's own object count.
    """
    boxes, grid = sample.boxes, patches.levels.shape
    corners = rescale(boxes.corners, sample.shape, (1, 1))
    shown = resize_labels(sample.mask, grid).ravel() if sample.mask_png else None
    centres, rng = _centres(grid, (1, 1)), generator(seed, "votes", sample.id)
    owner, chosen = np.full(len(centres), -1), [np.zeros(0, np.int64)]
    for index in np.argsort(area(corners), kind="stable"):
        own = (owner < 0) & ((corners[index] - centres) * _OUTWARDS > 0).all(axis=1)
        own &= shown is None or shown == boxes.label[index]
        if numbers is not None and (own := own & (numbers > 0)).any():
            inside, whole = (
                np.bincount(numbers[k], minlength=numbers.max() + 1) for k in (own, numbers > 0)
            )
            own &= numbers == (inside * inside / np.maximum(whole, 1)).argmax()
        owner[own] = index
        chosen.append(rng.permutation(np.flatnonzero(own))[:most])
    rows = np.concatenate(chosen)
    distances = (corners[owner[rows]] - centres[rows]) * _OUTWARDS
    return Examples(
        _with_earlier(_inputs(patches), patches)[rows].astype(np.float16),
        np.log(distances + _LEAST_DISTANCE).astype(np.float32),
        owner[rows],
        boxes.label[owner[rows]],
    )


def fit_box_voter(
    examples: Sequence[Examples], depth: int, objects: Sequence[int], *, steps: int, seed: int
) -> BoxVoter:
    """From each photo's `examples`, whose last `depth` inputs only the embedding reads."""
    wanted = np.vstack([own.distances for own in examples])
    schedule = Schedule(hidden=256, steps=steps, rate=2e-3, decay=1.0, dropout=0.1)
    inputs, rng = np.vstack([own.inputs[:, :-depth] for own in examples]), generator(seed, "votes")
    network = fit_network(inputs, 4, huber(wanted, HUBER_THRESHOLD), schedule, rng)
    voter = BoxVoter(network, np.array(objects, np.int64))
    if not (shown := [own for own in examples if len(own.number)]):
        return voter
    rows, numbers, labels = (
        [getattr(own, n) for own in shown] for n in ("inputs", "number", "label")
    )
    embedding = fit_embedding(rows, numbers, labels, steps // 2 + 1, rng)
    pooled, label = [], []
    for own in shown:
        distinct, first = np.unique(own.number, return_index=True)
        pooled.append((distinct[:, None] == own.number) @ own.inputs[:, :depth].astype(np.float32))
        label.append(own.label[first])
    classifier = fit_object_classifier(np.vstack(pooled), np.concatenate(label), voter.objects, rng)
    return replace(voter, embedding=embedding, classifier=classifier)
