"""Drawings painted into masks and boxes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from pycocotools import mask as coco

from holistic.boxes import Boxes, extent
from holistic.datasets.catalogue import Annotation
from holistic.datasets.files import parsing
from holistic.datasets.frames import is_stored
from holistic.datasets.masks import class_key
from holistic.datasets.photos import Photo, upright
from holistic.datasets.tools.drawings import Drawing, Outline, Region, Size
from holistic.errors import InputError
from holistic.sample import CROWD, VOID

LINE_WIDTH = 10
"""LabelMe's own export paints lines this wide, and points as discs of this diameter."""
_OVERHANG = 2
"""Pixels by which a careless outline may cross the photo's edge."""
_LONGEST_OUTLINE = 2_000_000
"""In pixels. pycocotools needs about 80 bytes for each."""


def overhangs(drawing: Drawing, frame: Size) -> bool:
    """Whether an outline reaches beyond a frame's right or lower edge."""
    return any(
        max(path[::2]) > frame[1] + _OVERHANG or max(path[1::2]) > frame[0] + _OVERHANG
        for outline in drawing.outlines
        for path in outline.paths
        if path
    )


def _frame(drawing: Drawing, photo: Photo) -> Size:
    """The size to paint at: the photo's, upright or as stored."""
    sizes = [o.raster.size for o in drawing.outlines if o.raster and o.raster.size]
    stored = photo.shape[::-1] if photo.orientation > 4 else photo.shape
    if sizes:
        frame = sizes[0]
    elif drawing.frame is None or drawing.view == "stretched":
        frame = photo.shape
    elif drawing.frame == stored and stored != photo.shape:
        # Some tools state the stored size of a turned photo, yet draw on it upright.
        is_upright = drawing.view == "misstated" or overhangs(drawing, stored)
        frame = photo.shape if is_upright and not overhangs(drawing, photo.shape) else stored
    else:
        frame = drawing.frame
    for size in (frame, *sizes):  # This refuses any other size, before a mask of it is made.
        if size != frame or size not in (photo.shape, stored):
            raise InputError(
                f"{drawing.source}: was drawn at {size[1]}x{size[0]}, "
                f"but its photo is {photo.shape[1]}x{photo.shape[0]}"
            )
    return frame


def _filled(rings: list[np.ndarray], size: Size) -> np.ndarray:
    if sum(np.abs(ring - np.roll(ring, 1, 0)).max(1).sum() for ring in rings) > _LONGEST_OUTLINE:
        raise ValueError(f"an outline is over {_LONGEST_OUTLINE:,} pixels long")
    encoded = coco.frPyObjects([ring.ravel().tolist() for ring in rings], *size)
    return coco.decode(coco.merge(encoded)).view(bool)


def _stroked(outline: Outline, paths: list[np.ndarray], size: Size, width: int) -> np.ndarray:
    canvas = Image.new("1", size[::-1])
    pen = ImageDraw.Draw(canvas)
    for path in paths:
        if outline.kind == "line" and len(path) > 1:
            pen.line(path.ravel().tolist(), fill=1, width=width)
        else:
            for x, y in path:
                pen.ellipse((x - width / 2, y - width / 2, x + width / 2, y + width / 2), fill=1)
    return np.asarray(canvas.convert("L")) > 0


def _traced(outline: Outline, frame: Size, scale: np.ndarray, width: int) -> Region:
    """Only the window around the outline is painted, so a small object costs little."""
    far = max(frame)
    paths, holes = (
        [(np.reshape(path, (-1, 2)) * scale).clip(-far, 2 * far) for path in group if path]
        for group in (outline.paths, outline.holes)
    )
    if not paths:
        return Region(np.zeros((0, 0), bool))
    is_stroke = outline.kind in ("line", "point")
    margin = width if is_stroke else 1
    points = np.vstack(paths)
    low = np.floor(points.min(axis=0) - margin).clip(0, frame[::-1]).astype(int)
    high = np.ceil(points.max(axis=0) + margin).clip(0, frame[::-1]).astype(int)
    size = int(high[1] - low[1]), int(high[0] - low[0])
    if not min(size):
        return Region(np.zeros((0, 0), bool))
    paths = [path - low for path in paths]
    pixels = _stroked(outline, paths, size, width) if is_stroke else _filled(paths, size)
    if holes:
        pixels &= ~_filled([hole - low for hole in holes], size)
    return Region(pixels, int(low[0]), int(low[1]))


