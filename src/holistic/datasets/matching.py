"""Finding the image that a label file, a table row or another machine's path refers to."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from holistic.datasets.files import some
from holistic.datasets.names import LABEL_ENDING, clean, place_of, split_named
from holistic.datasets.walking import IMAGE_SUFFIXES

Place = frozenset[str]
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""Label Studio puts this before the name of an uploaded file."""
_LONGEST_NUMBER = 30


def _as_uploaded(stem: str) -> str:
    """A name as Label Studio stores it: with underscores for spaces, and no other signs."""
    return re.sub(r"[^-\w.]", "", stem.replace(" ", "_"))


def _forms(name: str) -> Iterator[str]:
    """The name, then without an image suffix, then without an ending such as `_mask`."""
    yield name
    bare, dot, suffix = name.rpartition(".")
    if dot + suffix.lower() in IMAGE_SUFFIXES:
        yield (name := bare)
    yield LABEL_ENDING.sub("", name)


class Matcher:
    """Matches by stem. Folders break ties, and rule out a namesake in another folder."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._by_stem: dict[str, dict[Place, list[str]]] = {}
        self._aliases: dict[str | int, set[str]] = {}
        for name in sorted(self._ids):
            folders, _, stem = name.casefold().rpartition("/")
            self._by_stem.setdefault(stem, {}).setdefault(place_of(folders), []).append(name)
            self._aliases.setdefault(_as_uploaded(stem), set()).add(stem)
            if stem.isdecimal():
                self._aliases.setdefault(int(stem), set()).add(stem)
        self._places = {place for places in self._by_stem.values() for place in places}
        self._folders = frozenset().union(*self._places)

    def _stems(self, name: str) -> Iterator[Iterable[str]]:
        """The stems that a name may stand for, the likeliest first."""
        yield from ([form] for form in _forms(name))
        if _UPLOAD_PREFIX.match(name):
            for form in _forms(_UPLOAD_PREFIX.sub("", name)):
                yield [form]
                yield sorted(self._aliases.get(form, ()))
        if name.isdecimal() and len(name) < _LONGEST_NUMBER:  # A spreadsheet saves 007 as 7.
            yield sorted(self._aliases.get(int(name), ()))

    def _may_be(self, place: Place, other: Place, strict: bool) -> bool:
        if (place - other) & self._folders:
            return False
        return not strict or (place not in self._places and (place < other or other < place))

    def find(self, reference: str, hint: str | None = None, strict: bool = False) -> list[str]:
        """The ids that a name or path can mean: none, one or a tie.

        A `hint` is the split to prefer in a tie. A `strict` reference lies in this data set, so
        all its folders count; another may start with folders of the machine that wrote it.
        """
        name = clean(reference).replace("\\", "/")
        folders, _, last = name.casefold().rpartition("/")
        if exact := [form for form in list(_forms(name))[:-1] if form in self._ids]:
            return exact[:1]
        place = place_of(folders)
        for stems in self._stems(last):
            groups = [self._by_stem[stem] for stem in stems if stem in self._by_stem]
            if not hint and (found := [n for group in groups for n in group.get(place, [])]):
                return _nearest(found, folders)
            ranked = [
                ((len(place & other), hint in map(split_named, other), other == place), names)
                for group in groups
                for other, names in group.items()
                if other == place or self._may_be(place, other, strict)
            ]
            if ranked:
                best = max(rank for rank, _ in ranked)
                found = [n for rank, names in ranked if rank == best for n in names]
                return _nearest(found, folders)
        return []

    def one(
        self,
        reference: str,
        source: object,
        problems: list[str],
        hint: str | None = None,
        strict: bool = False,
    ) -> str | None:
        """The one match, if any. A tie is recorded as a problem of `source`."""
        found = self.find(reference, hint, strict)
        if len(found) > 1:
            problems.append(f"{source}: '{reference}' could be any of {some(found)}")
        return found[0] if len(found) == 1 else None

    def pair(
        self, files: Mapping[Path, str], problems: list[str], strict: bool = True
    ) -> dict[str, Path]:
        """The label file of each image that has one, from each file's reference."""
        paired: dict[str, Path] = {}
        exact = {name for name in files.values() if name in self._ids}
        for path, reference in files.items():
            name = self.one(reference, path, problems, strict=strict)
            if name is None:
                continue
            if name in exact and place_of(_folders(reference)) != place_of(_folders(name)):
                continue  # That photo has a label file in its own folder.
            if paired.setdefault(name, path) != path:
                problems.append(f"{paired[name]} and {path} both label the image {name}")
        return paired


def _folders(name: str) -> str:
    return name.rpartition("/")[0]


def _nearest(names: list[str], folders: str) -> list[str]:
    """Those that share most folder names with a reference."""
    if len(names) == 1:
        return names
    own = set(folders.split("/"))
    shared = [len(own & set(_folders(name).casefold().split("/"))) for name in names]
    most = max(shared)
    return [name for name, count in zip(names, shared, strict=True) if count == most]
