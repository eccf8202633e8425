"""What the values and colours of masks mean: from a class list, or from the masks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from holistic.boxes import Boxes
from holistic.datasets.catalogue import Annotation, Options
from holistic.datasets.class_lists import Listed, cityscapes_classes, read_class_list
from holistic.datasets.frames import fit_to_photo
from holistic.datasets.label_images import is_jpeg, read_label_image
from holistic.datasets.mask_values import Contents, are_instances, found_classes, numbered, scan
from holistic.datasets.masks import (
    GREY,
    Shades,
    is_background,
    is_void,
    palette_colour,
    unpack,
    windows_of,
)
from holistic.datasets.photos import Photo
from holistic.datasets.soft_edges import (
    LEAST_BLENDS,
    LEAST_GAP,
    TOLERANCE,
    are_apart,
    nearest_levels,
    strangers,
)
from holistic.datasets.survey import Survey
from holistic.errors import InputError
from holistic.sample import MAX_CLASSES, VOID, Category

CITYSCAPES_LIST = "cityscapes"
"""As the value of `classes`, this names a list that is built in."""


@dataclass(frozen=True)
class Legend:
    """The classes, and the position among them (or `VOID`) of each mask value and colour.

    A dictionary is empty if the classes have no such thing. In masks of `instances`, every value
    but 0 is an object of the last class. In `soft` ones, any other shade is part of an edge.
    """

    classes: list[Category] = field(default_factory=list)
    by_value: dict[int, int] = field(default_factory=dict)
    by_colour: dict[int, int] = field(default_factory=dict)
    instances: bool = False
    soft: bool = False

    def _levels(self, shades: Shades) -> dict[int, int]:
        """The meaning of each packed colour that a soft mask may be made of."""
        meant = {v: k for v, k in self.by_value.items() if v < VOID or (v == VOID and k != VOID)}
        bright = {position for value, position in meant.items() if value >= LEAST_GAP}
        # In 0/255 masks the index 1 means what 255 does, but is no level of its own.
        greys = {v * GREY: k for v, k in meant.items() if not (0 < v < LEAST_GAP and k in bright)}
        is_grey = np.ptp(unpack(shades.colours), axis=1).max() <= TOLERANCE
        return greys if is_grey and are_apart(list(greys)) else self.by_colour

    def _positions(self, shades: Shades, path: Path) -> np.ndarray:
        # Saving a file again may reorder its palette, so known colours count for more than indices.
        readings = [(self.by_colour, shades.colours)]
        if shades.values is not None and self.by_value:
            readings.insert(int(shades.is_coloured), (self.by_value, shades.values))
        for meaning, keys in readings:
            if len(keys) <= len(meaning) and all(key in meaning for key in keys.tolist()):
                return shades.painted(np.array([meaning[key] for key in keys.tolist()], np.uint8))
        by_value = shades.values is not None and bool(self.by_value)
        meaning, keys = readings[int(shades.is_coloured) if by_value else 0]
        unknown, levels = ~np.isin(keys, list(meaning)), self._levels(shades)
        may_be_soft = self.soft or is_jpeg(path) or unknown.sum() >= LEAST_BLENDS
        if may_be_soft and are_apart(list(levels)) and shades.colours.max() <= 0xFFFFFF:
            unknown = strangers(shades, list(levels), is_jpeg(path))
            if not unknown.any():
                return np.array(list(levels.values()), np.uint8)[
                    nearest_levels(shades, list(levels))
                ]
        shown = ", ".join(str(key) if by_value else f"#{key:06x}" for key in keys[unknown][:5])
        raise InputError(
            f"{path}: has {unknown.sum()} {'value' if by_value else 'colour'}(s) that no class has "
            f"({shown})" + ("; JPEG blurs masks, so export them as PNG" if is_jpeg(path) else "")
        )

    def remarks(self) -> Iterator[str]:
        """What was assumed of the masks."""
        if self.instances:
            yield "mask values number the objects of one class; if not, set `mask_values: classes`"
        if self.soft:
            yield "the masks have soft edges, whose pixels go to the nearest class that meets there"

    def regrouped(self, classes: list[Category], lookup: np.ndarray) -> Legend:
        """For other `classes`, among which `lookup` gives each present position's new one."""
        by_value = {value: int(lookup[k]) for value, k in self.by_value.items()}
        by_colour = {colour: int(lookup[k]) for colour, k in self.by_colour.items()}
        return replace(self, classes=classes, by_value=by_value, by_colour=by_colour)

    def read(self, path: Path, photo: Photo, frame: str | None = None) -> Annotation:
        """A mask as class positions in the photo's upright frame, with its boxes if it has any."""
        shades = Shades.of(*read_label_image(path))
        if not self.instances:
            return Annotation(fit_to_photo(self._positions(shades, path), photo, path, frame))
        numbers, label = fit_to_photo(numbered(shades), photo, path, frame), len(self.classes) - 1
        rows = [
            (x.start, y.start, x.stop, y.stop, label, False) for _, (y, x) in windows_of(numbers)
        ]
        mask = np.where(numbers > 0, np.uint8(label), np.uint8(self.by_value[0]))
        return Annotation(mask, Boxes.from_rows(rows), instances=numbers)


