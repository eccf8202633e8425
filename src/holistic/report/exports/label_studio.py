"""Label Studio: tasks with predictions, and the labelling interface that they need."""

import itertools
import json
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

from holistic.report.colours import hex_colours
from holistic.report.exports.export import Export, PreLabels
from holistic.report.exports.markup import xml_text
from holistic.report.exports.outlines import joined, without_holes
from holistic.report.naming import path_from
from holistic.store.streams import json_list

_DECIMALS = 4
"""Of a percentage: a hundredth of a pixel in the largest photo."""


def _address(path: Path) -> str:
    """Where Label Studio serves a local file, if its document root is the working folder.

    It serves nothing outside that root, so any other photo is addressed from the top.
    """
    below = path_from(Path.cwd(), path)
    name = path.resolve().as_posix().lstrip("/") if below.startswith("../") else below
    return f"/data/local-files/?d={quote(os.fsencode(name))}"


class LabelStudio(Export):
    """A polygon for each object."""

    shared_files = ("label-studio.json", "label-studio.xml")

    def entry(self, labels: PreLabels) -> dict[str, Any]:
        height, width = labels.shape
        regions = []
        for number, (instance, pieces) in enumerate(labels.outlined, 1):
            points = (100 * joined(without_holes(pieces)) / (width, height)).round(_DECIMALS)
            value = {"points": points.tolist(), "polygonlabels": [instance.category.name]}
            regions.append(
                {
                    "id": f"object{number}",
                    "type": "polygonlabels",
                    "from_name": "label",
                    "to_name": "image",
                    "original_width": width,
                    "original_height": height,
                    "image_rotation": 0,
                    "score": instance.probability,
                    "value": value | {"closed": True},
                }
            )
        return {
            "data": {"image": _address(labels.path), "name": labels.name},
            "predictions": [{"model_version": "holistic", "result": regions}],
        }

    def _interface(self) -> str:
        view, colours = Element("View"), hex_colours(self.classes)
        SubElement(view, "Image", name="image", value="$image", zoom="true")
        control = SubElement(view, "PolygonLabels", name="label", toName="image")
        for category in self.drawn_classes:
            SubElement(control, "Label", value=category.name, background=colours[category.name])
        return xml_text(view)

    def shared_texts(
        self, entries: Iterator[Any], folder: Path, replaced: Collection[str]
    ) -> list[Iterable[str]]:
        path = folder / self.shared_files[0]
        earlier = json.loads(path.read_bytes()) if path.exists() else []
        kept = (task for task in earlier if task["data"]["name"] not in replaced)
        return [json_list(itertools.chain(kept, entries)), [self._interface()]]
