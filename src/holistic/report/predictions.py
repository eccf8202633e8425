"""The files that `holistic predict` writes for one image, and the rows it adds to the tables."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pycocotools import mask as coco

from holistic.boxes import rescale, window
from holistic.prediction import Prediction
from holistic.report.painting import captioned, heat_map, labelled, palette, save_picture, sheet
from holistic.sample import VOID, Category, resize_labels

Rows = dict[str, list[dict[str, Any]]]

_TEXT, _NUMBER = pa.string(), pa.float64()
JOINT_TABLES = {
    "boxes": {
        "name": _TEXT,
        **dict.fromkeys(("probability", "left", "top", "right", "bottom"), _NUMBER),
    },
    "presence": {"name": _TEXT, "probability": _NUMBER, "share": _NUMBER},
    "scenes": {"scene": _TEXT, "probability": _NUMBER, "chosen": pa.bool_()},
}
CASCADE_TABLES = {"labels": {"event": _TEXT, "scene": _TEXT}}
ABOUT = {
    "boxes": "Objects in each `image`, with corners in pixels of the upright photo.",
    "presence": "The `probability` that a class is in the `image`, and its `share` of the pixels.",
    "scenes": "The `probability` of each `scene` type, and which one was `chosen`.",
    "labels": "The `event` and `scene` of each `image`.",
}


def _beside(stem: Path, ending: str) -> Path:
    return stem.with_name(stem.name + ending)


def save_joint(
    stem: Path, image: np.ndarray, found: Prediction, classes: Sequence[Category]
) -> Rows:
    assert found.labels is not None
    save_picture(_beside(stem, ".labels.png"), found.labels, palette(classes, by_index=True))
    position = np.zeros(VOID + 1, np.uint8)
    position[[category.index for category in classes]] = range(len(classes))
    small = position[resize_labels(found.labels, image.shape)]
    boxes = [
        (
            rescale(
                np.array([b.left, b.top, b.right, b.bottom]), found.labels.shape, image.shape
            ).tolist(),
            b.name,
        )
        for b in found.boxes
    ]
    save_picture(_beside(stem, ".overlay.jpg"), labelled(image, small, classes, boxes, found.scene))
    shares = np.bincount(small.ravel(), minlength=len(classes)) / small.size
    return {
        "boxes": [asdict(box) for box in found.boxes],
        "presence": [
            {"name": name, "probability": probability, "share": share}
            for (name, probability), share in zip(found.presence.items(), shares, strict=True)
        ],
        "scenes": [
            {"scene": s, "probability": p, "chosen": s == found.scene}
            for s, p in found.scenes.items()
        ],
    }


def save_cascade(stem: Path, image: np.ndarray, found: Prediction) -> Rows:
    panels = [captioned(image, [(name, None) for name in (found.event, found.scene) if name])]
    if found.depth is not None:
        save_picture(_beside(stem, ".depth.tif"), found.depth)
        farthest = float(found.depth.max())
        panels.append(
            captioned(
                heat_map(found.depth, 0, farthest, image.shape), [(f"0 to {farthest:.1f} m", None)]
            )
        )
    if found.saliency is not None:
        save_picture(_beside(stem, ".saliency.png"), (255 * found.saliency + 0.5).astype(np.uint8))
        panels.append(captioned(heat_map(found.saliency, 0, 1, image.shape), [("saliency", None)]))
    save_picture(_beside(stem, ".overlay.jpg"), sheet([panels]))
    return {"labels": [{"event": found.event, "scene": found.scene}]}


def coco_annotations(found: Prediction, classes: Sequence[Category]) -> list[dict[str, Any]]:
    """Each box with its class's pixels inside it, then each class's remaining pixels."""
    annotations, labels = [], np.asfortranarray(found.labels)

    def add(category: Category, region: np.ndarray, score: float, crowd: bool) -> None:
        rle = coco.encode(region.view(np.uint8))
        if area := int(coco.area(rle)):
            shape = {"size": rle["size"], "counts": rle["counts"].decode()}
            fields = {
                "area": area,
                "bbox": coco.toBbox(rle).tolist(),
                "score": score,
                "iscrowd": int(crowd),
            }
            annotations.append({"category_id": category.index, "segmentation": shape, **fields})

    for category in classes:
        if category.is_background or not (rest := labels == category.index).any():
            continue
        for box in (box for box in found.boxes if box.name == category.name):
            where = window(np.array([box.left, box.top, box.right, box.bottom]))
            region = np.zeros_like(rest)
            region[where], rest[where] = rest[where], False
            add(category, region, box.probability, crowd=False)
        add(category, rest, found.presence[category.name], crowd=category.is_object)
    return annotations
