"""What is like what: patches within a photo, regions across photos, and whole photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from holistic.features.appearance import Appearance
from holistic.features.grid import lab, resize
from holistic.parallel import thread_map

_NEIGHBOURS = 10
_COLOUR_COST = 1 / 60
_DISTANCE_COST = 0.04
"""The cosine similarity that two patches lose for each unit of Lab and each step apart."""
_REGIONS = 16
_CLUSTERING_STEPS = 6
_KIN = 7
_MOST_CANDIDATES = 16_000
"""Regions find their kin among so many, which keeps time and memory linear."""
_SUMMARY_SHARE = 0.25
"""How much of two regions' likeness is that of their photos."""
_SHARPNESS = 3
_SPREAD = 0.6
_SPREADING_STEPS = 10
_FARTHEST = 2
_FARTHEST_MEDIAN = 1.25
"""How many times as far from the labelled photos as those are from each other an unlabelled photo
may be, and the median of those that remain. Among varied photos, only the second tells. It holds
both ways, or rare classes would be lifted in a pool of one kind of scene, which lacks them.
"""


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6))


def _centred(rows: np.ndarray) -> np.ndarray:
    return _unit(rows - rows.mean(axis=0))


def neighbours_of(appearance: Appearance, image: np.ndarray) -> np.ndarray:
    """For each patch, the nearest of its photo in texture, colour and place, itself included."""
    shape, texture = appearance.grid.shape[:2], _centred(appearance.texture)
    colours, places = resize(lab(image), shape).reshape(-1, 3), np.indices(shape).reshape(2, -1).T
    cost = _COLOUR_COST * cdist(colours, colours) + _DISTANCE_COST * cdist(places, places)
    cost -= texture @ texture.T
    count = min(_NEIGHBOURS, len(cost))
    return np.argpartition(cost, count - 1, axis=1)[:, :count].astype(np.uint16)


def familiar(labelled: Sequence[Appearance], unlabelled: Sequence[Appearance]) -> np.ndarray:
    """A mask of the `unlabelled` photos that show the kind of thing that the `labelled` ones do."""
    known, others = (
        _unit(np.array([photo.meaning.mean(axis=0) for photo in own]))
        for own in (labelled, unlabelled)
    )
    usual = np.median(1 - np.sort(known @ known.T, axis=1)[:, -2])
    distances = 1 - others @ known.T
    is_near = distances.min(axis=1) <= _FARTHEST * usual
    if not is_near.any():
        return is_near
    medians = [np.median(distances[is_near].min(axis=axis)) for axis in (0, 1)]
    return is_near & (max(medians) <= _FARTHEST_MEDIAN * usual)


def _means(region: np.ndarray, rows: np.ndarray) -> np.ndarray:
    members = np.eye(region.max() + 1, dtype=np.float32)[region].T
    return members @ rows / members.sum(axis=1, keepdims=True)


def _regions(appearance: Appearance) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's region, by spherical k-means, and each region's mean features."""
    meaning = appearance.meaning
    points = _centred(meaning)
    centres = points[np.linspace(0, len(points) - 1, _REGIONS).astype(int)]
    for _ in range(_CLUSTERING_STEPS):
        region = np.unique((points @ centres.T).argmax(axis=1), return_inverse=True)[1]
        centres = _unit(_means(region, points))
    return region, _means(region, meaning)


@dataclass(frozen=True)
class Kinship:
    """Each photo's patches as `regions`, which `start` at some row of all regions. A row of `links`
    has the weights of that region's kin: the regions most like it in other photos.
    """

    regions: Sequence[np.ndarray]
    start: np.ndarray
    links: sparse.csr_array

    @classmethod
    def of(cls, photos: Sequence[Appearance]) -> Kinship:
        regions, means = zip(*thread_map(_regions, photos), strict=True)
        start = np.cumsum([0, *map(len, means)])
        photo = np.repeat(np.arange(len(photos)), np.diff(start))
        own, summaries = _centred(np.vstack(means)), _centred(np.array([p.summary for p in photos]))
        candidates = np.arange(0, len(own), len(own) // _MOST_CANDIDATES + 1)
        others, count = own[candidates].T, min(_KIN, len(candidates))

        def kin(index: int) -> tuple[np.ndarray, np.ndarray]:
            likeness = (1 - _SUMMARY_SHARE) * own[start[index] : start[index + 1]] @ others
            likeness += _SUMMARY_SHARE * (summaries @ summaries[index])[photo[candidates]]
            likeness[:, photo[candidates] == index] = 0
            best = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
            return candidates[best], np.take_along_axis(likeness, best, 1).clip(0) ** _SHARPNESS

        found, weights = map(np.vstack, zip(*thread_map(kin, range(len(photos))), strict=True))
        ends = count * np.arange(len(own) + 1)
        links = sparse.csr_array((weights.ravel(), found.ravel(), ends), (len(own), len(own)))
        links += links.T
        return cls(regions, start, sparse.diags_array(1 / links.sum(axis=1).clip(1e-9)) @ links)

    def votes(self, shares: Sequence[np.ndarray], is_known: np.ndarray) -> list[np.ndarray]:
        """For each photo, the classes (regions, classes) of its kin, and of theirs in turn.

        `shares` has each photo's (patches, classes). A photo that `is_known` keeps its own.
        """
        own = np.vstack(list(map(_means, self.regions, shares, strict=True)))
        spread = _SPREAD * np.repeat(~is_known, np.diff(self.start))[:, None]
        believed = own
        for _ in range(_SPREADING_STEPS):
            votes = self.links @ believed
            believed = spread * votes + (1 - spread) * own
        votes /= votes.sum(axis=1, keepdims=True).clip(1e-6)
        return np.split(votes.astype(np.float32), self.start[1:-1])
