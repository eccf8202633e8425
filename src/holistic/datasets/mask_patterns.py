"""Recognising black and white masks of which a photo has several: one a class, or one an object."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from holistic.datasets.label_images import is_jpeg, read_foreground, read_label_image
from holistic.datasets.looks import spread
from holistic.datasets.masks import Shades
from holistic.datasets.names import LABEL_ENDING, MASK_WORDS, SIDE_PRODUCT, split_named, words
from holistic.datasets.pairings import generalised
from holistic.datasets.soft_edges import soft_levels
from holistic.errors import InputError

_MOST = 0.9
_LITTLE_OVERLAP = 0.5
"""Two people's masks of the same thing share more than this of the smaller."""


def _candidates(
    parts: tuple[str, ...], photos: dict[str, Path]
) -> Iterator[tuple[str, str, str, tuple[str, ...]]]:
    """(kind, photo, distinguishing name, pattern) for each place where a path names a photo."""
    *folders, stem = parts
    for k, folder in enumerate(folders):
        if folder in photos:
            yield f"in {k}", folder, stem, (*folders[:k], "{photo}", *folders[k + 1 :], "{class}")
    if (found := re.fullmatch(r"(.+)([_.\-]mask)[_.\-]?(\d*)", stem)) and found[1] in photos:
        yield "ending", found[1], found[3] or "0", (*folders, f"{{photo}}{found[2]}{{class}}")
    elif (found := re.fullmatch(r"(.+)([_.\-])([^_.\-]+)", stem)) and found[1] in photos:
        yield "ending", found[1], found[3], (*folders, f"{{photo}}{found[2]}{{class}}")
    if stem in photos and folders and folders[-1] not in photos[stem].parts:
        yield "folder", stem, folders[-1], (*folders[:-1], "{class}", "{photo}")


def _are_parts(by_photo: dict[str, list[Path]]) -> bool:
    """Whether sampled masks have two levels each, and those of one photo cover different pixels."""
    with suppress(InputError, ValueError):
        for paths in spread(sorted(by_photo.values(), key=lambda own: -len(own))):
            for path in spread(paths):
                shades = Shades.of(*read_label_image(path))
                if len(soft_levels(shades, is_jpeg(path)) or shades.distinct) > 2:
                    return False
            regions = [read_foreground(path) for path in spread(paths)]
            areas = [region.sum() for region in regions]
            if (np.sum(regions, axis=0) > 1).sum() > _LITTLE_OVERLAP * (sum(areas) - max(areas)):
                return False
        return True
    return False


def _name_classes(names: set[str]) -> bool:
    """Rather than splits, batches, or kinds of picture."""
    plain = {"".join(words(name)) for name in names}
    is_other = any(
        split_named(name) or name in MASK_WORDS or LABEL_ENDING.search(f"_{name}") for name in plain
    )
    return len(plain) > 1 and not is_other and not any(map(SIDE_PRODUCT.match, plain))


def parts_pattern(root: Path, photos: Sequence[Path], masks: Sequence[Path]) -> str | None:
    """The `masks` key of the format `mask_files`, if these masks fit one."""
    stems = {path.stem: path for path in photos}
    found: dict[tuple[str, int], list[tuple[str, str, tuple[str, ...], Path]]] = {}
    for path in masks:
        for kind, *fields in _candidates((*path.parts[len(root.parts) : -1], path.stem), stems):
            found.setdefault((kind, len(path.parts)), []).append((*fields, path))  # type: ignore[arg-type]
    for (kind, _), rows in found.items():
        if len(rows) < _MOST * len(masks):
            continue
        by_photo: dict[str, list[Path]] = {}
        for photo, _, _, path in rows:
            by_photo.setdefault(photo, []).append(path)
        names = {name for _, name, _, _ in rows}
        are_several = len(rows) > len(
            {(photo, p.parts[: -2 if kind == "folder" else -1]) for photo, _, _, p in rows}
        )
        are_classes = _name_classes(names) and 2 * len(names) <= len(rows)
        are_objects = are_several and (kind.startswith("in") or all(map(str.isdecimal, names)))
        if (are_classes or are_objects) and _are_parts(by_photo):
            pattern = "/".join(generalised({row[2] for row in rows}))
            is_named = are_classes or (not kind.startswith("in") and kind != "ending")
            return pattern if is_named else pattern.replace("{class}", "*")
    return None
