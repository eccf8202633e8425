"""The scale at which the head works, chosen from the thinness of labels and the size of photos."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from holistic.sample import VOID, working_shape
from holistic.windows import Shape

_WANTED_WIDTH = 5.5
_LEAST_WIDTH = 2.0
"""In pixels, of the thinnest class: the second if photos would else pass `_AMPLE_PIXELS`."""
_AMPLE_PIXELS = 2_000_000
_FACTORS = np.array([1, 2 / 3, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8, 1 / 12, 1 / 16, 1 / 24, 1 / 32])
"""Few, so that a few more labels seldom change the choice."""
_SIDES = np.array([672, 896, 1344, 1792, 2688, 3584, 5376])
_SMALL_THINGS = 1 / 25
"""If most classes are narrower than this share of a photo, its frame is not fitted to them."""
_VARIED_SIDES = 0.25
_GROWING = 0.7
"""If log sides deviate by the first and widths grow by this power, photos differ in resolution."""
_ZOOMS = np.array([1, 1.4, 2])
_LEAST_SHARE = 1e-4
"""A class with less of the pixels may be a slip of the brush."""
_MANY_OBJECTS = 15
_THIN_OBJECTS = 0.1
"""Among so many objects of a class in a photo, the scale must keep all but this share."""
_CELL_WIDTH = 8.0
"""Cells of 4 pixels and the segments on them keep nothing narrower."""


@dataclass(frozen=True)
class Scale:
    """Photos shrink to a long `side`, or else by a `factor`.

    With a factor, the backbone sees every tile enlarged by one `zoom`, as it saw small training
    photos in their overviews.
    """

    side: int | None = None
    factor: float | None = None
    zoom: float = 1.0

    def working(self, shape: Shape) -> Shape:
        return working_shape(shape, self.side or (self.factor or 1) * max(shape))

    def __str__(self) -> str:
        if self.side:
            return f"at up to {self.side} pixels a side"
        share = "their full size" if self.factor == 1 else f"{self.factor:.0%} of their size"
        return f"at {share}, in tiles"


@dataclass(frozen=True)
class Thinness:
    """What some training photos say of the scale.

    Attributes:
        widths: of each class that counts: twice its area over its border with other classes.
        shares: the same as shares of the photos' long sides.
        classes: those classes' positions.
        pixels: the median photo's.
        side: the median photo's long side.
        growth: the power of a photo's side to which its labels' width rises; 0 if sides are alike.
        has_bands: whether any holds more than RGB bytes show.
    """

    widths: list[float]
    shares: list[float]
    classes: list[int]
    pixels: float
    side: float
    growth: float
    has_bands: bool


def _areas_and_borders(labels: np.ndarray, count: int, void: int) -> np.ndarray:
    border = np.zeros(count)
    for first, second in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        differ = first != second
        pairs = np.array([first[differ], second[differ]])
        border += np.bincount(pairs[:, (pairs != void).all(axis=0)].ravel(), minlength=count)
    area = sum(np.bincount(rows.ravel(), minlength=count) for rows in np.array_split(labels, 32))
    return np.array([area, border])


def outline_sums(mask: np.ndarray, instances: np.ndarray | None = None) -> np.ndarray:
    """Each class's area and the length of its border, (2, 255). Void makes no border.

    A class with many numbered `instances` gets the border that makes it as thin as its thin ones.
    """
    sums = _areas_and_borders(mask, VOID + 1, VOID)
    if instances is not None and (count := int(instances.max()) + 1) > _MANY_OBJECTS:
        numbers = np.where(mask == VOID, 0, instances.clip(0))
        area, border = _areas_and_borders(numbers, count, -1)
        label = np.full(count, VOID)
        label[numbers] = mask
        label[0] = VOID
        for crowded in np.flatnonzero(np.bincount(label)[:VOID] >= _MANY_OBJECTS):
            own = label == crowded
            thin = np.quantile(border[own] / area[own], 1 - _THIN_OBJECTS)
            sums[1, crowded] = max(sums[1, crowded], thin * sums[0, crowded])
    return sums[:, :VOID]


def _growth(sums: np.ndarray, sides: np.ndarray) -> float:
    """The slope of log width on log side, for the thinnest class of each photo."""
    area, border = sums.swapaxes(0, 1)
    widths = np.where(border > 0, area / np.maximum(border, 1), np.inf).min(axis=1)
    logs = np.log([sides, widths])[:, np.isfinite(widths)]
    if not logs.size or logs[0].std() < _VARIED_SIDES:
        return 0.0
    return float(np.polyfit(logs[0], logs[1], 1)[0])


def thinness_of(photos: Iterable[tuple[np.ndarray, Shape, bool]]) -> Thinness:
    """From each photo's `outline_sums`, its shape, and whether it has bands."""
    sums, shapes, bands = map(np.array, zip(*photos, strict=True))
    sides = shapes.max(axis=1)[:, None]
    area, border = sums.sum(axis=0)
    counted = np.flatnonzero((area > _LEAST_SHARE * area.sum()) & (border > 0))
    relative_area = (sums[:, 0] / sides**2).sum(axis=0)
    relative_border = (sums[:, 1] / sides).sum(axis=0)
    return Thinness(
        (2 * area[counted] / border[counted]).tolist(),
        (2 * relative_area[counted] / relative_border[counted]).tolist(),
        counted.tolist(),
        float(np.median(shapes.prod(axis=1))),
        float(np.median(sides)),
        _growth(sums, sides[:, 0]),
        bool(bands.any()),
    )


def needs_detail(thinness: Thinness, overview_side: int) -> bool:
    """Whether the overview's cells would lose a class, or its bytes some of the bands."""
    at_overview = overview_side * min(thinness.shares, default=1)
    narrowest = min([at_overview, *thinness.widths])
    return thinness.has_bands or narrowest < _CELL_WIDTH


def _nearest(choices: np.ndarray, wanted: float) -> float:
    return float(choices[np.abs(np.log(choices / wanted)).argmin()])


def choose_scale(thinness: Thinness, overview_side: int) -> Scale:
    """The smallest that keeps the thinnest class.

    Where a frame holds many small things, as a survey's or a microscope's does, a larger picture
    shows more of them at the same size, so the scale is a factor. Where it is fitted to a few large
    ones, a larger picture shows them larger, so the scale is a side.
    """
    if not thinness.widths:
        return Scale(side=overview_side)
    thinnest = min(thinness.widths)
    affordable = max((_AMPLE_PIXELS / thinness.pixels) ** 0.5, _LEAST_WIDTH / thinnest)
    wanted = min(_WANTED_WIDTH / thinnest, affordable)
    # The widest class is what the others lie on.
    things = sorted(thinness.shares)[:-1] or thinness.shares
    if np.median(things) < _SMALL_THINGS and thinness.growth < _GROWING:
        return Scale(factor=_nearest(_FACTORS, max(wanted, overview_side / thinness.side)))
    sides = np.append(overview_side, _SIDES[overview_side < _SIDES])
    return Scale(side=int(_nearest(sides, wanted * thinnest / min(thinness.shares))))


def zoomed(scale: Scale, thinness: Thinness, overview_side: int) -> Scale:
    """With the zoom at which a backbone sees the median photo's overview, up to 2."""
    if not scale.factor:
        return scale
    return replace(scale, zoom=_nearest(_ZOOMS, overview_side / (scale.factor * thinness.side)))
