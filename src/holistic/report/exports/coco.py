"""COCO JSON."""

import itertools
import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from holistic.report.exports.export import Export, PreLabels
from holistic.report.exports.objects import Blob, objects_of
from holistic.store.streams import json_list

Record = dict[str, Any]


def _run_lengths(instance: Blob, shape: tuple[int, ...]) -> Record:
    mask = np.zeros(shape, np.uint8, order="F")
    height, width = instance.pixels.shape
    mask[instance.top :, instance.left :][:height, :width] = instance.pixels
    encoded = coco.encode(mask)
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def _earlier_entries(path: Path) -> Iterator[Record]:
    """A file's photos in the form of `Coco.entry`."""
    if not path.exists():
        return
    content = json.loads(path.read_bytes())
    names = {category["id"]: category["name"] for category in content["categories"]}
    entries = {image.pop("id"): {"image": image, "objects": []} for image in content["images"]}
    for annotation in content["annotations"]:
        name = names[annotation["category_id"]]
        entries[annotation["image_id"]]["objects"].append((name, annotation))
    yield from entries.values()


class Coco(Export):
    """Polygons, and run lengths for objects with holes, which COCO's polygons cannot have."""

    shared_files = ("coco.json",)

    def _segmented(self, labels: PreLabels) -> Iterator[tuple[Blob, Any]]:
        for instance, pieces in labels.outlined:
            if any(piece.holes for piece in pieces):
                yield instance, _run_lengths(instance, labels.shape)
            else:
                yield instance, [piece.outer.ravel().tolist() for piece in pieces]

    def entry(self, labels: PreLabels) -> Record:
        objects = []
        for each, segmentation in self._segmented(labels):
            annotation = {
                "segmentation": segmentation,
                "area": int(np.count_nonzero(each.pixels)),
                "bbox": [each.left, each.top, *each.pixels.shape[::-1]],
                "score": each.probability,
                "iscrowd": 0,
            }
            objects.append((each.category.name, annotation))
        image = {"file_name": labels.name, "height": labels.shape[0], "width": labels.shape[1]}
        return {"image": image, "objects": objects}

    def _text(self, entries: Iterable[Record]) -> Iterator[str]:
        # Importers take the category 0 for "no label".
        shift = int(any(category.index == 0 for category in self.drawn_classes))
        ids = {category.name: category.index + shift for category in self.drawn_classes}
        stuff = {category.name for category in self.classes if not category.is_object}
        images: list[Record] = []
        numbers = itertools.count(1)

        def annotations() -> Iterator[Record]:
            for entry in entries:
                images.append({"id": len(images) + 1, **entry["image"]})
                for name, fields in entry["objects"]:
                    if name not in ids:
                        ids[name] = max(ids.values()) + 1
                    own = {"id": next(numbers), "image_id": len(images), "category_id": ids[name]}
                    yield fields | own

        yield '{"info": {}, "licenses": [], "annotations": '
        yield from json_list(annotations())
        yield ', "images": '
        yield from json_list(images)
        yield ', "categories": '
        yield from json_list(
            {"id": number, "name": name, "isthing": int(name not in stuff)}
            for name, number in ids.items()
        )
        yield "}\n"

    def shared_texts(
        self, entries: Iterator[Any], folder: Path, replaced: Collection[str]
    ) -> list[Iterable[str]]:
        earlier = _earlier_entries(folder / self.shared_files[0])
        kept = (entry for entry in earlier if entry["image"]["file_name"] not in replaced)
        return [self._text(itertools.chain(kept, entries))]


class ExactCoco(Coco):
    """Run lengths for every object, which keep each pixel."""

    def _segmented(self, labels: PreLabels) -> Iterator[tuple[Blob, Any]]:
        for instance in objects_of(labels.found, labels.classes):
            yield instance, _run_lengths(instance, labels.shape)
