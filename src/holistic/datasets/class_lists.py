"""The files in which tools and people name the values and colours of masks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holistic.datasets.files import parsing, read_json, read_text
from holistic.datasets.names import clean
from holistic.datasets.sheets import read_sheet
from holistic.errors import InputError, refuse

# fmt: off
LIST_NAMES = (
    "classes", "classdict", "labelmap", "labelcolors", "labelcolours", "classnames",
    "labelclassdict", "classdictseg", "id2label", "labelnames", "labels",
)
CITYSCAPES = {
    7: "road", 8: "sidewalk", 11: "building", 12: "wall", 13: "fence", 17: "pole",
    19: "traffic light", 20: "traffic sign", 21: "vegetation", 22: "terrain", 23: "sky",
    24: "person", 25: "rider", 26: "car", 27: "truck", 28: "bus", 31: "train", 32: "motorcycle",
    33: "bicycle",
}
"""The 19 classes that its benchmark scores, by their value in `*_labelIds.png`."""
# fmt: on
_COLUMNS = {
    "name": ("classname", "classnames", "class", "labelname", "label", "category", "title"),
    "index": ("id", "classid", "value", "pixelvalue", "labelid", "classindex", "idx"),
    "colour": ("color", "rgb", "hex", "colorrgb"),
    "r": ("red",),
    "g": ("green",),
    "b": ("blue",),
    "object": ("isobject", "thing", "isthing"),
}
_TRIPLE = r"\d{1,3}[ ,\t]+\d{1,3}[ ,\t]+\d{1,3}"
_LINES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<name>[^:]+):(?P<colour>[\d, ]*):.*",  # CVAT's labelmap.txt, in the order of indices.
        rf"(?P<colour>{_TRIPLE})[ ,\t]+(?P<name>.+)",
        rf"(?P<name>.+?)[ ,:\t]+(?P<colour>{_TRIPLE}|#[0-9a-fA-F]{{6}})",
        r"(?P<index>\d+)[ ,;:=\t]+(?P<name>.+)",
        r"(?P<name>.+?) *[,;:=\t] *(?P<index>\d+)",
        r"(?P<name>.+)",
    )
]
_LONGEST_LINE = 300


@dataclass(frozen=True)
class Listed:
    """A class with its mask `value` and packed `colour`. With neither, only its place counts."""

    name: str
    value: int | None = None
    colour: int | None = None
    is_object: bool = False


def cityscapes_classes(train_ids: bool) -> list[Listed]:
    if train_ids:
        return [Listed(name, value) for value, name in enumerate(CITYSCAPES.values())]
    return [Listed(CITYSCAPES.get(value, "void"), value) for value in range(max(CITYSCAPES) + 1)]


def _colour(text: str, place: object) -> int | None:
    if match := re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", text, re.IGNORECASE):
        return int(match[1], 16)
    number = r" ?(\d{1,3})(?:\.0)?"
    parts = re.fullmatch(
        rf"(?i)(?:rgb)?[(\[]?{number}[\s,;:-]+{number}[\s,;:-]+{number}[)\]]?", text
    )
    if parts and max(channels := [int(part) for part in parts.groups()]) < 256:
        return int.from_bytes(bytes(channels))
    if text:
        raise InputError(f"{place}: '{text}' is not a colour such as #80c000 or 128 192 0")
    return None


def _from_sheet(path: Path) -> Iterator[tuple[object, Listed]]:
    for row in read_sheet(path, _COLUMNS):
        value = row.whole("index") if row["index"] else None
        text = row["colour"] or " ".join(row[channel] for channel in "rgb").strip()
        if value is None and not text:
            raise InputError(f"{row.place}: {row['name']} has neither an index nor a colour")
        yield row.place, Listed(row["name"], value, _colour(text, row.place), row.flag("object"))


def _from_lines(path: Path) -> Iterator[tuple[object, Listed]]:
    numbered = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    # LabelMe's labels.txt starts with a line for the value -1.
    lines = {
        n: line for n, line in numbered if re.match(r"(?!#).*\w", line) and line != "__ignore__"
    }
    if any(len(line) > _LONGEST_LINE for line in lines.values()):
        raise InputError(f"{path}: should have one class a line")
    pattern = next(
        p for p in _LINES if 2 * sum(map(bool, map(p.fullmatch, lines.values()))) >= len(lines)
    )
    while (
        lines and not pattern.fullmatch(title := lines[min(lines)]) and not re.search(r"\d", title)
    ):
        del lines[min(lines)]
    for position, (number, line) in enumerate(lines.items()):
        place, found = f"{path}, line {number}", pattern.fullmatch(line)
        if not found or re.search(r"\d\W*[,;:\t]", found["name"]):
            raise InputError(f"{place}: '{line}' is not a name with an index or a colour")
        fields = found.groupdict()
        value = int(fields["index"]) if "index" in fields else None
        colour = _colour(fields.get("colour", "").strip(), place)
        yield (
            place,
            Listed(fields["name"].strip(), position if pattern is _LINES[0] else value, colour),
        )


def _from_record(name: Any, meaning: Any, path: Path) -> Listed:
    """One of `"cat"`, `"1": "cat"`, `"cat": 1`, `"cat": [r, g, b]` or a record of fields."""
    if isinstance(meaning, dict):
        title = next((meaning[key] for key in ("name", "title", "label") if key in meaning), name)
        colour = _colour(str(meaning.get("color", meaning.get("colour", ""))), path)
        # Supervisely's records have a `title`, and their `id` is that of a database row.
        value = None if "title" in meaning else meaning.get("index", meaning.get("id"))
        return Listed(clean(title.strip()), None if value is None else int(value), colour)
    if name is None or (name.isdecimal() and isinstance(meaning, str)):
        return Listed(clean(meaning.strip()), None if name is None else int(name))
    if isinstance(meaning, int):
        return Listed(clean(name), meaning)
    return Listed(clean(name), None, _colour(str(meaning), path))


def _from_json(path: Path) -> list[tuple[object, Listed]]:
    content = read_json(path)
    with parsing(path, "as a class list"):
        for key in ("classes", "labels", "id2label"):
            content = content.get(key, content) if isinstance(content, dict) else content
        pairs = content.items() if isinstance(content, dict) else ((None, c) for c in content)
        return [(path, _from_record(name, meaning, path)) for name, meaning in pairs]


def read_class_list(path: Path) -> list[Listed]:
    """The classes in a CSV, JSON or text file."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        rows = _from_json(path)
    elif suffix == ".txt" and not re.search(
        r"(?im)^(.*[,;\t])?\s*(name|class)\s*([,;\t]|$)", read_text(path)[:4096]
    ):
        rows = list(_from_lines(path))
    else:
        rows = list(_from_sheet(path))
    problems = [] if rows else ["it names no class"]
    seen: dict[tuple[str, int], str] = {}
    for place, listed in rows:
        for kind, key in (("index", listed.value), ("colour", listed.colour)):
            other = listed.name if key is None else seen.setdefault((kind, key), listed.name)
            if other.casefold() != listed.name.casefold():
                problems.append(f"{place}: {listed.name} has the same {kind} as {other}")
    refuse(f"{path} cannot be used", problems)
    return [listed for _, listed in rows]
