"""Which photos in a folder have no labels yet, and which labelled ones they would join."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from holistic.config.project import Project
from holistic.datasets.catalogue import Catalogue
from holistic.datasets.layouts import recognise
from holistic.datasets.mask_values import UndecidedError
from holistic.datasets.names import MASK_WORDS, PHOTO_WORDS
from holistic.datasets.walking import IMAGE_SUFFIXES, walk
from holistic.errors import InputError, refuse

_NAME = "photos"
_PHOTO_FOLDERS = PHOTO_WORDS - {"photos", "pictures"}
"""Labels may lie beside a folder of such a name. Beside the other two lies a whole home folder."""


@dataclass(frozen=True)
class Pool:
    """The `unlabelled` photos, and labelled ones for `training` or `held_out` for scores."""

    unlabelled: list[Path]
    training: list[Path]
    held_out: list[Path]


def _recognised(folder: Path) -> list[Catalogue]:
    """The data set that `init` would find there, if it has masks or drawings."""
    real = folder.resolve()
    is_part = real.name.casefold() in _PHOTO_FOLDERS or any(
        (real.parent / word).is_dir() for word in MASK_WORDS
    )
    for root in [real.parent, folder] if is_part else [folder]:
        try:
            entry = recognise(root)
        except UndecidedError:
            raise
        except InputError:  # It has no labels yet.
            continue
        if entry["format"] != "class_folders":  # Such as a folder for each day.
            return [Project({"datasets": {_NAME: entry}}, writes=False).catalogue(_NAME)]
    return []


def _catalogues(folder: Path, project: Project, names: Sequence[str]) -> list[Catalogue]:
    """The named data sets that the folder is part of, or else all that it could be meant for."""
    roots = {name: Path(project.options(name)["path"]).resolve() for name in names}
    real = folder.resolve()
    if around := [name for name, root in roots.items() if real.is_relative_to(root)]:
        return list(map(project.catalogue, around))
    configured = [project.catalogue(name) for name, root in roots.items() if root.is_dir()]
    holds_one = any(root.is_relative_to(real) for root in roots.values())
    return configured if holds_one else _recognised(folder) or configured


def photo_pool(folder: Path, project: Project, names: Sequence[str]) -> Pool:
    """Labels are those of the project's data sets with these `names`, or the folder's own."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    training: set[Path] = set()
    held_out: set[Path] = set()
    taken: set[Path] = set()
    for catalogue in _catalogues(folder, project, names):
        refuse("Which photos are labelled cannot be told", catalogue.problems)
        for entry in (*catalogue.entries, *catalogue.unlabelled):
            files = {kind: path.resolve() for kind, path in entry.files.items()}
            photo = files.pop("image", None)
            taken.update(files.values())
            is_labelled = entry.has("mask") or (entry.is_weak and entry.split != "boxes")
            if photo and is_labelled and photo.suffix.lower() in IMAGE_SUFFIXES:
                (held_out if entry.split == "test" else training).add(photo)
    taken.update(training, held_out)
    real, results = folder.resolve(), project.results.resolve()
    listed = {path.resolve(): path for path in walk(folder)}
    if results != real and results.is_relative_to(real):
        listed = {key: path for key, path in listed.items() if not key.is_relative_to(results)}
    if not listed:
        raise InputError(f"{folder}: holds no images")
    unlabelled = [path for key, path in listed.items() if key not in taken]
    return Pool(unlabelled, sorted(training - held_out), sorted(held_out))
