"""Which labels each photo gets, when several files have some for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from holistic.datasets.catalogue import Options
from holistic.datasets.files import some
from holistic.datasets.matching import Matcher
from holistic.datasets.names import below, image_id, split_of
from holistic.datasets.tools.drawings import Drawing, Export

_SAME_PHOTOS = 0.9
"""Two formats that share this much of their photos are two exports of one piece of work."""


@dataclass(frozen=True)
class Claim:
    """The file at `source` labels a photo, with a `drawing` or else as its mask."""

    format: str
    source: Path
    drawing: Drawing | None = None

    @property
    def is_empty(self) -> bool:
        return self.drawing is not None and not (self.drawing.outlines or self.drawing.tags)


def _folder(drawing: Drawing, root: Path) -> str:
    """The folder of its file, from the root and ending in a slash."""
    folder = below(drawing.source.parent, root) if drawing.source != root else ""
    return f"{folder}/" if folder else ""


def _photo(drawing: Drawing, matcher: Matcher, root: Path, problems: list[str]) -> str | None:
    folder, ties = _folder(drawing, root), []
    for name in drawing.photo:
        found = matcher.find(folder + name, drawing.split)
        if not found and "/" in name.replace("\\", "/"):  # It may be a path from the root.
            found = matcher.find(name, drawing.split, strict=True)
        if len(found) == 1:
            return found[0]
        ties += found
    if ties:
        problems.append(f"{drawing.source}: '{drawing.photo[-1]}' could be any of {some(ties)}")
    return None


def claims_of(
    exports: Mapping[str, list[Export]],
    matcher: Matcher,
    root: Path,
    problems: list[str],
    notes: list[str],
) -> dict[str, list[Claim]]:
    """The drawings of each photo, by its path from the root without the suffix."""
    claims: dict[str, list[Claim]] = {}
    for name, files in exports.items():
        missing = []
        for drawing in (drawing for export in files for drawing in export.drawings):
            photo = _photo(drawing, matcher, root, problems)
            if photo is None and drawing.holds_photo:
                photo = image_id(drawing.source, root)
            if photo is not None:
                split = drawing.split or split_of(_folder(drawing, root))
                own = drawing if split == drawing.split else replace(drawing, split=split)
                claims.setdefault(photo, []).append(Claim(name, drawing.source, own))
            elif drawing.outlines:
                missing.append(f"{drawing.photo[-1]} ({drawing.source.name})")
        if missing:
            notes.append(f"{root}: no image for {some(missing)}")
    return claims


def photos_by_format(claims: Mapping[str, Sequence[Claim]]) -> dict[str, set[str]]:
    photos: dict[str, set[str]] = {}
    for photo, own in claims.items():
        for claim in own:
            if not claim.is_empty:
                photos.setdefault(claim.format, set()).add(photo)
    return photos


def _second_exports(claims: Mapping[str, Sequence[Claim]], main: str) -> Iterator[str]:
    """Formats with the same photos as the main one, which it was made from or was painted into.

    Drawings that came later are no such thing: they may be corrections.
    """
    photos = photos_by_format(claims)
    own = photos.pop(main, set())

    def last_saved(name: str) -> int:
        sources = {c.source for every in claims.values() for c in every if c.format == name}
        return max((path.stat().st_mtime_ns for path in sources if path.exists()), default=0)

    for name, other in photos.items():
        is_same = len(own & other) >= _SAME_PHOTOS * len(own | other)
        if is_same and (name == "folders" or last_saved(name) <= last_saved(main)):
            yield name


def _batch(claim: Claim, root: Path) -> str:
    """What to call the claim's file, or its folder if each photo has a file of its own."""
    is_single = claim.drawing is None or claim.drawing.photo[0] == claim.source.stem
    return below(claim.source.parent if is_single else claim.source, root) or claim.format


def _preferred(own: list[Claim], preferences: Sequence[str], root: Path) -> list[Claim]:
    for choice in preferences:
        chosen = [c for c in own if c.format == choice or c.source.is_relative_to(root / choice)]
        own = chosen or own
    return own


def settle(
    claims: Mapping[str, list[Claim]],
    root: Path,
    options: Options,
    problems: list[str],
    notes: list[str],
) -> dict[str, Claim]:
    """One claim for each photo. Shapes count for more than a bare mention of the photo."""
    main, preferences = options["format"], options.get("prefer", [])
    second = set(_second_exports(claims, main))
    settled = {}
    overruled: dict[str, None] = {}
    clashes: dict[tuple[str, ...], list[str]] = {}
    for photo, every in claims.items():
        own = every
        if len(own) > 1:
            meant = [c for c in own if not c.is_empty or (c.drawing and c.drawing.finished)]
            own = _preferred(meant or own, preferences, root)
            if any(claim.format == main for claim in own):
                own = [claim for claim in own if claim.format not in second]
            overruled |= {str(c.source): None for c in meant if c not in own}
        first, *others = own
        for other in others:
            if not (
                first.drawing and other.drawing and first.drawing.outlines == other.drawing.outlines
            ):
                sources = (_batch(first, root), _batch(other, root))
                clashes.setdefault(sources, []).append(photo)
        held_out = [c for c in own if c.drawing and c.drawing.split in ("val", "test")]
        settled[photo] = held_out[0] if held_out else first
    for (first_file, other_file), photos in clashes.items():
        problems.append(
            f"{root}: {first_file} and {other_file} label {some(photos, 3)} differently; remove "
            f"one, or name the file, folder or format that counts, as in `prefer: [{other_file}]`"
        )
    if overruled:
        notes.append(f"other labels of the same photos count instead of {some(overruled, 3)}")
    return settled
