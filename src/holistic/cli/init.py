"""`holistic init`: look at a data set, and add it to the config."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from holistic.config.editing import add_to_config
from holistic.config.files import USER_CONFIG, user_config
from holistic.config.project import Project
from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.files import some
from holistic.datasets.ingest import Check, ingest
from holistic.datasets.layouts import config_lines, recognise
from holistic.datasets.mask_values import UndecidedError
from holistic.datasets.shards import given_folds
from holistic.datasets.splits import Splitter, refuse_problems
from holistic.datasets.tools.negatives import OMIT_EMPTY, assumes_negatives
from holistic.errors import InputError
from holistic.parallel import limit_libraries, thread_map
from holistic.pipeline.feature_sets import best_installed
from holistic.report.painting import labelled, named_boxes, save_picture, sheet
from holistic.seeds import stable_hash
from holistic.store.sheets import write_csv

_OVERLAYS = 8
_CHECK_SIDE = 160
"""Checks keep only a thumbnail, and a JPEG decodes to this size in a third of the time."""


def _check_all(catalogue: Catalogue, side: int) -> dict[str, Check]:
    with tqdm(total=len(catalogue.entries), unit="image", disable=None, leave=False) as progress:

        def check(entry: Entry) -> Check:
            _, (result,) = ingest(catalogue, [entry], side)
            progress.update()
            return result

        return {result.id: result for result in thread_map(check, catalogue.entries)}


def _unreadable(catalogue: Catalogue, side: int) -> list[str]:
    """Unlabelled photos that `suggest` and `predict` could not read either."""

    def problem(entry: Entry) -> str | None:
        try:
            catalogue.load(entry, side)
        except InputError as error:
            return str(error)
        return None

    entries = tqdm(catalogue.unlabelled, unit="image", disable=None, leave=False)
    return list(filter(None, thread_map(problem, entries)))


def _report_kinds(catalogue: Catalogue, checks: dict[str, Check]) -> None:
    masked = [e for e in catalogue.entries if e.has("mask") and not e.stands_in]
    scribbled = sum(checks[entry.id].is_partial for entry in masked)
    counts = {"masks": len(masked) - scribbled, "scribbles": scribbled}
    for name, kind in (("clicks", "points"), ("boxes", "boxes"), ("tags", "tags")):
        counts[name] = sum(entry.has(kind) for entry in catalogue.entries)
    counts["no label"] = len(catalogue.unlabelled)
    print("Photos with:", ", ".join(f"{kind} {count}" for kind, count in counts.items() if count))
    if any(entry.stands_in for entry in catalogue.entries):
        print("Where there are too few masks, held-out clicks and boxes are scored.")


def _report(catalogue: Catalogue, checks: dict[str, Check]) -> None:
    if catalogue.classes:
        pixels = np.array([check.pixels for check in checks.values() if check.pixels is not None])
        names = [f"{c.index:>3} {c.name}{' (object)' * c.is_object}" for c in catalogue.classes]
        width = max(map(len, names)) + 2
        print(f"{'  class':<{width}}images  pixels")
        for name, column in zip([*names, "    ignored"], pixels.T, strict=True):
            print(f"{name:<{width}}{(column > 0).sum():>6} {column.sum() / pixels.sum():>7.1%}")
        _report_kinds(catalogue, checks)
    if scenes := Counter(entry.scene for entry in catalogue.entries if entry.scene):
        print("Scenes:", ", ".join(f"{name} {count}" for name, count in sorted(scenes.items())))
    for note in catalogue.notes:
        print(f"Note: {note}")


def _report_scale(project: Project, name: str, features: str) -> None:
    thinness, scale = project.thinness(name), project.scale(name, features)
    if not scale:
        side = project.settings(name, features).side
        print(f"Scale: photos are worked on at up to {side} pixels a side, without a dense head.")
        return
    reason = ""
    if thinness.widths:
        width, label = min(zip(thinness.widths, thinness.classes, strict=True))
        thinnest = project.catalogue(name).classes[label].name
        reason = f" The thinnest class, {thinnest}, is about {width:.0f} pixels wide."
    bands = " It reads all their bands and bits." * thinness.has_bands
    print(f"Scale: the dense head works on photos {scale}.{bands}{reason}")


def _draw(catalogue: Catalogue, path: Path) -> None:
    masked = sorted((e for e in catalogue.entries if e.is_placed), key=lambda e: stable_hash(e.id))
    classes = catalogue.classes
    pictures = [
        labelled(
            s.image, s.mask, classes, named_boxes(s.boxes.corners, s.boxes.label, classes), s.id
        )
        for s in ingest(catalogue, masked[:_OVERLAYS], 320)[0]
    ]
    save_picture(path, sheet([pictures[start : start + 4] for start in range(0, len(pictures), 4)]))
    print(f"Check that the labels sit right in {path}")


def _report_split(project: Project, name: str, features: str, splitter: Splitter) -> dict[str, str]:
    """Say how photos are scored and what that costs. Returns the key of any folds it dealt."""
    catalogue, entries = project.catalogue(name), project.entries(name, "mask")
    keys = {}
    if any(each.split == "test" for each in entries):
        counts = Counter(each.split or "train" for each in entries)
        print("Split:", ", ".join(f"{part} {count}" for part, count in counts.items()))
    elif given := given_folds(entries):
        print(f"Split: the {len(given)} folds that were given")
    split = project.splits(name, features)[0]
    roles = splitter.roles(catalogue.entries, split)  # Refuses too few images.
    if not any(each.split == "test" or each.fold is not None for each in entries):
        path, folds = USER_CONFIG.with_name(f"{name}.folds.csv"), splitter.outer_folds(entries)
        write_csv(path, [("id", "fold"), *zip((each.id for each in entries), folds, strict=True)])
        keys["recorded_folds"] = path.as_posix()
        print(f"Split: none given, so {splitter.folds} folds, recorded in {path}")
    unused = {"test"} if project.validating else set()
    if lost := [each.id for each in entries if each.id not in roles and each.split not in unused]:
        where = "" if split == "test" else f" in {split}"
        print(
            f"Copies and groups cost {len(lost)} of {len(entries)} photos{where}, which "
            f"would train but are copies of scored photos or share a group: {some(lost)}"
        )
    else:
        print("Copies and groups cost no photos.")
    return keys


def _opened(project: Project, name: str, entry: dict[str, Any]) -> Catalogue:
    try:
        return project.catalogue(name)
    except UndecidedError as error:
        lines = config_lines({name: None}, 2).removesuffix(" null") + config_lines(entry)
        raise InputError(
            f"{error}. Add that key to these lines in {USER_CONFIG}:\ndatasets:{lines}"
        ) from None


def add_dataset(folder: Path, name: str, unpainted: str | None, layout: str | None) -> None:
    limit_libraries()
    config = user_config()
    before = Project(config)
    if name.casefold() in map(str.casefold, (*before.datasets, *before.cascades)):
        raise InputError(f"the name {name} is taken; choose another with --name")
    entry = recognise(folder, layout) | ({"unpainted": unpainted} if unpainted else {})
    # Changing the features of a config that is in use would change its other data sets too.
    is_new = not {"features", "datasets", "cascades"} & set(config or {})
    choose = is_new and best_installed() != before.config.features
    project = Project(config, {"datasets": {name: entry}})
    features = best_installed() if choose else project.config.features
    catalogue, settings = _opened(project, name, entry), project.settings(name, features)
    checks = _check_all(catalogue, min(settings.side, _CHECK_SIDE))
    refuse_problems(name, catalogue, checks)
    print(f"{name}: {len(checks)} labelled images in the {entry['format']} format")
    if entry["format"] == "folders":
        print(
            "Read with:",
            ", ".join(f"{key} {entry[key]}" for key in entry if key not in ("format", "path")),
        )
    _report(catalogue, checks)
    if unreadable := _unreadable(catalogue, _CHECK_SIDE):
        print(f"Note: {len(unreadable)} unlabelled photos cannot be read: {some(unreadable)}")
    if catalogue.classes:
        splitter = Splitter(checks, "mask", settings.folds, settings.likeness, settings.seed)
        entry |= _report_split(project, name, features, splitter)
        _report_scale(project, name, features)
        _draw(catalogue, project.results / name / "ground_truth.png")
        if catalogue.legend and not unpainted:
            meaning = (
                "are background"
                if any(c.is_background for c in catalogue.classes)
                else "are ignored"
            )
            print(f"Unpainted pixels {meaning}; `unpainted` in the config changes that.")
    if entry["format"] in OMIT_EMPTY and not assumes_negatives(catalogue.entries):
        entry["empty"] = "marked"  # So that photos that wait for labels never turn into negatives.
    add_to_config(USER_CONFIG, name, entry, features if choose else None)
    reason = ", since their libraries are installed" if choose else ""
    print(f"Added to {USER_CONFIG}, with {features} features{reason}.")
    print(
        "Next: holistic run" if catalogue.classes else "It has no masks; name it under `cascades`."
    )
