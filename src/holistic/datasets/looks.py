"""Telling masks from photos by what the pictures look like."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from holistic.datasets.label_images import is_jpeg, read_label_image
from holistic.datasets.masks import Shades
from holistic.datasets.names import LABEL_ENDING, MASK_WORDS, PHOTO_WORDS, words
from holistic.datasets.photos import opened
from holistic.datasets.soft_edges import distances, leading
from holistic.datasets.survey import Survey
from holistic.errors import InputError

Item = TypeVar("Item")
_SAMPLED = 5
_COMMON_WORD = 0.02
_FEW_COLOURS = 8
_MOST_PIXELS = 0.85
_HALF = 0.45
_JPEG_NOISE = 6
_JPEG_SIDE = 512


def spread(items: Sequence[Item], count: int = _SAMPLED) -> Sequence[Item]:
    """Up to so many, evenly spaced."""
    return items[:: max(1, len(items) // count)][:count]


def _looks_like_mask(path: Path) -> bool | None:
    """Whether it has areas of exactly one colour, and few colours. None if that is unclear."""
    try:
        if is_jpeg(path):
            with opened(path) as picture:
                picture.draft("RGB", (_JPEG_SIDE, _JPEG_SIDE))
                pixels, palette = np.asarray(picture.convert("RGB")), None
        else:
            pixels, palette = read_label_image(path)
    except InputError:
        return None
    rows = pixels[:: max(1, len(pixels) // 64)]
    shades = Shades.of(np.ascontiguousarray(rows), palette)
    counts = shades.counts() / shades.keys.size
    level = (shades.keys[:, 1:] == shades.keys[:, :-1]).sum() / shades.keys.size
    if level < _HALF:
        return None if level > _HALF / 2 else False
    if not is_jpeg(path):
        return bool(max(level, np.sort(counts)[-_FEW_COLOURS:].sum()) >= _MOST_PIXELS)
    colours = shades.colours[leading(shades.colours.tolist(), counts.tolist())[:_FEW_COLOURS]]
    is_near = distances(shades.colours, colours.tolist()).min(axis=1) <= _JPEG_NOISE
    return True if counts[is_near].sum() >= _MOST_PIXELS else None


def _groups(paths: Sequence[Path]) -> list[list[Path]]:
    """Pictures that are named alike: by folder, suffix, and any common first and last word."""
    ends = [((own := words(path.stem) or [""])[0], own[-1]) for path in paths]
    counts = Counter(word for pair in ends for word in set(pair))
    common = {word for word, count in counts.items() if count >= max(2, _COMMON_WORD * len(paths))}
    groups: dict[tuple[object, ...], list[Path]] = {}
    for path, pair in zip(paths, ends, strict=True):
        folder = re.sub(r"\d+", "", "".join(path.parts[-2:-1]))
        key = (
            folder,
            path.suffix.lower(),
            *(w if w in common or w in MASK_WORDS else "" for w in pair),
        )
        groups.setdefault(key, []).append(path)
    return list(groups.values())


def _named_role(path: Path, root: Path) -> str | None:
    """`mask` or `photo`, if the file's ending or its innermost telling folder says so."""
    if (ending := LABEL_ENDING.search(path.stem)) and len(ending[1]) > 1:
        return "mask"
    for folder in reversed(path.parts[len(root.parts) : -1]):
        name = "".join(words(folder))
        if name in MASK_WORDS or name in PHOTO_WORDS:
            return "mask" if name in MASK_WORDS else "photo"
    return None


def photos_and_masks(
    survey: Survey, paths: Sequence[Path], is_whole: bool = True
) -> tuple[list[Path], list[list[Path]]]:
    """The photos, and groups of pictures that look like masks. A few of each group are opened.

    Names count where looks mislead: for drawn or blank photos, and for noisy or damaged masks.
    If `paths` `is_whole` data set, some of them must be photos.
    """
    groups = _groups(paths)
    sampled = [path for group in groups for path in spread(group)]
    looks = dict(zip(sampled, survey.remembered(_looks_like_mask, sampled), strict=True))
    roles = [_named_role(group[0], survey.root) for group in groups]
    is_mask = []
    for group, role in zip(groups, roles, strict=True):
        votes = Counter(looks[path] for path in spread(group))
        is_named = role == "mask" and (not is_whole or set(roles) != {"mask"})
        could_be = not is_jpeg(group[0]) or votes[None] >= votes[False]
        is_mask.append(
            2 * votes[True] > votes.total() or (is_named and (could_be or votes[True] > 0))
        )
    with_photos = {
        group[0].parent.name for group, mask in zip(groups, is_mask, strict=True) if not mask
    }
    for k, (group, role) in enumerate(zip(groups, roles, strict=True)):
        if role == "photo" and group[0].parent.name not in with_photos:
            is_mask[k] = False
    if is_whole and all(is_mask):
        is_mask = [role == "mask" for role in roles]
    photos = sorted(
        p for group, mask in zip(groups, is_mask, strict=True) if not mask for p in group
    )
    return photos, [group for group, mask in zip(groups, is_mask, strict=True) if mask]
