"""COCO JSON with polygons or run-length masks, in one file or one for each split."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from holistic.datasets.catalogue import Catalogue, Entry, Options
from holistic.datasets.drawings import Drawing, Outline, drawn_catalogue, usable_polygons
from holistic.datasets.files import Matcher, by_id, read_json, some, split_of
from holistic.datasets.walking import walk
from holistic.errors import InputError


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations", "categories"} <= set(content)


def _outline(annotation: dict[str, Any], name: str) -> Outline | None:
    shape, crowd = annotation.get("segmentation"), bool(annotation.get("iscrowd"))
    if shape and isinstance(shape, dict):
        return Outline(name, rle={"size": shape["size"], "counts": shape["counts"]}, crowd=crowd)
    if shape and any(shape):
        polygons = usable_polygons(shape if isinstance(shape[0], list) else [shape])
        return Outline(name, polygons, crowd=crowd) if polygons else None
    left, top, width, height = annotation["bbox"]
    return Outline(name, box=(left, top, left + width, top + height), crowd=crowd)


def _drawings(path: Path, content: dict[str, Any]) -> Iterator[tuple[str, Drawing]]:
    """The file name and drawing of each image with annotations. The others are not labelled yet."""
    names = {category["id"]: str(category["name"]).strip() for category in content["categories"]}
    outlines: dict[Any, list[Outline]] = {image["id"]: [] for image in content["images"]}
    if len(outlines) < len(content["images"]):
        raise ValueError("two images have the same id")
    for annotation in content["annotations"]:
        for key, known in (("image_id", outlines), ("category_id", names)):
            if annotation[key] not in known:
                raise ValueError(f"an annotation has {key} {annotation[key]}, which is not listed")
        if outline := _outline(annotation, names[annotation["category_id"]]):
            outlines[annotation["image_id"]].append(outline)
    # Tools mark every run-length mask as a crowd. It means one only beside single objects.
    single = {outline.name for image in outlines.values() for outline in image if not outline.crowd}
    for image in content["images"]:
        if own := [replace(o, crowd=o.crowd and o.name in single) for o in outlines[image["id"]]]:
            frame = (int(image["height"]), int(image["width"])) if image.get("height") else None
            yield str(image["file_name"]), Drawing(path, frame, own)


def catalogue(root: Path, options: Options) -> Catalogue:
    listing = Catalogue([])
    images = by_id(
        walk(root / options.get("images", "")), root / options.get("images", ""), listing.problems
    )
    entries = {name: Entry(name, {"image": path}, split_of(name)) for name, path in images.items()}
    paths = [root / options["annotations"]] if "annotations" in options else walk(root, {".json"})
    files = {path: content for path in paths if is_coco(content := read_json(path))}
    if not files:
        raise InputError(f"{root}: has no JSON file with images, annotations and categories")
    matcher, indices, stuff = Matcher(images), {}, set()
    for path, content in files.items():
        try:
            drawings = list(_drawings(path, content))
            for category in content["categories"]:
                indices[name := str(category["name"]).strip()] = int(category["id"])
                stuff |= set() if category.get("isthing", 1) else {name}
        except (KeyError, TypeError, ValueError) as error:
            cause = f"a record has no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}: is not usable COCO ({cause})") from None
        words, missing = "/".join(re.split(r"[_.\- ]", path.stem)), []
        place = path.parent.relative_to(root).as_posix() if path.is_relative_to(root) else "."
        for reference, drawing in drawings:
            beside = f"{place}/{reference}" if place != "." else reference
            if len(found := matcher.find(beside)) != 1:
                beside = f"{words}/{beside}"
            if (match := matcher.one(beside, path, listing.problems)) is None:
                missing += [] if found else [reference]
            elif entries[match].inline:
                listing.problems.append(
                    f"{path}: labels {match}, as {entries[match].inline.source} does"
                )
            else:
                split = entries[match].split or split_of(f"{place}/{words}/")
                entries[match] = replace(entries[match], inline=drawing, split=split)
        if missing:
            listing.notes.append(f"{path}: no image for {some(missing)}")
    return drawn_catalogue(
        replace(listing, entries=list(entries.values())), options, indices, stuff
    )
