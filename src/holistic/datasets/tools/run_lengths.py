"""Run lengths in a CSV file, as in Kaggle's competitions."""

import re
from collections import Counter
from pathlib import Path

from holistic.datasets.names import split_among
from holistic.datasets.sheets import Row, read_sheet
from holistic.datasets.tools.drawings import Drawing, Export, Outline, class_name
from holistic.datasets.tools.rasters import Spans
from holistic.errors import InputError

# fmt: off
_COLUMNS = {
    "id": (
        "imageid", "image", "img", "imagename", "filename", "file", "imageidclassid", "imagelabel",
    ),
    "runs": (
        "encodedpixels", "rle", "rlemask", "maskrle", "encoding", "segmentation", "annotation",
    ),
    "class": ("classid", "classname", "label", "category", "categoryid", "celltype", "organ"),
}
# fmt: on
_RUNS = re.compile(r"\d+(?: +\d+)++")
_NOTHING = ("", "-1", "nan")
_PHOTO_AND_CLASS = re.compile(r"(.+\.(?:jpe?g|png|tiff?|bmp))_(.+)", re.IGNORECASE)


def rows_of(path: Path) -> list[Row]:
    """The rows of a file of run lengths, and none of any other."""
    if "submission" in path.stem.casefold():  # Its runs are made up, to show the form.
        return []
    try:
        rows = read_sheet(path, _COLUMNS, required=("runs",))
    except InputError:
        with path.open("rb") as file:
            if re.search(rb"(?i)encoded.?pixels", file.read(4096)):
                raise
        return []
    return rows if any(_RUNS.fullmatch(row["runs"]) for row in rows) else []


def read(path: Path, rows: list[Row], order: str | None) -> Export:
    """`order` is `columns` or `rows`, if the config says which way the runs go."""
    outlines: dict[str, list[Outline]] = {}
    indices = {}
    for row in rows:
        joined = _PHOTO_AND_CLASS.fullmatch(row["id"])
        photo, label = joined.groups() if joined else (row["id"], row["class"])
        own = outlines.setdefault(photo, [])
        if row["runs"].casefold() in _NOTHING:
            continue
        if not _RUNS.fullmatch(row["runs"]) or len(row["runs"].split()) % 2:
            raise InputError(f"{row.place}: its runs are not pairs of a start and a length")
        if "class" in row.cells and not label:
            raise InputError(f"{row.place}: has runs but no class")
        name = class_name(label or "object").casefold()
        if number := re.fullmatch(r"(\d+)(?:[.,]0)?", name):
            name = f"class_{int(number[1])}"
            indices[name] = int(number[1])
        own.append(Outline(name, "raster", raster=Spans(row["runs"], order)))
    counts = Counter((photo, outline.name) for photo, own in outlines.items() for outline in own)
    objects = max(counts.values(), default=0) > 1
    split = split_among(path.stem)
    drawings = [
        Drawing(path, (photo,), None, own, split=split, finished=True, objects=objects)
        for photo, own in outlines.items()
    ]
    return Export(drawings, indices, set() if objects else {name for _, name in counts})
