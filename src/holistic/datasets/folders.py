"""Folders of photos, masks, depth and saliency images that pair up by stem."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from holistic.datasets.catalogue import Entry, Options
from holistic.datasets.files import some
from holistic.datasets.matching import Matcher
from holistic.datasets.names import (
    LABEL_ENDING,
    SPLIT_NAMES,
    as_list,
    below,
    clean,
    image_id,
    split_named,
    split_of,
)
from holistic.datasets.survey import MASK_SUFFIXES, Survey
from holistic.datasets.walking import IMAGE_SUFFIXES, is_stray
from holistic.errors import InputError

KINDS = {"masks": "mask", "depth": "depth", "saliency": "saliency"}
SPLIT_FIELD = "{split}"
"""In a pattern of names, this stands for the name of any split."""


@dataclass(frozen=True)
class _Picture:
    """`key` is what it shares with its partner: its folders less the named one, and its stem."""

    id: str
    key: str


def core_of(path: Path, pattern: str | None) -> str | None:
    """What `*` stands for in a file's name, if it fits a pattern such as `*_gt` or `*.png`."""
    if pattern is None:
        return path.stem
    if SPLIT_FIELD in pattern:
        cores = (core_of(path, pattern.replace(SPLIT_FIELD, name)) for name in SPLIT_NAMES)
        return next(filter(None, cores), None)
    before, star, after = pattern.casefold().partition("*")
    if not star or "*" in after:
        raise InputError(
            f"'{pattern}' must have one * for the name that a photo and its mask share"
        )
    name = (path.name if after.endswith(tuple(MASK_SUFFIXES)) else path.stem).casefold()
    if name.startswith(before) and name[len(before) :].endswith(after):
        return name[len(before) : len(name) - len(after)] or "_"
    return None


def _subfolders(folder: Path) -> list[Path]:
    children = sorted(folder.iterdir()) if folder.is_dir() else []
    return [child for child in children if child.is_dir() and not is_stray(child.name)]


def _folders(root: Path, name: str) -> dict[Path, str]:
    """The folders that a name stands for, each with the part of its path that tells them apart:
    what each `*` matches, or the `train`, `valid` or `test` that holds it.
    """
    found = {root: ""}
    for part in Path(name).parts:
        if part == "*":
            found = {
                sub: f"{lead}{sub.name}/" for f, lead in found.items() for sub in _subfolders(f)
            }
        else:
            found = {folder / part: lead for folder, lead in found.items()}
    if "*" not in Path(name).parts and Path(name).name:
        direct = root / name
        parts = (
            sub for sub in _subfolders(direct.parent) if split_named(sub.name) and sub != direct
        )
        found |= {part / direct.name: f"{part.name}/" for part in parts}
    return {folder: lead for folder, lead in found.items() if folder.is_dir()}


def _pictures(survey: Survey, options: Options, key: str) -> list[dict[Path, _Picture]]:
    """Those in each of the folders that the config's `key` names."""
    names = as_list(options.get(key, key))
    suffixes: Collection[str] = IMAGE_SUFFIXES if key == "images" else MASK_SUFFIXES
    pattern = options.get({"images": "image_names", "masks": "mask_names"}.get(key, ""))
    groups = []
    for name in names:
        if not (folders := _folders(survey.root, name)):
            raise InputError(f"{survey.root / name}: not found; the config's `{key}` names it")
        group = {}
        for folder, lead in folders.items():
            base = survey.root if lead or len(names) > 1 else folder
            for path in survey.inside(folder, suffixes):
                if (core := core_of(path, pattern)) is not None:
                    inner = below(path, folder).removesuffix(path.name)
                    group[path] = _Picture(image_id(path, base), clean(lead + inner + core))
        groups.append(group)
    return groups


def _paired(
    photos: list[dict[Path, _Picture]], labels: list[dict[Path, _Picture]], problems: list[str]
) -> dict[Path, Path]:
    """Each photo's label file. Lists of folders that are equally long pair up in their order."""
    if len(photos) != len(labels):
        photos, labels = ([{p: k for g in side for p, k in g.items()}] for side in (photos, labels))
    paired: dict[Path, Path] = {}
    for own, theirs in zip(photos, labels, strict=True):
        paths: dict[str, Path] = {}
        for path, picture in own.items():
            first = paths.setdefault(picture.key, path)
            if own[first].id != picture.id:
                problems.append(f"{first} and {path} would have the same label file; rename one")
        references = {path: picture.key for path, picture in theirs.items()}
        paired |= {
            paths[key]: path for key, path in Matcher(paths).pair(references, problems).items()
        }
    return paired


def paired_entries(
    survey: Survey, options: Options, problems: list[str], notes: list[str]
) -> tuple[list[Entry], set[Path]]:
    """An entry for each photo, and all the pictures that the config's folders account for."""
    photos = _pictures(survey, options, "images")
    labels = {
        kind: _pictures(survey, options, key) for key, kind in KINDS.items() if key in options
    }
    for key, kind in KINDS.items():
        is_mixed = key in options and options[key] == options.get("images", "images")
        if is_mixed and not (key == "masks" and "mask_names" in options):  # x.jpg and x_mask.png
            labels[kind] = [
                {path: k for path, k in group.items() if LABEL_ENDING.search(path.stem)}
                for group in labels[kind]
            ]
    taken = {path for groups in labels.values() for group in groups for path in group}
    photos = [{path: k for path, k in group.items() if path not in taken} for group in photos]
    paired = {kind: _paired(photos, groups, problems) for kind, groups in labels.items()}
    used = {path for files in paired.values() for path in files.values()}
    if orphans := sorted(taken - used):
        notes.append(f"no image for {some([below(path, survey.root) for path in orphans])}")
    entries: dict[str, Entry] = {}
    for path, picture in (item for group in photos for item in group.items()):
        files = {"image": path} | {kind: own[path] for kind, own in paired.items() if path in own}
        first = entries.setdefault(picture.id, Entry(picture.id, files, split_of(picture.id)))
        if first.files["image"] != path:
            problems.append(
                f"{first.files['image']} and {path} have the same stem; rename or remove one"
            )
    return list(entries.values()), taken.union(*photos)
