"""Telling masks from photos by what the pictures look like."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from holistic.datasets.label_images import is_jpeg, read_label_image
from holistic.datasets.masks import Shades
from holistic.datasets.names import LABEL_ENDING, MASK_WORDS, PHOTO_WORDS, SIDE_PRODUCT, words
from holistic.datasets.photos import opened
from holistic.datasets.soft_edges import distances, leading
from holistic.datasets.survey import Survey
from holistic.errors import InputError

_SAMPLED = 5
_COMMON_WORD = 0.02
_FEW_COLOURS = 8
_MANY_SHADES = 32
_MOST_PIXELS = 0.85
_HALF = 0.45
_JPEG_NOISE = 6
_JPEG_SIDE = 512


def spread[Item](items: Sequence[Item], count: int = _SAMPLED) -> Sequence[Item]:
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
        # Bright things on pure black are as flat overall, but not within the things.
        rest = 1 - counts.max()
        if len(counts) > _MANY_SHADES and level - counts.max() < _HALF * rest:
            return None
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


def named_role(path: Path, root: Path) -> str | None:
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
    If `paths` are the whole data set, some of them must be photos.
    """
    groups = _groups(paths)
    sampled = [path for group in groups for path in spread(group)]
    looks = dict(zip(sampled, survey.remembered(_looks_like_mask, sampled), strict=True))
    votes = [Counter(looks[path] for path in spread(group)) for group in groups]
    roles = [named_role(group[0], survey.root) for group in groups]
    names_tell = not is_whole or set(roles) != {"mask"}
    are_photos = [2 * own[False] > own.total() for own in votes]
    stems = {p.stem for group, sure in zip(groups, are_photos, strict=True) if sure for p in group}

    def judged(k: int) -> bool:
        first = groups[k][0]
        if roles[k] == "mask" and names_tell:
            return not (are_photos[k] and is_jpeg(first))
        is_namesake = not are_photos[k] and all(path.stem in stems for path in spread(groups[k]))
        return 2 * votes[k][True] > votes[k].total() or (is_namesake and not votes[k][False])

    masks = set(filter(judged, range(len(groups))))
    with_photos = {group[0].parent.name for k, group in enumerate(groups) if k not in masks}
    masks = {k for k in masks if roles[k] != "photo" or groups[k][0].parent.name in with_photos}
    if is_whole and len(masks) == len(groups):
        masks = {
            k for k in masks if roles[k] == "mask" or SIDE_PRODUCT.search(groups[k][0].parent.name)
        }
    photos = sorted(path for k, group in enumerate(groups) if k not in masks for path in group)
    return photos, [groups[k] for k in sorted(masks)]
