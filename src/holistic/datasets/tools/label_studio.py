"""Label Studio's JSON and JSON-MIN, and the PNG files of its brush export.

Only `annotations` are labels. `predictions` are what a model offered, and `drafts` are unfinished.
"""

import functools
import re
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from holistic.datasets.names import split_among
from holistic.datasets.survey import Survey
from holistic.datasets.tools.drawings import (
    Drawing,
    Export,
    Outline,
    Size,
    class_name,
    ellipse,
    flat,
    frame_from,
    polygons,
    rectangle,
)
from holistic.datasets.tools.rasters import BrushRuns, EmbeddedPicture, PictureFile
from holistic.datasets.walking import IMAGE_SUFFIXES
from holistic.store.fingerprint import files_fingerprint

BRUSH_FILE = re.compile(r"task-(\d+)-annotation-(\d+)-by-(.+)-\d+")
"""The last group is `<annotator>-<control>-<class>`, and any of the three may hold hyphens."""
_PER_CENT = (100, 100)


def _tasks(content: Any) -> list[Any]:
    """Cloud storage gets one annotation a file, with its task inside."""
    if isinstance(content, dict) and "result" in content and isinstance(content.get("task"), dict):
        return [content["task"] | {"annotations": [content]}]
    return content if isinstance(content, list) else [content]


def matches(content: Any) -> bool:
    first = next(iter(_tasks(content)), None)
    if not isinstance(first, dict):
        return False
    is_full = isinstance(first.get("data"), dict) and bool(
        {"annotations", "completions", "predictions"} & set(first)
    )
    return is_full or {"annotation_id", "annotator"} <= set(first)


def _photo_name(data: dict[str, Any]) -> str:
    for value in (data.get("image"), *data.values()):
        if isinstance(value, str):
            address = urlsplit(value)
            # Local storage serves a file as /data/local-files/?d=<path>.
            name = parse_qs(address.query).get("d", [unquote(address.path)])[0]
            for form in (name, value):
                if PurePosixPath(form).suffix.lower() in IMAGE_SUFFIXES:
                    return form
    raise ValueError("a task names no image file")


def _regions(annotation: dict[str, Any]) -> list[dict[str, Any]]:
    """Each region's fields. Its shape and its label may be two results with one id."""
    regions: dict[object, dict[str, Any]] = {}
    for number, result in enumerate(annotation["result"]):
        if "value" in result:
            regions.setdefault(result.get("id") or number, {}).update(result | result["value"])
    return list(regions.values())


def _label(region: dict[str, Any]) -> str | None:
    labels = [value for key, value in region.items() if key.endswith("labels") and value]
    return class_name(labels[0][0]) if labels else None


def _geometry(path: Path, region: dict[str, Any], frame: Size) -> dict[str, Any] | None:
    def pixels(*values: Any) -> list[float]:
        return [value * frame[1 - k % 2] / 100 for k, value in enumerate(flat(values))]

    degrees = float(region.get("rotation") or 0)
    if "rle" in region:
        return {"kind": "raster", "raster": BrushRuns(frame, bytes(list(region["rle"])))}
    if "imageDataURL" in region:
        picture = EmbeddedPicture(path, region["imageDataURL"].partition(",")[2])
        return {"kind": "raster", "raster": picture}
    if "points" in region:
        return {"kind": "polygon", "paths": polygons([pixels(region["points"])])}
    if "x" not in region:
        return None
    x, y = pixels(region["x"], region["y"])
    if "radiusX" in region:
        radii = pixels(region["radiusX"], region["radiusY"])
        return {"kind": "polygon", "paths": [ellipse((x, y), radii, degrees)]}
    if "height" in region:
        width, height = pixels(region["width"], region["height"])
        ring = rectangle((x, y, x + width, y + height), degrees, about=(x, y))
        return {"kind": "polygon" if degrees else "rectangle", "paths": [ring]}
    return {"kind": "point", "paths": [[x, y]]}


@functools.lru_cache(1)
def _brush_files(survey: Survey) -> dict[tuple[str, str], list[tuple[str, Path]]]:
    """By task and annotation, each with the part of its name that ends in its class."""
    files: dict[tuple[str, str], list[tuple[str, Path]]] = {}
    for path in survey.files({".png"}):
        if found := BRUSH_FILE.fullmatch(path.stem):
            files.setdefault((found[1], found[2]), []).append((found[3], path))
    return files


def _from_files(names: set[str], files: list[tuple[str, Path]]) -> list[Outline]:
    """Brush strokes that the JSON names but does not hold."""
    outlines = []
    for ending, path in files:
        if fitting := [name for name in sorted(names) if ending.endswith(f"-{name}")]:
            picture = PictureFile(path, files_fingerprint([path]))
            outlines.append(Outline(max(fitting, key=len), "raster", raster=picture))
    if missing := names - {outline.name for outline in outlines}:
        raise ValueError(f"a brush stroke of {min(missing)} has neither `rle` nor a PNG file")
    return outlines


def _expanded(rows: list[Any]) -> list[dict[str, Any]]:
    """JSON-MIN, which has a flat row an annotation, as tasks."""
    tasks: dict[object, dict[str, Any]] = {}
    for row in rows:
        task = tasks.setdefault(row["id"], {"id": row["id"], "data": row, "annotations": []})
        values = (item for value in row.values() if isinstance(value, list) for item in value)
        results = [{"value": value} for value in values if isinstance(value, dict)]
        if row.get("annotation_id"):
            task["annotations"].append(row | {"id": row["annotation_id"], "result": results})
    return list(tasks.values())


def _precedence(annotation: dict[str, Any]) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or "")


def read(path: Path, content: Any, survey: Survey) -> Export:
    tasks, drawings = _tasks(content), []
    skipped: Counter[str] = Counter()
    for task in _expanded(tasks) if "annotation_id" in tasks[0] else tasks:
        given = task.get("annotations") or task.get("completions") or []
        done = [each for each in given if not each.get("was_cancelled") and not each.get("skipped")]
        if not done:
            skipped["tasks that nobody has annotated"] += 1
            continue
        skipped["earlier annotations of the same task"] += len(done) - 1
        annotation = sorted(done, key=_precedence)[-1]
        regions = _regions(annotation)
        sizes = (frame_from(r.get("original_height"), r.get("original_width")) for r in regions)
        frame = next(filter(None, sizes), _PER_CENT)
        outlines, brushed, tags = [], set(), list[str]()
        for region in regions:
            name, geometry = _label(region), _geometry(path, region, frame)
            if name and geometry:
                outlines.append(Outline(name, **geometry))
            elif name and "brushlabels" in region:
                brushed.add(name)
            elif "choices" in region and not geometry:
                tags += map(class_name, region["choices"])
            else:
                kind = region.get("type", "other")
                skipped["shapes without a class" if geometry else f"{kind} results"] += 1
        if brushed:
            files = _brush_files(survey).get((str(task["id"]), str(annotation["id"])), [])
            outlines += _from_files(brushed, files)
        drawing = Drawing(
            path,
            (_photo_name(task["data"]),),
            frame,
            outlines,
            view="stretched",
            split=split_among(path.stem),
            finished=not regions,
            tags=tuple(tags),
        )
        drawings.append(drawing)
    return Export(drawings, skipped=+skipped)
