"""Splits that come with a data set: lists such as `train.txt`, and YOLO's `data.yaml`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from holistic.datasets.files import parsing, read_text, some
from holistic.datasets.matching import Matcher
from holistic.datasets.names import (
    SPLIT_NAMES,
    below,
    clean,
    image_id,
    place_of,
    split_among,
    split_named,
    split_of,
    words,
)
from holistic.datasets.survey import Survey
from holistic.datasets.tools.yolo import data_files

_PRECEDENCE = ("train", "val", "test")


def _listed(path: Path, split: str, matcher: Matcher, root: Path, notes: list[str]) -> set[str]:
    """The photos that start the lines of a file. A line may go on with a mask or a label."""
    photos, unknown = set(), []
    for line in filter(None, map(str.strip, read_text(path).splitlines())):
        cells = [cell.strip(' "') for cell in re.split(r"[,;\t]", line, maxsplit=2)[:2]]
        spaced = re.match(r"(.+?\.\w{3,4})\s|\S+", line)
        names = [line[:4096], cells[0], (spaced[1] or spaced[0]) if spaced else "", cells[-1]]
        found = next(filter(None, (matcher.find(name, split) for name in names if name)), [])
        if len(found) > 1:  # The list's own folder may settle it.
            folder = below(path.parent, root)
            found = matcher.find(f"{folder}/{PurePosixPath(found[0]).name}", split) or found
        if len(found) == 1:
            photos.add(found[0])
        else:
            unknown.append(cells[0][:80])
    if not photos and split != "train":
        notes.append(f"{path}: names none of the photos, so it holds none out")
    elif photos and len(unknown) > (path.suffix.lower() != ".txt"):  # A CSV file has a header.
        notes.append(f"{path}: no single image for {some(unknown)}")
    return photos


def _resolved(name: str, folder: Path, prefix: str, root: Path) -> Path | None:
    """Such paths are often those of the machine that trained, so leading folders are dropped."""
    for given in (f"{prefix}/{name}", name):
        parts = [p for p in given.replace("\\", "/").split("/") if p not in ("", ".", "..")]
        for start in range(max(len(parts), 1)):
            if start and not place_of("/".join(parts[start:])):
                break  # What is left, such as `images`, no longer says which photos are meant.
            for base in (folder, root):
                with suppress(OSError):  # The name may be too long for a file's.
                    if (path := base.joinpath(*parts[start:])).exists():
                        return path
    return None


def _from_yaml(
    survey: Survey,
    matcher: Matcher,
    photos: Mapping[str, Any],
    problems: list[str],
    notes: list[str],
) -> Iterator[tuple[Path, str, set[str]]]:
    for path, content in data_files(survey).items():
        if content.get("val") == content.get("train"):  # YOLO demands a `val`, so people repeat.
            content = {key: value for key, value in content.items() if key != "val"}
        for split in _PRECEDENCE:
            given = content.get(split) or []
            for name in given if isinstance(given, list) else [given]:
                if name in ("null", "~"):
                    continue
                with parsing(path, "as YOLO's data file"):
                    place = _resolved(name, path.parent, content.get("path", ""), survey.root)
                if place is None:
                    if split != "train" and not split_of(f"{name}/"):
                        problems.append(f"{path}: its `{split}` is {name}, which is not there")
                elif place.is_dir():
                    start = clean(below(place, survey.root) + "/").lstrip("/")
                    yield path, split, {photo for photo in photos if photo.startswith(start)}
                else:
                    yield place, split, _listed(place, split, matcher, survey.root, notes)


def _from_lists(
    survey: Survey, matcher: Matcher, notes: list[str]
) -> Iterator[tuple[Path, str, set[str]]]:
    lists = [path for path in survey.files({".txt", ".csv", ".tsv"}) if split_named(path.stem)]
    # VOC has other lists for its other tasks.
    lists = [path for path in lists if path.parent.name == "Segmentation"] or lists
    for path in lists:
        if path.stem.lower() != "trainval" and not matcher.find(image_id(path, survey.root)):
            split = split_named(path.stem) or ""
            yield path, split, _listed(path, split, matcher, survey.root, notes)


def worded_splits(photos: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Splits from folders such as `train_frames` and `val_frames`, which differ only in that word.

    One such name alone, as `train_station`, says nothing.
    """
    folders = {photo: photo.rpartition("/")[0] for photo in photos}
    families: dict[tuple[str, ...], dict[str, str]] = {}
    for folder in set(folders.values()):
        if (split := split_among(folder)) and not split_of(f"{folder}/"):
            rest = tuple(word for word in words(folder) if word not in SPLIT_NAMES)
            families.setdefault(rest, {})[folder] = split
    splits = {
        f: s for own in families.values() if len(set(own.values())) > 1 for f, s in own.items()
    }
    return {photo: {"split": splits[f]} for photo, f in folders.items() if f in splits}


def listed_splits(
    survey: Survey,
    matcher: Matcher,
    photos: Mapping[str, Any],
    problems: list[str],
    notes: list[str],
) -> dict[str, dict[str, Any]]:
    """The `split` or `fold` of each listed photo. One that is held out anywhere does not train."""
    lists = list(_from_yaml(survey, matcher, photos, problems, notes))
    if not any(split != "train" for _, split, _ in lists):
        lists += _from_lists(survey, matcher, notes)
    parts = {
        split: set().union(*(own for _, part, own in lists if part == split))
        for split in _PRECEDENCE
    }
    if not parts["val"] and not parts["test"]:
        return {}
    held_out = [own for _, split, own in lists if split == "val" and own]
    if parts["val"] >= parts["train"] and parts["train"]:
        if len(held_out) > 1 and sum(map(len, held_out)) == len(parts["val"]):
            folds = {p: {"fold": k, "split": None} for k, own in enumerate(held_out) for p in own}
            return folds | {photo: {"split": "test"} for photo in parts["test"]}
        notes.append("the validation list repeats the training list, so it is no split")
        parts["val"] = set()
    if both := sorted(parts["train"] & (parts["val"] | parts["test"])):
        notes.append(f"held out, though also listed for training: {some(both)}")
    return {photo: {"split": split} for split in _PRECEDENCE for photo in parts[split]}
