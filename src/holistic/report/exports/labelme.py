"""LabelMe: a JSON file for each photo, which points to the photo."""

import json
from pathlib import Path

from holistic.report.exports.export import Export, PreLabels
from holistic.report.exports.outlines import without_holes
from holistic.report.naming import path_from

_VERSION = "5.0.1"
"""LabelMe wants a version in each file. These are the fields of its fifth."""


class LabelMe(Export):
    """A polygon for each piece. The pieces of one object share a group."""

    def photo_file(self, stem: str) -> str:
        return f"{stem}.json"

    def photo_text(self, labels: PreLabels, path: Path) -> str:
        shapes = [
            {
                "label": instance.category.name,
                "points": polygon.tolist(),
                "group_id": number if len(pieces) > 1 else None,
                "shape_type": "polygon",
                "flags": {},
            }
            for number, (instance, pieces) in enumerate(labels.outlined, 1)
            for polygon in without_holes(pieces)
        ]
        content: dict[str, object] = {
            "version": _VERSION,
            "flags": {},
            "shapes": shapes,
            "imagePath": path_from(path.parent, labels.path),
            "imageData": None,
            "imageHeight": labels.shape[0],
            "imageWidth": labels.shape[1],
        }
        return json.dumps(content) + "\n"
