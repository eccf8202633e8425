"""Outlines from labelling tools (COCO, LabelMe, YOLO), painted into masks."""

import functools
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pycocotools import mask as coco

from holistic.boxes import Boxes, extent, window
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.label_images import fit_to_photo
from holistic.datasets.masks import is_background, is_void, palette_colour
from holistic.datasets.photos import Photo, upright
from holistic.errors import InputError
from holistic.sample import MAX_CLASSES, VOID, Category


@dataclass(frozen=True)
class Outline:
    """One object: `polygons` as flat x, y lists, or a COCO `rle`, or only a `box`."""

    name: str
    polygons: list[list[float]] = field(default_factory=list)
    rle: dict[str, Any] | None = None
    box: tuple[float, ...] | None = None
    crowd: bool = False

    @property
    def painted(self) -> bool:
        return bool(self.polygons or self.rle)


@dataclass(frozen=True)
class Drawing:
    """An image's outlines, in a `frame` (height, width); (1, 1) for shares of the upright photo.

    Unless they are `layered`, the later over the earlier, smaller ones lie on top.
    """

    kinds: ClassVar = ("mask",)
    source: Path
    frame: tuple[int, int] | None
    outlines: list[Outline]
    layered: bool = False


def usable_polygons(polygons: Iterable[Iterable[float]]) -> list[list[float]]:
    """Those with an area. A stray click leaves one or two points."""
    lists = [[float(value) for value in polygon] for polygon in polygons]
    if any(len(polygon) % 2 or not np.isfinite(polygon).all() for polygon in lists):
        raise ValueError("a polygon is not a list of x, y pairs")
    return [polygon for polygon in lists if len(polygon) >= 6]


def _frame(drawing: Drawing, photo: Photo) -> tuple[int, int]:
    """Some tools state the stored size of a rotated photo, yet draw on it upright."""
    if rles := [outline.rle for outline in drawing.outlines if outline.rle]:
        frame = tuple(rles[0]["size"])
    elif drawing.frame in (None, (1, 1)):
        frame = photo.shape
    else:
        frame = drawing.frame
        points = np.reshape([v for o in drawing.outlines for p in o.polygons for v in p], (-1, 2))
        reach = points.max(axis=0, initial=0)[::-1]
        if frame == photo.shape[::-1] and (reach > np.add(frame, 2)).any():
            frame = photo.shape
    # This refuses any other size, before a mask of it is made.
    if frame not in (photo.shape, photo.shape[::-1] if photo.orientation > 4 else None):
        raise InputError(
            f"{drawing.source}: was drawn at {frame[1]}x{frame[0]}, "
            f"but its photo is {photo.shape[1]}x{photo.shape[0]}"
        )
    return frame[0], frame[1]


def _encoded(outline: Outline, frame: tuple[int, int], scale: np.ndarray) -> dict[str, Any]:
    if outline.rle:
        counts = outline.rle["counts"]
        rle = coco.frPyObjects(outline.rle, *frame) if isinstance(counts, list) else outline.rle
        if tuple(rle["size"]) != frame or (
            isinstance(counts, list) and sum(counts) != np.prod(frame)
        ):
            raise ValueError("a run-length mask does not fit its image")
        return rle
    polygons = outline.polygons
    if outline.box and not polygons:
        left, top, right, bottom = outline.box
        polygons = [[left, top, right, top, right, bottom, left, bottom]]
    size = max(frame)
    points = [
        (np.reshape(p, (-1, 2)) * scale).clip(-size, 2 * size).ravel().tolist() for p in polygons
    ]
    return coco.merge(coco.frPyObjects(points, *frame))


def _annotate(
    position: Mapping[str, int], unpainted: int, entry: Entry, photo: Photo
) -> Annotation:
    drawing: Drawing = entry.inline
    frame, rows = _frame(drawing, photo), []
    scale = np.array(frame[::-1] if drawing.frame == (1, 1) else (1, 1))
    mask = np.full(frame, unpainted, np.uint8, order="F")
    try:
        shapes = [(outline, _encoded(outline, frame, scale)) for outline in drawing.outlines]
        if not drawing.layered:
            shapes.sort(key=lambda shape: (shape[0].painted, -int(coco.area(shape[1]))))
        for outline, rle in shapes:
            if not coco.area(rle):
                continue
            left, top, width, height = coco.toBbox(rle)
            where = window(np.array([left, top, left + width, top + height]))
            region, label = coco.decode(rle).view(bool), position.get(outline.name.casefold(), VOID)
            # Inside a box without an outline, nobody said which pixels are the object.
            mask[where][region[where]] = label if outline.painted else VOID
            turned = region if frame == photo.shape else upright(region, photo.orientation)
            rows.append((*extent(turned), label, outline.crowd))
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise InputError(
            f"{drawing.source}: an outline on {entry.id} is not usable ({error})"
        ) from None
    mask = np.ascontiguousarray(mask)
    return Annotation(fit_to_photo(mask, photo, drawing.source), Boxes.from_rows(rows))


def drawn_catalogue(
    listing: Catalogue, options: Options, indices: Mapping[str, int], stuff: Collection[str] = ()
) -> Catalogue:
    """Add the classes that the drawings use, under the tool's own `indices` if it has any."""
    outlines = [o for entry in listing.entries if entry.inline for o in entry.inline.outlines]
    source = os.path.commonpath([e.inline.source for e in listing.entries if e.inline] or ["."])
    if outlines and not any(outline.painted for outline in outlines):
        raise InputError(f"{source}: has boxes but no outlines; segmentation is learned from masks")
    names = {
        name.casefold(): name for name in sorted({o.name for o in outlines}) if not is_void(name)
    }
    background = options.get("unpainted", "background") == "background"
    if background and not any(map(is_background, names)):
        names["background"] = "background"
    if len(names) > MAX_CLASSES:
        raise InputError(f"{source}: has {len(names)} classes; the limit is {MAX_CLASSES}")
    index = {key: indices[name] for key, name in names.items() if 0 <= indices.get(name, -1) < VOID}
    index = index if len(set(index.values())) == len(index) else {}
    free = iter(sorted(set(range(VOID)) - set(index.values())))
    for key in sorted(set(names) - set(index), key=lambda key: (not is_background(key), key)):
        index[key] = next(free)
    keys = sorted(names, key=index.__getitem__)
    classes = [
        Category(
            index[k], names[k], palette_colour(index[k]), names[k] not in stuff and not back, back
        )
        for k, back in zip(keys, map(is_background, keys), strict=True)
    ]
    unpainted = [c.is_background for c in classes].index(True) if background else VOID
    annotate = functools.partial(_annotate, {key: k for k, key in enumerate(keys)}, unpainted)
    return Catalogue(
        listing.entries, classes, annotate, notes=listing.notes, problems=listing.problems
    )
