"""Working out which pictures are the masks of which photos, whatever their folders are called."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from holistic.datasets.folders import SPLIT_FIELD, core_of
from holistic.datasets.looks import named_role, spread
from holistic.datasets.names import (
    LABEL_ENDING,
    SIDE_PRODUCT,
    SPLIT_NAMES,
    place_of,
    split_among,
    split_named,
    words,
)
from holistic.datasets.photos import opened
from holistic.errors import InputError

Parts = tuple[str, ...]
_SAMPLED = 40
_MOST_PATTERNS = 60
_TOKEN = re.compile(r"[^\W\d_]+|\d+|.")


@dataclass(frozen=True)
class Route:
    """From a photo to its mask: the folders in which their paths differ, and their names."""

    photo_folder: Parts
    mask_folder: Parts
    image_names: str | None
    mask_names: str | None
    depth: int


@dataclass(frozen=True)
class Reading:
    """The `masks` of some photos, and the config `keys` that find them."""

    keys: dict[str, Any]
    masks: dict[Path, Path]


def _shared_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    alike = takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False))
    return [column[0] for column in alike]


def _patterns(paths: Sequence[Path]) -> list[str | None]:
    """Beginnings and endings that several names share, as `*_gt` or `img_*`, the shortest first."""
    families: dict[tuple[int, str], list[str]] = {}
    for path in paths:
        own = words(path.stem) or [""]
        for key in ((0, own[0]), (-1, own[-1]), (1, "")):
            families.setdefault(key, []).append(path.stem)
    found = set()
    for stems in (stems for stems in families.values() if len(stems) > 1):
        tokens = [_TOKEN.findall(stem) for stem in spread(stems, _SAMPLED)]
        start = _shared_start(tokens)
        tokens = [[SPLIT_FIELD if t in SPLIT_NAMES else t for t in own] for own in tokens]
        end = _shared_start([own[::-1] for own in tokens])[::-1]
        found |= {
            "".join(start[:before]) + "*" + "".join(end[len(end) - after :])
            for before in range(min(len(start), 4) + 1)
            for after in range(min(len(end), 8) + 1)
        }
    usable = (pattern for pattern in found - {"*"} if pattern.count("*") == 1)
    return [None, *sorted(usable, key=lambda pattern: (len(pattern), pattern))[:_MOST_PATTERNS]]


def _core(path: Path, pattern: str | None) -> str:
    core = (core_of(path, pattern) or "").casefold()
    return core.lstrip("0").zfill(1) if core.isdecimal() else core


class _Photos:
    """Photos by the core of their names, under each pattern that they may follow."""

    def __init__(self, photos: Sequence[Path]) -> None:
        self._photos = photos
        self.patterns = _patterns(photos)
        self._cores: dict[str | None, dict[str, dict[Parts, Path]]] = {}

    def named(self, core: str, pattern: str | None) -> dict[Parts, Path]:
        """Those with that core, by folder. A mask may be named as `x.jpg.png` or `x_mask.png`."""
        if pattern not in self._cores:
            cores = self._cores[pattern] = {}
            for path in self._photos:
                cores.setdefault(_core(path, pattern), {})[path.parts[:-1]] = path
            cores.pop("", None)
        cores = self._cores[pattern]
        bare = re.sub(r"\.(jpe?g|png|tiff?|bmp)$", "", core)
        return cores.get(core) or cores.get(bare) or cores.get(LABEL_ENDING.sub("", bare), {})


def _best_patterns(
    masks: Sequence[Path], patterns: list[str | None], photos: _Photos
) -> tuple[str | None, str | None]:
    """The least that must be cut from the names of photos and masks to pair the most."""
    sample, most = spread(masks, _SAMPLED), 0
    cores = {own: [_core(mask, own) for mask in sample] for own in patterns}
    options = [(theirs, own) for theirs in photos.patterns for own in patterns if all(cores[own])]
    chosen: tuple[str | None, str | None] = (None, None)
    for theirs, own in sorted(options, key=lambda pair: (len(pair[0] or ""), len(pair[1] or ""))):
        count = sum(bool(photos.named(core, theirs)) for core in cores[own])
        if count > 2 * most and (not (theirs or own) or 2 * count >= len(sample)):
            chosen, most = (theirs, own), count
        if 2 * most >= len(sample):
            break
    return chosen


def _nearest(mask: Path, photos: dict[Parts, Path]) -> list[Path]:
    folders = mask.parts[:-1]
    if len(photos) < 2 or folders in photos:
        return [photos[folders]] if folders in photos else list(photos.values())
    place = place_of("/".join(folders))
    shared = {path: len(place & place_of("/".join(own))) for own, path in photos.items()}
    most = max(shared.values())
    return [path for path, count in shared.items() if count == most]


def _routes(
    root: Path, photos: Sequence[Path], groups: Sequence[Sequence[Path]]
) -> dict[Route, dict[Path, Path]]:
    index, patterns = _Photos(photos), _patterns([mask for group in groups for mask in group])
    routes: dict[Route, dict[Path, Path]] = {}
    for group in groups:
        image_names, mask_names = _best_patterns(group, patterns, index)
        for mask in group:
            for photo in _nearest(mask, index.named(_core(mask, mask_names), image_names)):
                theirs, own = (path.parts[len(root.parts) : -1] for path in (photo, mask))
                lead = len(_shared_start([theirs, own]))
                trail = len(_shared_start([theirs[lead:][::-1], own[lead:][::-1]]))
                ending = LABEL_ENDING.search(mask.stem) if photo.stem != mask.stem else None
                route = Route(
                    theirs[lead : len(theirs) - trail],
                    own[lead : len(own) - trail],
                    image_names,
                    mask_names or (f"*{ending[0]}" if ending else None),
                    lead if theirs != own else 0,
                )
                routes.setdefault(route, {})[photo] = mask
    return routes


def generalised(paths: Iterable[Parts]) -> list[str]:
    """Equally long paths as one, with `*` where they differ."""
    return [column[0] if len(set(column)) == 1 else "*" for column in zip(*paths, strict=True)]


def _folder_names(root: Path, route: Route, photos: Iterable[Path]) -> tuple[str, str]:
    if not route.photo_folder and not route.mask_folder:
        shared = "/".join(_shared_start([p.parts[len(root.parts) : -1] for p in photos]))
        shared = "" if split_named(shared) else shared
        return shared or ".", shared or "."
    leads = {path.parts[len(root.parts) :][: route.depth] for path in photos}
    lead = generalised(leads)
    in_splits = lead and all(split_named(own[-1]) for own in leads) and "*" not in lead[:-1]
    if in_splits and max(len(route.photo_folder), len(route.mask_folder)) == 1:
        lead.pop()  # A folder is looked for inside train, valid and test anyway.
    images, masks = (
        "/".join([*lead, *own]) or "." for own in (route.photo_folder, route.mask_folder)
    )
    return images, masks


def _reading(root: Path, routes: dict[Route, dict[Path, Path]], others: set[Path]) -> Reading:
    """`others` are all the pictures that look like masks, which its keys must not take in."""
    folders = list(dict.fromkeys(_folder_names(root, route, own) for route, own in routes.items()))
    masks = {photo: mask for own in routes.values() for photo, mask in own.items()}
    images, labels = (
        list(names) if len(names) > 1 else names[0] for names in zip(*folders, strict=True)
    )
    keys: dict[str, Any] = {"images": images, "masks": labels}
    route, chosen = next(iter(routes)), set(masks.values())
    beside = {path.parts[:-1] for path in others - chosen}
    is_plain = all(not r.mask_names or LABEL_ENDING.fullmatch(r.mask_names[1:]) for r in routes)
    has_variants = any(mask.parts[:-1] in beside for mask in chosen) and len(others) > 1.5 * len(
        chosen
    )
    if route.image_names:
        keys["image_names"] = route.image_names
    if route.mask_names and (has_variants or not is_plain):
        keys["mask_names"] = route.mask_names
    elif images == labels and not route.mask_names:  # Only the suffix tells x.jpg from x.png.
        keys["mask_names"] = f"*{next(iter(chosen)).suffix}"
    return Reading(keys, masks)


def _is_inside(route: Route, other: Route) -> bool:
    """Namesakes in unrelated subfolders, such as masks/a/3 and images/b/3, are no pair."""
    pairs = ((route.photo_folder, other.photo_folder), (route.mask_folder, other.mask_folder))
    return all(outer and own != outer and own[: len(outer)] == outer for own, outer in pairs)


def _has_size_of(mask: Path, photo: Path) -> bool:
    try:
        with opened(mask) as labels, opened(photo) as picture:
            return sorted(labels.size) == sorted(picture.size)
    except InputError:  # Its reader may yet decode it, or will say why not.
        return True


def _is_plausible(root: Path, route: Route, masks: dict[Path, Path]) -> bool:
    """A mask lies in its photo's split and has its size. One that is called a mask need not have
    the size, so that the check of each file can say what is wrong with it.
    """
    splits = {split_among("/".join(own)) for own in (route.photo_folder, route.mask_folder)}
    return len(splits - {None}) < 2 and any(
        named_role(mask, root) == "mask" or _has_size_of(mask, photo)
        for photo, mask in spread(list(masks.items()))
    )


def _can_join(route: Route, other: Route) -> bool:
    names = [own.mask_names or "*_mask" for own in (route, other)]
    are_plain = all(LABEL_ENDING.fullmatch(name[1:]) for name in names)
    return route.image_names == other.image_names and (are_plain or names[0] == names[1])


def is_side_product(reading: Reading) -> bool:
    """Whether its names suggest objects, previews or another copy, rather than the classes."""
    if next(iter(reading.masks.values())).suffix == ".npy":
        return True
    own = set(words(str(reading.keys["masks"]))) - set(words(str(reading.keys["images"])))
    return bool(SIDE_PRODUCT.search(" ".join([*own, reading.keys.get("mask_names", "")])))


def readings(
    root: Path, photos: Sequence[Path], groups: Sequence[Sequence[Path]]
) -> Iterator[Reading]:
    """Each way to give photos one mask apiece, the widest first. `groups` look like masks."""
    routes = _routes(root, photos, groups) if groups and photos else {}
    routes = {r: own for r, own in routes.items() if _is_plausible(root, r, own)}
    routes = {r: own for r, own in routes.items() if not any(_is_inside(r, o) for o in routes)}
    waiting = sorted(
        routes,
        key=lambda r: (
            bool(SIDE_PRODUCT.search(f"{r.mask_folder} {r.mask_names}")),
            -len(routes[r]),
        ),
    )
    others = {mask for group in groups for mask in group}
    while waiting:
        joined, photos_used, masks_used = {}, set[Path](), set[Path]()
        for route in waiting:
            own = routes[route]
            is_apart = photos_used.isdisjoint(own) and masks_used.isdisjoint(own.values())
            if is_apart and _can_join(route, waiting[0]):
                joined[route] = own
                photos_used.update(own)
                masks_used.update(own.values())
        waiting = [route for route in waiting if route not in joined]
        yield _reading(root, joined, others)
