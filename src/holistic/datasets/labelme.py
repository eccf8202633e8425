"""LabelMe: a JSON file of shapes for each photo."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from holistic.datasets.catalogue import Catalogue, Entry, Options
from holistic.datasets.drawings import Drawing, Outline, drawn_catalogue, usable_polygons
from holistic.datasets.files import Matcher, by_id, read_json, split_of
from holistic.datasets.photos import MAX_PIXELS, opened
from holistic.datasets.walking import walk
from holistic.errors import InputError


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def _polygons(kind: str, points: np.ndarray) -> list[list[float]]:
    if kind == "rectangle" and len(points) == 2:
        points = np.array(
            [points[0], [points[1, 0], points[0, 1]], points[1], [points[0, 0], points[1, 1]]]
        )
    elif kind == "circle":
        angle = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        radius = np.linalg.norm(points[1] - points[0])
        points = points[0] + radius * np.column_stack([np.cos(angle), np.sin(angle)])
    return (
        []
        if kind in ("point", "points", "line", "linestrip")
        else usable_polygons([points.ravel()])
    )


def _brushed(path: Path, shape: dict[str, Any], frame: tuple[int, int]) -> dict[str, Any]:
    """A `mask` shape, which is a PNG placed at its first point."""
    with opened(path, base64.b64decode(shape["mask"])) as picture:
        patch = np.asarray(picture.convert("L")) > 0
    mask = np.zeros(frame, np.uint8, order="F")
    (left, top) = (max(int(v), 0) for v in shape["points"][0])
    target = mask[top : top + patch.shape[0], left : left + patch.shape[1]]
    target[:] = patch[: target.shape[0], : target.shape[1]]
    return coco.encode(mask)


def _drawing(path: Path, content: dict[str, Any]) -> Drawing:
    frame = int(content["imageHeight"]), int(content["imageWidth"])
    if frame[0] * frame[1] > MAX_PIXELS:
        raise ValueError(f"its image has more than {MAX_PIXELS:,} pixels")
    outlines: dict[tuple[str, object], Outline] = {}
    for number, shape in enumerate(content["shapes"]):
        name, kind = str(shape["label"]).strip(), shape.get("shape_type") or "polygon"
        group = -1 - number if shape.get("group_id") is None else shape["group_id"]
        if kind == "mask":
            outlines[name, -1 - number] = Outline(name, rle=_brushed(path, shape, frame))
        elif polygons := _polygons(kind, np.array(shape["points"], float)):
            outlines.setdefault((name, group), Outline(name)).polygons.extend(polygons)
    return Drawing(path, frame, list(outlines.values()), layered=True)


def catalogue(root: Path, options: Options) -> Catalogue:
    listing = Catalogue([])
    images = by_id(walk(root), root, listing.problems)
    paired = Matcher(images).pair(walk(root, {".json"}), root, listing.problems, listing.notes)
    kinds = set()
    for name, image in images.items():
        drawing = None
        if name in paired and is_labelme(content := read_json(paired[name])):
            try:
                drawing = _drawing(paired[name], content)
                kinds |= {shape.get("shape_type") for shape in content["shapes"]}
            except InputError as error:
                listing.problems.append(str(error))
            except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
                listing.problems.append(f"{paired[name]}: is not usable LabelMe ({error!r})")
        labelled = drawing if drawing and drawing.outlines else None
        listing.entries.append(Entry(name, {"image": image}, split_of(name), inline=labelled))
    if kinds == {"rectangle"}:
        raise InputError(f"{root}: has boxes but no outlines; segmentation is learned from masks")
    return drawn_catalogue(listing, options, {})