def _trimmed(region: Region, frame: Size) -> Region | None:
    """The smallest window that holds the region's pixels inside the frame, if it has any."""
    x, y = region.left, region.top
    inside = region.pixels[max(-y, 0) : max(frame[0] - y, 0), max(-x, 0) : max(frame[1] - x, 0)]
    if not inside.any():
        return None
    left, top, right, bottom = extent(inside)
    return Region(inside[top:bottom, left:right], max(x, 0) + left, max(y, 0) + top)


def _layer(outline: Outline) -> tuple[bool, int]:
    return outline.kind != "box", outline.layer


def _upright_corners(corners: np.ndarray, frame: Size, orientation: int) -> np.ndarray:
    """Corners (boxes, 4) on the stored pixels, moved as `upright` moves the pixels."""
    height, width = frame
    if orientation > 4:
        corners = corners[:, [1, 0, 3, 2]]
        height, width = width, height
    left, top, right, bottom = corners.T
    if orientation in (2, 3, 6, 7):
        left, right = width - right, width - left
    if orientation in (3, 4, 7, 8):
        top, bottom = height - bottom, height - top
    return np.column_stack([left, top, right, bottom])


@dataclass(frozen=True)
class Painter:
    """Each class's `position` by `class_key`, and that of `unpainted` pixels. Any may be `VOID`."""

    position: Mapping[str, int]
    unpainted: int
    line_width: int = LINE_WIDTH
    label_frame: str | None = None

    def _painted(self, drawing: Drawing, frame: Size) -> tuple[np.ndarray, np.ndarray, Boxes]:
        stretched = drawing.frame if drawing.view == "stretched" else None
        scale = np.divide(frame, stretched or frame)[::-1]
        mask = np.full(frame, VOID if drawing.is_weak else self.unpainted, np.uint8)
        instances, numbers = np.zeros(frame, np.int32), dict[object, int]()
        # The area of the shape on top at each pixel, so that no region is kept for sorting.
        smallest = np.full(frame, mask.size, np.int32)
        layer, covered = None, list[tuple[slice, slice]]()
        objects: dict[object, list[tuple[int, int, int, int, int, bool]]] = {}
        for number, outline in enumerate(sorted(drawing.outlines, key=_layer)):
            if _layer(outline) != layer:
                layer = _layer(outline)
                while covered:
                    smallest[covered.pop()] = mask.size
            raster, label = outline.raster, self.position.get(class_key(outline.name), VOID)
            whole = (
                raster.decode(frame) if raster else _traced(outline, frame, scale, self.line_width)
            )
            if (region := _trimmed(whole, frame)) is None:
                continue
            bottom, right = np.add(region.pixels.shape, (region.top, region.left))
            where = np.s_[region.top : bottom, region.left : right]
            covered.append(where)
            area = np.count_nonzero(region.pixels)
            on_top = region.pixels & (smallest[where] >= area)
            np.copyto(smallest[where], area, where=on_top)
            # Inside a box without an outline, nobody said which pixels are the object.
            np.copyto(mask[where], VOID if outline.kind == "box" else label, where=on_top)
            key = (label, outline.group) if outline.group else number
            own = CROWD if outline.crowd else numbers.setdefault(key, len(numbers) + 1)
            np.copyto(instances[where], own, where=on_top)
            if drawing.is_weak and outline.kind != "box":
                continue
            parts = objects.setdefault(key, [])
            parts.append((region.left, region.top, right, bottom, label, outline.crowd))
        rows = [(*np.min(p, axis=0)[:2], *np.max(p, axis=0)[2:]) for p in objects.values()]
        return mask, instances, Boxes.from_rows(rows)

    def __call__(self, drawing: Drawing, photo: Photo) -> Annotation:
        """The mask, instances and boxes, in the photo's upright frame."""
        frame = _frame(drawing, photo)
        with parsing(f"{drawing.source}, on {drawing.photo[0]}", "as a drawing"):
            mask, instances, boxes = self._painted(drawing, frame)
        assumed = self.label_frame if drawing.view == "unknown" else "upright"
        if is_stored(mask, photo, f"{drawing.source}, on {drawing.photo[0]}", assumed):
            corners = _upright_corners(boxes.corners, frame, photo.orientation)
            mask, instances = (upright(own, photo.orientation) for own in (mask, instances))
            boxes = Boxes(corners, boxes.label, boxes.difficult)
        if drawing.is_weak:
            tags = [
                self.position[key] for key in map(class_key, drawing.tags) if key in self.position
            ]
            return Annotation(mask, boxes if len(boxes.label) else None, is_partial=True, tags=tags)
        return Annotation(mask, boxes, instances=instances) if drawing.objects else Annotation(mask)
