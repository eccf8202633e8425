"""COCO JSON with polygons or run-length masks."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from holistic.datasets.names import split_among
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    class_name,
    flat,
    frame_from,
    polygons,
    rectangle,
)
from holistic.datasets.tools.painting import overhangs
from holistic.datasets.tools.rasters import CocoRuns


def matches(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations", "categories"} <= set(content)


def _id(value: Any) -> str:
    """Some tools write an id as a number in one place, and as text or a float in another."""
    return str(value).removesuffix(".0")


def _outline(annotation: dict[str, Any], name: str) -> Outline:
    shape, crowd = annotation.get("segmentation"), bool(int(annotation.get("iscrowd") or 0))
    if shape and isinstance(shape, dict):
        rows, columns = map(int, shape["size"])
        runs = CocoRuns((rows, columns), shape["counts"])
        return Outline(name, "raster", raster=runs, crowd=crowd)
    if shape and any(shape):
        rings = polygons(shape if isinstance(shape[0], list) else [shape])
        return Outline(name, "polygon", rings, crowd=crowd)
    left, top, width, height = flat(annotation["bbox"])
    return Outline(name, "box", [rectangle((left, top, left + width, top + height))], crowd=crowd)


def _classes_with_crowds(outlines: list[Outline], annotations: list[Any]) -> set[str]:
    """Many tools set `iscrowd` on every run-length mask. In such a file it can mean a crowd only
    where single objects outnumber the marked ones, and never in CVAT's.
    """
    single = Counter(outline.name for outline in outlines if not outline.crowd)
    if any(bool(outline.raster) != outline.crowd and outline.raster for outline in outlines):
        return set(single)
    if any("occluded" in (annotation.get("attributes") or ()) for annotation in annotations):
        return set()
    marked = Counter(outline.name for outline in outlines if outline.crowd and outline.raster)
    return {name for name in single if single[name] > marked[name] or not marked[name]}


def _with_view(drawings: list[Drawing], info: str) -> list[Drawing]:
    """Outlines that fit only their frame turned round show that the tool drew all upright."""
    if "label studio" in info:
        return [replace(drawing, view="stretched") for drawing in drawings]
    if any(d.frame and overhangs(d, d.frame) and not overhangs(d, d.frame[::-1]) for d in drawings):
        return [replace(drawing, view="misstated") for drawing in drawings]
    return drawings


def read(path: Path, content: Any, survey: Survey) -> Export:
    annotations = content["annotations"]
    if any("segments_info" in annotation for annotation in annotations):
        return Export([], skipped=Counter({"panoptic files (use instances_*.json)": 1}))
    if any(
        "caption" in annotation and "category_id" not in annotation for annotation in annotations
    ):
        return Export([])
    instances = path.with_name(path.name.replace("person_keypoints", "instances"))
    if instances != path and instances.exists():  # It repeats the people of that file.
        return Export([])
    names = {_id(each["id"]): class_name(each["name"]) for each in content["categories"]}
    outlines: dict[str, list[Outline]] = {_id(image["id"]): [] for image in content["images"]}
    if len(outlines) < len(content["images"]):
        raise ValueError("two images have the same id")
    for annotation in annotations:
        for key, known in (("image_id", outlines), ("category_id", names)):
            if _id(annotation[key]) not in known:
                raise ValueError(f"an annotation has {key} {annotation[key]}, which is not listed")
        name = names[_id(annotation["category_id"])]
        outlines[_id(annotation["image_id"])].append(_outline(annotation, name))
    crowded = _classes_with_crowds([o for own in outlines.values() for o in own], annotations)
    info = str(content.get("info")).casefold()
    # Roboflow exports only finished photos, so one without shapes is a "null" example.
    finished = "roboflow" in info or path.name == "_annotations.coco.json"
    drawings = [
        Drawing(
            path,
            (str(image["file_name"]),),
            frame_from(image.get("height"), image.get("width")),
            [
                replace(outline, crowd=False)
                if outline.crowd and outline.name not in crowded
                else outline
                for outline in outlines[_id(image["id"])]
            ],
            view="unknown",
            split=split_among(path.stem),
            finished=finished,
        )
        for image in content["images"]
    ]
    return Export(
        _with_view(drawings, info),
        {name: int(index) for index, name in names.items() if index.isdecimal()},
        {names[_id(each["id"])] for each in content["categories"] if not each.get("isthing", 1)},
    )
