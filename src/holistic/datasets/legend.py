"""What the values and colours of a folder of masks mean: from a class list, or from the masks."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from holistic.datasets.label_images import read_label_image
from holistic.datasets.masks import is_background, is_void, pack, palette_colour, runs, translate
from holistic.datasets.sheets import Row, read_sheet
from holistic.errors import InputError, refuse
from holistic.parallel import thread_map
from holistic.sample import MAX_CLASSES, VOID, Category
from holistic.store.atomic import write_text
from holistic.store.fingerprint import files_fingerprint

_GREY = 0x010101
_COLUMNS = {
    "name": ("classname", "classnames", "class", "label", "category"),
    "index": ("id", "classid", "value", "pixelvalue"),
    "colour": ("color", "rgb", "hex"),
    "r": ("red",),
    "g": ("green",),
    "b": ("blue",),
    "object": ("isobject", "thing", "isthing"),
}


@dataclass(frozen=True)
class _Item:
    name: str
    value: int | None
    colour: int | None
    is_object: bool = False


def _values_and_colours(path: Path) -> tuple[np.ndarray | None, np.ndarray]:
    """A mask read as values, unless it is in true colour, and as packed colours."""
    pixels, palette = read_label_image(path)
    if palette is not None:
        return pixels, pack(palette)[pixels]
    if pixels.ndim == 2:
        return pixels, pixels.astype(np.int32) * _GREY
    colours = pack(pixels)
    return None if (runs(colours)[0] % _GREY).any() else pixels[..., 0], colours


@dataclass(frozen=True)
class Legend:
    """The classes, and the position among them (or `VOID`) of each mask value and colour.

    A dictionary is empty if the classes have no such thing.
    """

    classes: list[Category]
    by_value: dict[int, int]
    by_colour: dict[int, int]

    def read(self, path: Path) -> np.ndarray:
        values, colours = _values_and_colours(path)
        if values is None or not self.by_value:
            return translate(colours, self.by_colour, path, colours=True)
        # Saving a file again may reorder its palette, so known colours count for more than indices.
        if self.by_colour and not np.array_equal(colours, values.astype(np.int32) * _GREY):
            with suppress(InputError):
                return translate(colours, self.by_colour, path, colours=True)
        elif self.by_colour and not set(runs(values)[0].tolist()) <= set(self.by_value):
            return translate(colours, self.by_colour, path, colours=True)
        return translate(values, self.by_value, path)


def _colour(row: Row) -> int | None:
    text = row["colour"] or " ".join(row[channel] for channel in "rgb").strip()
    if match := re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", text, re.IGNORECASE):
        return int(match[1], 16)
    parts = re.fullmatch(
        r"(?:rgb)?[(\[]?(\d+)[ ,;:-]+(\d+)[ ,;:-]+(\d+)[)\]]?", text, re.IGNORECASE
    )
    if parts and max(channels := [int(part) for part in parts.groups()]) < 256:
        return int.from_bytes(bytes(channels))
    if text:
        raise InputError(f"{row.place}: '{text}' is not a colour such as #80c000 or 128 192 0")
    return None


def _listed(path: Path) -> list[_Item]:
    items, problems = [], []
    seen: dict[tuple[str, int], str] = {}
    for row in read_sheet(path, _COLUMNS):
        value = row.whole("index") if row["index"] else None
        items.append(item := _Item(row["name"], value, _colour(row), row.flag("object")))
        keys = [
            (k, v) for k, v in (("index", item.value), ("colour", item.colour)) if v is not None
        ]
        if not keys:
            problems.append(f"{row.place}: {item.name} has neither an index nor a colour")
        for key in keys:
            if (other := seen.setdefault(key, item.name)).casefold() != item.name.casefold():
                problems.append(f"{row.place}: {item.name} has the same {key[0]} as {other}")
    refuse(f"{path} cannot be used", problems)
    return items


def _contents(path: Path) -> list[tuple[int, int]]:
    """A mask's distinct (value or -1, colour) pairs. Ingestion reports any that cannot be read."""
    try:
        values, colours = _values_and_colours(path)
    except InputError:
        return []
    keys = colours if values is None else values
    starts = np.append(0, np.cumsum(runs(keys)[1])[:-1])
    first = starts[np.unique(keys.ravel()[starts], return_index=True)[1][: MAX_CLASSES + 2]]
    return [(-1 if values is None else int(values.flat[i]), int(colours.flat[i])) for i in first]