def _assemble(items: list[Listed], unpainted: str, source: object) -> Legend:
    by_value = any(item.value is not None for item in items)
    by_colour = any(item.colour is not None for item in items)
    if not any(item.value == 0 if by_value else item.colour == 0 for item in items):
        black = None if not by_colour or any(item.colour == 0 for item in items) else 0
        name = "background" if unpainted == "background" else "void"
        items = [*items, Listed(name, 0 if by_value else None, black)]
    first: dict[str, Listed] = {}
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
        index = item.value if item.value is not None and 0 <= item.value < VOID else next(free)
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


def _in_order(names: list[Listed], contents: Mapping[Path, Contents], source: Path) -> list[Listed]:
    """Values for a list that has only names. It may leave out the background, and masks may count
    from 1 or in grey levels.
    """
    found = found_classes(contents)
    values = [item.value for item in found if item.value is not None]
    if len(values) < len(found):
        raise InputError(
            f"{source}: has only names, but the masks have colours; give each a colour"
        )
    has_zero = any(0 in own.values for own in contents.values())
    if max(values, default=0) > len(names):
        values = [0] * (has_zero and len(values) < len(names)) + values
        if len(values) != len(names):
            raise InputError(f"{source}: has {len(names)} names for the mask values {values[:30]}")
    else:
        is_from_1 = len(names) in values or not (has_zero or is_background(names[0].name))
        values = list(range(is_from_1, len(names) + is_from_1))
    named = [replace(item, value=value) for item, value in zip(names, values, strict=True)]
    return named if 0 in values or not has_zero else [Listed("background", 0), *named]


def _with_white(legend: Legend, contents: Mapping[Path, Contents]) -> Legend:
    """With only the values 0 and 1 to give, 255 is how most tools write the 1."""
    ones = [path for path, own in contents.items() if 1 in own.values and not own.soft]
    whites = [path for path, own in contents.items() if own.values == {0, VOID}]
    if ones and whites and not any(VOID in contents[path].values for path in ones):
        raise InputError(
            f"{ones[0]} marks its class with 1, but {whites[0]} has only 0 and 255, "
            "which could be that class or void; save all masks the same way"
        )
    return (
        legend if ones else replace(legend, by_value=legend.by_value | {VOID: legend.by_value[1]})
    )


def _listed(root: Path, options: Options) -> list[Listed] | None:
    if options.get("classes") == CITYSCAPES_LIST and not (root / CITYSCAPES_LIST).is_file():
        return cityscapes_classes("trainids" in options.get("mask_names", "").casefold())
    return read_class_list(root / options["classes"]) if "classes" in options else None


def listed_classes(root: Path, options: Options, unpainted: str) -> list[Category]:
    """Those of the class list of a data set without masks."""
    items = _listed(root, options) or []
    if not any(item.value is not None or item.colour is not None for item in items):
        first = int(unpainted == "background" and not any(is_background(i.name) for i in items))
        items = [replace(item, value=value) for value, item in enumerate(items, first)]
    return _assemble(items, unpainted, root / options["classes"]).classes


def answers_legend(
    classes: list[Category], own: Legend | None, answers: Sequence[Path], survey: Survey
) -> Legend:
    """For label pictures without a class list: their values are the indices of the data set's
    `classes`, or mean what they do in its `own` masks.
    """
    own = own or Legend()
    indices = {category.index: k for k, category in enumerate(classes)}
    colours = {int(category.colour[1:], 16): k for k, category in enumerate(classes)}
    by_value = {VOID: VOID} | own.by_value | indices
    legend = replace(own, classes=classes, by_value=by_value, by_colour=own.by_colour | colours)
    if set(by_value) != {0, 1, VOID} or own.instances:
        return legend
    return _with_white(replace(legend, by_value=by_value | {VOID: VOID}), scan(answers, survey))


def read_legend(masks: Sequence[Path], survey: Survey, options: Options) -> Legend:
    """`unpainted` says what 0 or black is when no class has it: `background` or `ignore`."""
    items, unpainted = _listed(survey.root, options), options.get("unpainted")
    source = survey.root / options["classes"] if items else Path(os.path.commonpath(masks))
    things = [i for i in items or [] if not is_background(i.name) and not is_void(i.name)]
    has_keys = any(item.value is not None or item.colour is not None for item in items or [])
    contents = {} if has_keys and len(things) > 1 else scan(masks, survey)
    meaning = options.get("mask_values")
    if meaning == "instances" or (
        not meaning and len(things) < 2 and are_instances(contents, survey)
    ):
        if len(things) > 1:
            raise InputError(f"{source}: names several classes, but instance masks have only one")
        only = Listed(things[0].name if things else "object", 1, is_object=True)
        return replace(_assemble([only], unpainted or "background", source), instances=True)
    if items is None:
        has_black = any(0 in shade[:2] for own in contents.values() for shade in own.shades)
        legend = _assemble(
            found_classes(contents), unpainted or ("background" if has_black else "ignore"), source
        )
        legend = replace(legend, soft=any(own.soft for own in contents.values()))
    else:
        items = items if has_keys else _in_order(items, contents, source)
        legend = _assemble(
            items, unpainted or ("ignore" if len(items) > 1 else "background"), source
        )
    if set(legend.by_value) == {0, 1, VOID} and legend.by_value[VOID] == VOID:
        return _with_white(legend, contents or scan(masks, survey))
    return legend
