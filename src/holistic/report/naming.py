"""The photos that a command is given, and their names in a folder of predictions."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from holistic.datasets.suffixes import VIDEO_SUFFIXES
from holistic.datasets.walking import IMAGE_SUFFIXES, walk
from holistic.errors import InputError
from holistic.report.predictions import ENDINGS
from holistic.store.fingerprint import checksum
from holistic.store.ledger import LabelledPhoto, Ledger, Ledgers


def _tails(path: Path, least: int) -> Iterator[PurePosixPath]:
    """The last parts of a path, from so many to all of them."""
    parts = Path(os.path.abspath(path)).parts[1:]  # noqa: PTH100  # A link keeps its own name.
    return (PurePosixPath(*parts[-count:]) for count in range(least, max(len(parts), least) + 1))


def _distinct_tails(paths: Iterable[Path]) -> dict[Path, PurePosixPath]:
    """For each path, its fewest last parts that end no other."""
    tails = {path: list(_tails(path, 1)) for path in paths}
    owners: dict[PurePosixPath, set[PurePosixPath]] = {}
    for own in tails.values():
        for tail in own:
            owners.setdefault(tail, set()).add(own[-1])
    return {
        path: next((tail for tail in own if len(owners[tail]) == 1), own[-1])
        for path, own in tails.items()
    }


def given_photos(arguments: Sequence[Path], out: Path) -> dict[Path, PurePosixPath]:
    """Each photo among some files and folders, once, with the name that it would like.

    That is its path below its folder. With several arguments, it starts with as much of the
    argument as tells them apart.
    """
    tails, ledgers, inside = _distinct_tails(arguments), Ledgers(), out.resolve()
    found: dict[Path, tuple[Path, PurePosixPath]] = {}
    for argument in arguments:
        if (argument / "model.json").is_file():
            raise InputError(f"{argument}: is a second model; give one model, and then photos")
        if argument.is_dir():
            top = tails[argument] if len(arguments) > 1 else PurePosixPath()
            named = {
                path: top / path.relative_to(argument).as_posix()
                for path in walk(argument, IMAGE_SUFFIXES | VIDEO_SUFFIXES)
            }
        else:  # A pattern such as photos/* takes in earlier predictions.
            named = {} if ledgers.is_prediction(argument) else {argument: tails[argument]}
        for path, name in named.items():
            real = path.parent.resolve() / path.name
            if not (path.name.endswith(ENDINGS) and real.is_relative_to(inside)):
                found.setdefault(real, (path, name))
    if not found:
        raise InputError(f"{', '.join(map(str, arguments))}: no images found")
    return dict(found.values())


def as_text(name: object) -> str:
    """A file's name for tables and exports. Bytes that are not UTF-8 are written as escapes."""
    return os.fsencode(str(name)).decode(errors="backslashreplace")


def path_from(folder: Path, path: Path) -> str:
    """The way from a folder to a file, which stays right when both move together."""
    real = path.parent.resolve() / path.name
    same_drive = real.anchor == folder.resolve().anchor
    return Path(os.path.relpath(real, folder.resolve()) if same_drive else real).as_posix()


class _Names:
    """The names and stems in use, whatever their letter case, since some disks ignore that."""

    def __init__(self, photos: Collection[LabelledPhoto]) -> None:
        self._names = {photo.name for photo in photos}
        self._stems = {photo.stem.casefold() for photo in photos}

    def claim(self, choices: Sequence[PurePosixPath]) -> LabelledPhoto:
        numbered = (PurePosixPath(str(number), choices[0]) for number in itertools.count(2))
        for name in itertools.chain(choices, numbered):
            # The whole name is the stem of a.png beside a.jpg.
            stems = [
                s for s in (name.with_suffix(""), name) if str(s).casefold() not in self._stems
            ]
            if stems and as_text(name) not in self._names:
                break
        self._names.add(as_text(name))
        self._stems.add(str(stems[0]).casefold())
        return LabelledPhoto(as_text(name), str(stems[0]))


def name_photos(wanted: dict[Path, PurePosixPath], ledger: Ledger) -> dict[Path, LabelledPhoto]:
    """A photo that was labelled before keeps its name, and no other photo gets that name."""
    names = _Names(ledger.photos.values())
    earlier = ledger.photos | {
        name: names.claim([PurePosixPath(name)]) for name in ledger.unrecorded_photos()
    }
    by_source = {photo.source: photo for photo in earlier.values()}
    moved: dict[str, list[LabelledPhoto]] = {}
    for photo in earlier.values():
        if photo.source is None or not (ledger.folder.resolve() / photo.source).exists():
            moved.setdefault(PurePosixPath(photo.name).name, []).append(photo)

    def before_its_move(path: Path, name: PurePosixPath) -> LabelledPhoto | None:
        """Version 0.2.0 recorded no checksums, so its photos are known by name alone."""
        namesakes = moved.get(as_text(name.name), []) if os.access(path, os.R_OK) else []
        content = checksum(path) if namesakes else None
        for photo in namesakes:
            if photo.checksum == content or (not photo.checksum and photo.name == as_text(name)):
                namesakes.remove(photo)
                return photo
        return None

    named = {}
    for path, name in wanted.items():
        source = path_from(ledger.folder, path)
        known = by_source.get(source) or before_its_move(path, name)
        photo = known or names.claim([name, *_tails(path, len(name.parts) + 1)])
        named[path] = replace(photo, source=source)
    return named