def _scan(masks: Sequence[Path], cache: Path | None) -> dict[Path, set[tuple[int, int]]]:
    """Every run lists the data set, so what each mask holds is remembered."""
    known = json.loads(cache.read_bytes()) if cache and cache.exists() else {}
    keys = {mask: files_fingerprint([mask]) for mask in masks}
    if new := [mask for mask in masks if keys[mask] not in known]:
        known.update(zip(map(keys.get, new), thread_map(_contents, new), strict=True))
        if cache:
            write_text(cache, json.dumps({key: known[key] for key in keys.values()}))
    return {mask: {(value, colour) for value, colour in known[keys[mask]]} for mask in masks}


def _found(contents: dict[Path, set[tuple[int, int]]]) -> list[_Item]:
    """A class for each value that the masks use or, if values are not reliable, each colour."""
    refuse(
        "Without a class list, masks must be exact",
        (
            f"{path}: "
            + ("JPEG blurs masks; export it as PNG" if jpeg else f"has over {MAX_CLASSES} colours")
            for path, pairs in contents.items()
            if (jpeg := path.suffix.lower() in (".jpg", ".jpeg")) or len(pairs) > MAX_CLASSES + 1
        ),
    )
    pairs = set().union(*contents.values())
    values, colours = ({pair[k] for pair in pairs} for k in range(2))
    if all(colour == value * _GREY for value, colour in pairs) or (
        -1 not in values and len(values) == len(colours) == len(pairs)
    ):
        values = {0, 1} if values == {0, VOID} else values - {VOID}
        return [_Item(f"class_{value}", value, None) for value in values - {0}]
    return [_Item(f"#{colour:06x}", None, colour) for colour in colours - {0}]


def _assemble(items: list[_Item], unpainted: str, source: object) -> Legend:
    by_value, by_colour = (
        any(getattr(i, f) is not None for i in items) for f in ("value", "colour")
    )
    if not any(item.value == 0 if by_value else item.colour == 0 for item in items):
        black = None if not by_colour or any(item.colour == 0 for item in items) else 0
        name = "background" if unpainted == "background" else "void"
        items = [*items, _Item(name, 0 if by_value else None, black)]
    first: dict[str, _Item] = {}
    for item in sorted(
        items, key=lambda i: (i.value is None, i.value, not is_background(i.name), i.name)
    ):
        if not is_void(item.name):
            first.setdefault(item.name.casefold(), item)
    if len(first) > MAX_CLASSES:
        raise InputError(f"{source}: has {len(first)} classes; the limit is {MAX_CLASSES}")
    free = iter(sorted(set(range(VOID)) - {item.value for item in first.values()}))
    classes = []
    for item in first.values():
        index = item.value if item.value is not None and item.value < VOID else next(free)
        colour = palette_colour(index) if item.colour is None else f"#{item.colour:06x}"
        classes.append(Category(index, item.name, colour, item.is_object, is_background(item.name)))
    position = {name: k for k, name in enumerate(first)}
    meanings = [(item, position.get(item.name.casefold(), VOID)) for item in items]
    return Legend(
        classes,
        ({VOID: VOID} if by_value else {})
        | {i.value: k for i, k in meanings if i.value is not None},
        {item.colour: k for item, k in meanings if item.colour is not None},
    )


def read_legend(
    listing: Path | None, masks: Sequence[Path], unpainted: str | None, cache: Path | None
) -> Legend:
    """`unpainted` says what 0 or black is when no class has it: `background` or `ignore`."""
    items = _listed(listing) if listing else _found(_scan(masks, cache))
    unpainted = unpainted or ("ignore" if listing and len(items) > 1 else "background")
    legend = _assemble(items, unpainted, listing or os.path.commonpath(masks))
    if set(legend.by_value) != {0, 1, VOID}:
        return legend
    # With only the values 0 and 1 to give, 255 is how most tools write the 1.
    used = {path: {value for value, _ in pairs} for path, pairs in _scan(masks, cache).items()}
    ones = [path for path, values in used.items() if 1 in values]
    whites = [path for path, values in used.items() if values == {0, VOID}]
    if ones and whites and not any(VOID in used[path] for path in ones):
        raise InputError(
            f"{ones[0]} marks its class with 1, but {whites[0]} has only 0 and 255, "
            "which could be that class or void; save all masks the same way"
        )
    return (
        legend if ones else replace(legend, by_value=legend.by_value | {VOID: legend.by_value[1]})
    )
