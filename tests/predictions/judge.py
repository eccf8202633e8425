"""Loads exports with the tools' own packages, and saves what those make of them.

    python judge.py PHOTOS EXPORTS RESULT.npz

It runs in an environment of its own, since those packages need other versions of ours. For each
tool and photo it saves an image of class names, and the class name of each object.
"""

import json
import shutil
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import datumaro
import numpy as np
import supervision
from label_studio_sdk.label_interface import LabelInterface
from labelme._label_file import read_label_file  # It has no public reader.
from labelme._utils._mask import shape_to_mask
from PIL import Image
from pycocotools import mask as coco
from pycocotools.coco import COCO


def filled(points, size):
    return coco.decode(coco.merge(coco.frPyObjects([np.ravel(points).tolist()], *size)))


def by_pycocotools(photos, exports):
    content = COCO(exports / "coco.json")
    for image in content.imgs.values():
        yield (
            image["file_name"],
            [
                (each["id"], content.cats[each["category_id"]]["name"], content.annToMask(each))
                for each in content.imgToAnns[image["id"]]
            ],
        )


def by_datumaro(photos, path, kind):
    dataset = datumaro.Dataset.import_from(str(path), kind)
    names = dataset.categories()[datumaro.AnnotationType.label]
    for item in dataset:
        (photo,) = photos.glob(f"{item.id}.*")
        size = Image.open(photo).size[::-1]
        yield (
            photo.name,
            [
                (
                    shape.group or -number,
                    names[shape.label].name,
                    shape.image if isinstance(shape, datumaro.Mask) else filled(shape.points, size),
                )
                for number, shape in enumerate(item.annotations, 1)
                if not isinstance(shape, datumaro.Bbox)
            ],
        )


def by_labelme(photos, exports):
    for photo in photos.iterdir():
        shapes = read_label_file(filename=str(exports / f"{photo.stem}.json")).shapes
        size = Image.open(photo).size[::-1]
        yield (
            photo.name,
            [
                (s["group_id"] or -number, s["label"], shape_to_mask(size, s["points"]))
                for number, s in enumerate(shapes, 1)
            ],
        )


def by_label_studio(photos, exports):
    interface = LabelInterface((exports / "label-studio.xml").read_text())
    interface.validate()
    for task in json.loads((exports / "label-studio.json").read_text()):
        (prediction,) = task["predictions"]
        assert interface.validate_task({"data": task["data"]})
        assert not interface.validate_prediction(prediction, return_errors=True)
        photo = Path(parse_qs(urlsplit(task["data"]["image"]).query)["d"][0])
        size = Image.open(photo).size
        values = [region["value"] for region in prediction["result"]]
        yield (
            photo.name,
            [
                (k, v["polygonlabels"][0], filled(np.multiply(v["points"], size) / 100, size[::-1]))
                for k, v in enumerate(values)
            ],
        )


def by_supervision(photos, exports):
    """Datumaro's YOLO reader takes only boxes."""
    dataset = supervision.DetectionDataset.from_yolo(
        str(photos), str(exports / "labels"), str(exports / "data.yaml"), force_masks=True
    )
    for path, _, found in dataset:
        yield (
            Path(path).name,
            [(k, dataset.classes[found.class_id[k]], found.mask[k]) for k in range(len(found))],
        )


def main(photos, exports, result):
    coco_folder, cvat_folder = result.with_name("coco"), result.with_name("cvat")
    shutil.copytree(photos, coco_folder / "images/default")
    shutil.copytree(photos, cvat_folder / "images")
    (coco_folder / "annotations").mkdir()
    shutil.copy(exports / "cvat.xml", cvat_folder)
    shutil.copy(exports / "coco.json", coco_folder / "annotations/instances_default.json")
    judges = {
        "coco": by_pycocotools(photos, exports),
        "coco in datumaro": by_datumaro(photos, coco_folder, "coco_instances"),
        "cvat": by_datumaro(photos, cvat_folder, "cvat"),
        "labelme": by_labelme(photos, exports),
        "label-studio": by_label_studio(photos, exports),
        "yolo": by_supervision(photos, exports),
    }
    arrays = {}
    for tool, loaded in judges.items():
        for photo, shapes in loaded:
            names = np.full(Image.open(photos / photo).size[::-1], "background", "U20")
            for _, name, mask in shapes:
                names[mask > 0] = name
            objects = {key: name for key, name, _ in shapes}
            arrays[f"{tool}/{photo}/pixels"] = names
            arrays[f"{tool}/{photo}/objects"] = np.array(sorted(objects.values()), str)
    np.savez_compressed(result, **arrays)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
