"""CVAT for images 1.1: one XML file."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from holistic.report.colours import hex_colours
from holistic.report.exports.export import Export, PreLabels
from holistic.report.exports.markup import xml_safe, xml_text
from holistic.report.exports.objects import Blob


def _mask_fields(instance: Blob) -> dict[str, str]:
    """Run lengths along the rows of the object's window, starting with pixels outside it."""
    flat = instance.pixels.ravel()
    changes = np.flatnonzero(np.diff(flat, prepend=False))
    lengths = np.diff(changes, prepend=0, append=flat.size)
    height, width = instance.pixels.shape
    place = {"left": instance.left, "top": instance.top, "width": width, "height": height}
    return {"rle": ", ".join(map(str, lengths))} | {key: str(n) for key, n in place.items()}


def _earlier_images(path: Path, replaced: Collection[str]) -> Iterator[Element]:
    if path.exists():
        names = set(map(xml_safe, replaced))
        for _, element in ElementTree.iterparse(path):
            if element.tag == "image":
                yield from [element] if element.get("name") not in names else []
                element.clear()


class Cvat(Export):
    """Polygons, grouped where an object has several, and masks for objects with holes."""

    shared_files = ("cvat.xml",)

    def entry(self, labels: PreLabels) -> str:
        height, width = map(str, labels.shape)
        image = Element("image", id="0", name=labels.name, width=width, height=height)
        for number, (instance, pieces) in enumerate(labels.outlined, 1):
            fields = {
                "label": instance.category.name,
                "source": "auto",
                "occluded": "0",
                "z_order": "0",
            }
            if any(piece.holes for piece in pieces):
                SubElement(image, "mask", fields | _mask_fields(instance))
                continue
            fields |= {"group_id": str(number)} if len(pieces) > 1 else {}
            for piece in pieces:
                points = ";".join(f"{x:.1f},{y:.1f}" for x, y in piece.outer)
                SubElement(image, "polygon", fields, points=points)
        return xml_text(image)

    def _text(self, images: Iterable[Element]) -> Iterator[str]:
        meta, colours = Element("meta"), hex_colours(self.classes)
        listed = SubElement(SubElement(meta, "task"), "labels")
        for category in self.drawn_classes:
            label = SubElement(listed, "label")
            SubElement(label, "name").text = category.name
            SubElement(label, "color").text = colours[category.name]
            SubElement(label, "type").text = "any"
            SubElement(label, "attributes")
        yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n'
        yield xml_text(meta)
        for number, image in enumerate(images):
            image.set("id", str(number))
            yield xml_text(image)
        yield "</annotations>\n"

    def shared_texts(
        self, entries: Iterator[Any], folder: Path, replaced: Collection[str]
    ) -> list[Iterable[str]]:
        earlier = _earlier_images(folder / self.shared_files[0], replaced)
        return [self._text(itertools.chain(earlier, map(ElementTree.fromstring, entries)))]
