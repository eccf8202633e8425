"""The files that `holistic predict` writes for one image, and the rows it adds to the tables."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from holistic.boxes import rescale
from holistic.prediction import Prediction
from holistic.report.painting import captioned, heat_map, labelled, palette, save_picture, sheet
from holistic.report.rasters import Raster, write_confidence, write_instances, write_labels
from holistic.sample import VOID, Category, resize_labels, to_png

Rows = dict[str, list[dict[str, Any]]]
Writing = Callable[[str], AbstractContextManager[Path]]
"""Given the ending of one of a photo's files, it yields the path to write that file to."""

JOINT_ENDINGS = (".labels.png", ".confidence.png", ".instances.png", ".overlay.jpg")
RASTER_ENDINGS = (".labels.tif", ".confidence.tif", ".instances.tif")
CASCADE_ENDINGS = (".depth.tif", ".saliency.png", ".overlay.jpg")
VIDEO_ENDINGS = (".counts.csv", ".overlay.mp4")
ENDINGS = JOINT_ENDINGS + RASTER_ENDINGS + CASCADE_ENDINGS + VIDEO_ENDINGS

_TEXT, _NUMBER = pa.string(), pa.float64()
JOINT_TABLES = {
    "boxes": {
        "name": _TEXT,
        **dict.fromkeys(("probability", "left", "top", "right", "bottom"), _NUMBER),
    },
    "objects": {
        "number": pa.int64(),
        "name": _TEXT,
        "probability": _NUMBER,
        **dict.fromkeys(("left", "top", "right", "bottom", "area"), pa.int64()),
    },
    "presence": {"name": _TEXT, "probability": _NUMBER, "share": _NUMBER},
    "scenes": {"scene": _TEXT, "probability": _NUMBER, "chosen": pa.bool_()},
}
CASCADE_TABLES = {"labels": {"event": _TEXT, "scene": _TEXT}}
ABOUT = {
    "boxes": "Objects in each `image`, with corners in pixels of the upright photo.",
    "objects": "Each `image`'s instances: their `number` in its instances.png, box and `area`.",
    "presence": "The `probability` that a class is in the `image`, and its `share` of the pixels.",
    "scenes": "The `probability` of each `scene` type, and which one was `chosen`.",
    "labels": "The `event` and `scene` of each `image`.",
}


def save_pixels(
    writing: Writing, found: Prediction, classes: Sequence[Category], raster: Raster | None
) -> None:
    """Write a photo's labels, confidence and instances. A huge one gets only TIFFs."""
    assert found.pixels
    colours = palette(classes, by_index=True)
    if raster:
        with writing(".labels.tif") as path:
            write_labels(path, found.pixels, found.indices, colours, raster)
        if found.pixels.is_calibrated:
            with writing(".confidence.tif") as path:
                write_confidence(path, found.pixels, raster)
    is_many = found.instances is not None and found.instances.dtype != np.uint16
    if found.instance_map and (raster or is_many):
        with writing(".instances.tif") as path:
            write_instances(path, found.pixels, found.instance_map, raster or Raster([], False))
    if found.labels is None:
        return
    with writing(".labels.png") as path:
        save_picture(path, found.labels, colours)
    others = {
        ".confidence.png": found.confidence_bytes,
        ".instances.png": None if is_many else found.instances,
    }
    for ending, pixels in others.items():
        if pixels is not None:
            with writing(ending) as path:
                path.write_bytes(to_png(pixels))


def overlay(
    image: np.ndarray,
    found: Prediction,
    classes: Sequence[Category],
    legend: Sequence[int] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The picture of an answer on a small `image`, and its class positions at that size.

    With a fixed `legend` of class positions, it does not name the scene.
    """
    assert found.pixels
    if found.labels is None:
        small, _ = found.pixels.best((image.shape[0], image.shape[1]))
    else:
        position = np.zeros(VOID + 1, np.uint8)
        position[[category.index for category in classes]] = range(len(classes))
        small = position[resize_labels(found.labels, image.shape)]
    corners = np.reshape([(b.left, b.top, b.right, b.bottom) for b in found.objects], (-1, 4))
    corners = rescale(corners, found.pixels.shape, image.shape)
    boxes = zip(corners.tolist(), (each.name for each in found.objects), strict=True)
    numbers = None
    if instances := found.instance_map:
        numbers = instances.only_accepted(instances.whole(small)[0])
    title = found.scene if legend is None else None
    return labelled(image, small, classes, boxes, title, numbers, legend), small


def counts_row(found: Prediction) -> dict[str, int]:
    totals = {"count": found.counts, "area": found.areas}
    return {f"{name}_{kind}": own[name] for name in found.counts for kind, own in totals.items()}


def save_joint(
    writing: Writing, image: np.ndarray, found: Prediction, classes: Sequence[Category]
) -> Rows:
    """Write a photo's overlay, and give its rows of `JOINT_TABLES` and of the counts."""
    picture, small = overlay(image, found, classes)
    with writing(".overlay.jpg") as path:
        save_picture(path, picture)
    shares = np.bincount(small.ravel(), minlength=len(classes)) / small.size
    return {
        "boxes": [vars(box) for box in found.boxes],
        "objects": [vars(each) for each in found.objects],
        "counts": [counts_row(found)],
        "presence": [
            {"name": name, "probability": probability, "share": share}
            for (name, probability), share in zip(found.presence.items(), shares, strict=True)
        ],
        "scenes": [
            {"scene": s, "probability": p, "chosen": s == found.scene}
            for s, p in found.scenes.items()
        ],
    }


def save_cascade(writing: Writing, image: np.ndarray, found: Prediction) -> Rows:
    """Write a photo's maps and overlay, and give its rows of `CASCADE_TABLES`."""
    panels = [captioned(image, [(name, None) for name in (found.event, found.scene) if name])]
    if found.depth is not None:
        with writing(".depth.tif") as path:
            save_picture(path, found.depth)
        farthest = float(found.depth.max())
        depths = heat_map(found.depth, 0, farthest, image.shape)
        panels.append(captioned(depths, [(f"0 to {farthest:.1f} m", None)]))
    if found.saliency is not None:
        with writing(".saliency.png") as path:
            save_picture(path, (255 * found.saliency + 0.5).astype(np.uint8))
        panels.append(captioned(heat_map(found.saliency, 0, 1, image.shape), [("saliency", None)]))
    with writing(".overlay.jpg") as path:
        save_picture(path, sheet([panels]))
    return {"labels": [{"event": found.event, "scene": found.scene}]}
