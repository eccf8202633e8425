"""What a data set's masks hold, and the classes that this suggests where no list names them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from holistic.datasets.class_lists import Listed
from holistic.datasets.label_images import is_jpeg, read_label_image
from holistic.datasets.masks import GREY, Shades, unpack, windows_of
from holistic.datasets.soft_edges import (
    COLOUR_TOLERANCE,
    LEAST_GAP,
    are_apart,
    are_blends,
    distances,
    leading,
    soft_levels,
)
from holistic.datasets.survey import Survey
from holistic.errors import InputError, refuse
from holistic.sample import MAX_CLASSES, VOID

_NO_VALUE = -1
_MOST = 0.9
_SAMPLED_MASKS = 6
_STRAY_SHARE = 0.01
"""A colour this much rarer than a similar one is what JPEG made of it."""
_MANY_OBJECTS = 10
"""So many values in one mask, each a single piece, are seldom classes."""
_SPREAD = 16
"""Grey levels this far apart were spread out to be seen, so 255 is the last of them."""


class UndecidedError(InputError):
    """The files can be read in two ways, and only the config can say which is meant."""


@dataclass(frozen=True)
class Contents:
    """A mask's (value, packed colour, inner area) for each shade, or each level if it is `soft`.

    The value is -1 in a picture of true colours. Areas are counted only in soft masks.
    """

    shades: list[tuple[int, int, int]]
    soft: bool

    @property
    def values(self) -> set[int]:
        return {value for value, _, _ in self.shades}


def _mask_values(path: Path) -> Any:
    """Ingestion reports a mask that cannot be read."""
    try:
        shades = Shades.of(*read_label_image(path))
    except InputError:
        return [], False
    levels = soft_levels(shades, is_jpeg(path))
    areas = levels or dict.fromkeys(range(min(len(shades.colours), MAX_CLASSES + 2)), 0)
    colours = shades.colours[list(areas)]
    if shades.values is not None:
        values = shades.values[list(areas)]
    else:  # JPEG tints the edges of a grey mask.
        values = np.full(len(areas), _NO_VALUE) if (colours % GREY).any() else colours // GREY
    return list(zip(values.tolist(), colours.tolist(), areas.values(), strict=True)), bool(levels)


def scan(masks: Sequence[Path], survey: Survey) -> dict[Path, Contents]:
    found = survey.remembered(_mask_values, masks)
    return {
        mask: Contents([tuple(shade) for shade in shades], soft)
        for mask, (shades, soft) in zip(masks, found, strict=True)
    }


def _levels(contents: Mapping[Path, Contents]) -> list[int]:
    """The colours of soft masks. Each file has its own slightly different copy of them."""
    areas: Counter[int] = Counter()
    for own in contents.values():
        areas.update({colour: area for _, colour, area in own.shades})
    colours = list(areas)
    chosen: list[int] = []
    for colour in (colours[k] for k in leading(colours, list(areas.values()))):
        larger = [other for other in chosen if areas[colour] <= _STRAY_SHARE * areas[other]]
        is_stray = (
            larger and colour % GREY and distances([colour], larger).min() <= COLOUR_TOLERANCE
        )
        if not is_stray:
            chosen.append(colour)
    levels = [colour for colour in chosen if areas[colour]]
    thin = [colour for colour in chosen if not areas[colour]]
    for colour in sorted(thin, key=lambda colour: -int(unpack(np.array(colour)).sum())):
        if len(levels) < 2 or not are_blends([colour], levels)[0]:
            levels.append(colour)
    return levels


def found_classes(contents: Mapping[Path, Contents]) -> list[Listed]:
    """A class for each value other than 0 or, if values are not reliable, for each colour."""
    problems = []
    for path, own in contents.items():
        if is_jpeg(path) and not own.soft and any(colour for _, colour, _ in own.shades):
            problems.append(f"{path}: JPEG has blurred its classes together; export it as PNG")
        elif len(own.shades) > MAX_CLASSES + 1:
            problems.append(f"{path}: has over {MAX_CLASSES} colours")
    refuse("Without a class list, masks must be exact", problems)
    pairs = {(value, colour) for own in contents.values() for value, colour, _ in own.shades}
    if any(own.soft for own in contents.values()):
        levels = _levels(contents)
        if len(levels) > 1 and not are_apart(levels):
            soft = next(path for path, own in contents.items() if own.soft)
            raise InputError(f"{soft}: has soft edges between classes that are too alike to tell")
        levels = [0 if unpack(np.array(level)).max() < LEAST_GAP else level for level in levels]
        pairs = {(_NO_VALUE if level % GREY else level // GREY, level) for level in levels}
    values, colours = ({pair[k] for pair in pairs} for k in range(2))
    are_grey = all(colour == value * GREY for value, colour in pairs)
    if not are_grey and (_NO_VALUE in values or len(values) < len(pairs)):
        return [Listed(f"#{colour:06x}", None, colour) for colour in sorted(colours - {0})]
    if values == {0, VOID}:
        return [Listed("class_1", 1)]
    is_spread = len(values) > 1 and np.diff(sorted(values | {0})).min() >= _SPREAD
    values -= {0} if are_grey and is_spread else {0, VOID}
    return [Listed(f"class_{value}", value) for value in sorted(values)]


def numbered(shades: Shades) -> np.ndarray:
    """Each pixel's place among the mask's shades, from 1, and 0 where it is unpainted."""
    keys = shades.colours if shades.values is None else shades.values
    return shades.painted(np.where(keys > 0, np.arange(1, len(keys) + 1, dtype=np.int32), 0))


def _single_pieces(path: Path) -> float:
    """The share of a mask's shades that are one connected piece."""
    shades = Shades.of(*read_label_image(path))
    if shades.counts().mean() < 4:  # It is a photo or noise.
        return 0.0
    numbers = numbered(shades)
    pieces = [
        cv2.connectedComponents((numbers[where] == number).view(np.uint8))[0] - 1
        for number, where in windows_of(numbers)[:1000]
    ]
    return float(np.mean(np.equal(pieces, 1)))


def are_instances(contents: Mapping[Path, Contents], survey: Survey) -> bool:
    """Whether values number the objects of one class: each is a single piece, and they count up
    from 1 in every mask, or else no two masks share them.
    """
    used = {
        path: {colour if value == _NO_VALUE else value for value, colour, _ in own.shades} - {0}
        for path, own in contents.items()
        if not own.soft and not is_jpeg(path)
    }
    used = {path: keys for path, keys in used.items() if keys}
    counts = {len(keys) for keys in used.values()}
    if max(counts, default=0) < 3:
        return False
    total = len(set().union(*used.values()))
    count_up = np.mean([len(keys) >= _MOST * max(keys) for keys in used.values()]) >= _MOST
    is_certain = total > MAX_CLASSES or (count_up and len(counts) > 2 and total >= _MANY_OBJECTS)
    if not is_certain and not (count_up and (len(counts) > 2 or total >= 2 * _MANY_OBJECTS)):
        return False
    fullest = sorted(used, key=lambda path: -len(used[path]))[:_SAMPLED_MASKS]
    if np.mean(survey.remembered(_single_pieces, fullest)) < _MOST:
        return False
    if not is_certain:
        raise UndecidedError(
            f"{fullest[0]}: its values count up from 1 and each is one piece, so they may be "
            "classes or the objects of one class; set `mask_values` to `classes` or `instances`"
        )
    return True
