"""Finding and reading every tool's files in a folder, whichever format the config names.

So a batch that was corrected in another tool counts as soon as it is put with the others.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holistic.datasets.catalogue import Options
from holistic.datasets.files import parsing, read_json, read_xml, some
from holistic.datasets.matching import Matcher
from holistic.datasets.names import image_id
from holistic.datasets.survey import Survey
from holistic.datasets.tools import (
    coco,
    cvat,
    isat,
    label_studio,
    labelme,
    run_lengths,
    supervisely,
    via,
    yolo,
)
from holistic.datasets.tools.drawings import Drawing, Export
from holistic.errors import InputError

_DOCUMENTS: dict[str, Any] = {
    "coco": coco,
    "labelme": labelme,
    "cvat": cvat,
    "label_studio": label_studio,
    "isat": isat,
    "supervisely": supervisely,
    "via": via,
}
TITLES = {
    "coco": "COCO",
    "cvat": "CVAT XML",
    "isat": "ISAT",
    "label_studio": "Label Studio JSON",
    "labelme": "LabelMe",
    "mask_files": "black and white masks",
    "run_lengths": "run lengths",
    "supervisely": "Supervisely",
    "via": "VIA",
    "yolo": "YOLO",
}
_SIGNS_OF_LABELS = re.compile(rb'"(annotations|shapes|regions|objects|images)"|<annotations')
_BULKY = 50_000
"""Bytes. Reading a smaller file again is as quick as looking up what it held."""


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _without_photo(path: Path) -> Any:
    """A LabelMe file's content less its copy of the photo, and nothing for any other file."""
    try:
        content = read_json(path) if b'"shapes"' in _start(path) else None
    except InputError:
        return None
    if labelme.matches(content) and content and content.get("imageData"):
        return content | {"imageData": True}
    return None


def _documents(
    survey: Survey, paths: list[Path], matcher: Matcher, problems: list[str]
) -> Iterator[tuple[Path, Any]]:
    bulky = [p for p in paths if p.suffix.lower() == ".json" and p.stat().st_size > _BULKY]
    slim = dict(zip(bulky, survey.remembered(_without_photo, bulky), strict=True))
    for path in paths:
        try:
            if path.suffix.lower() != ".xml":
                yield path, slim.get(path) or read_json(path)
            elif b"<annotations" in _start(path):
                yield path, read_xml(path)
        except InputError as error:
            # Other programs' files may lie in the folder, and need not be valid.
            is_label = _SIGNS_OF_LABELS.search(_start(path).replace(b"\0", b""))
            if is_label or matcher.find(image_id(path, survey.root)):
                problems.append(str(error))


def _yolo_files(survey: Survey, matcher: Matcher, is_named: bool) -> list[Path]:
    """Text files beside photos may be captions, unless the config names the format."""
    texts = survey.files({".txt"})
    paired = [path for path in texts if matcher.find(image_id(path, survey.root))]
    if is_named:
        return [path for path in paired if path.stem.lower() != "classes"]
    folders = {path.parent for path in paired if yolo.matches(path)}
    return [path for path in paired if path.parent in folders]


def read_exports(
    survey: Survey, matcher: Matcher, options: Options, problems: list[str]
) -> dict[str, list[Export]]:
    """What each format's files say. `matcher` knows the photos by their paths from the root."""
    found: dict[str, list[Export]] = {}
    documents = [path for path in survey.files({".json", ".xml"}) if path.exists()]
    sheets = [path for path in survey.files({".csv", ".tsv"}) if path.exists()]
    if chosen := options.get("annotations"):
        if not (path := survey.root / chosen).is_file():
            raise InputError(f"{path}: not found; the config's `annotations` names it")
        is_sheet = path.suffix.lower() in (".csv", ".tsv")
        (sheets if is_sheet else documents).append(path)
    passed_over = []
    for path, content in _documents(survey, list(dict.fromkeys(documents)), matcher, problems):
        name = next((name for name, tool in _DOCUMENTS.items() if tool.matches(content)), None)
        if name is None:
            continue
        if chosen and name == options["format"] and path != survey.root / chosen:
            passed_over.append(path.name)
            continue
        try:
            with parsing(path, TITLES[name]):
                found.setdefault(name, []).append(_DOCUMENTS[name].read(path, content, survey))
        except InputError as error:
            problems.append(str(error))
    for path in dict.fromkeys(sheets):
        if rows := run_lengths.rows_of(path):
            with parsing(path, "as run lengths"):
                export = run_lengths.read(path, rows, options.get("run_order"))
            found.setdefault("run_lengths", []).append(export)
    if passed_over:
        cause = f"other files, since `annotations` names one ({some(passed_over)})"
        found.setdefault(options["format"], []).append(
            Export([], skipped=Counter({cause: len(passed_over)}))
        )
    if texts := _yolo_files(survey, matcher, options.get("format") == "yolo"):
        found["yolo"] = [yolo.read(texts, survey, problems)]
    return found


def remarks(drawings: list[Drawing], exports: list[Export], line_width: int) -> Iterator[str]:
    """What became of each shape that is not an outline."""
    outlines = [
        outline for drawing in drawings if not drawing.is_weak for outline in drawing.outlines
    ]
    kinds = Counter(o.kind if o.paths or o.raster else "stray" for o in outlines)
    if weak := sum(drawing.is_weak for drawing in drawings):
        yield (
            f"{weak} photos have only points, boxes, scribbles or tags, so their other pixels are "
            "unknown. If the shapes are outlines, set `unpainted: background`"
        )
    if kinds["line"] or kinds["point"]:
        yield (
            f"{kinds['line']} lines and {kinds['point']} points are painted {line_width} pixels "
            "wide; `line_width` changes that, and `ignore` leaves a class out"
        )
    if kinds["rectangle"]:
        yield f"{kinds['rectangle']} rectangles are painted whole, as the tool's own export does"
    if kinds["box"]:
        yield f"{kinds['box']} boxes have no outline, so the pixels inside them are ignored"
    skipped = sum((export.skipped for export in exports), Counter[str]())
    skipped["polygons of under three points"] += kinds["stray"]
    if +skipped:
        yield "not used: " + ", ".join(f"{count} {what}" for what, count in (+skipped).items())
