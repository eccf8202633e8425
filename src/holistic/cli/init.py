"""`holistic init`: look at a data set, and add it to the config."""

from collections import Counter
from pathlib import Path

import numpy as np
from tqdm import tqdm

from holistic.config.editing import add_to_config
from holistic.config.files import USER_CONFIG, user_config
from holistic.config.project import Project
from holistic.datasets.catalogue import Catalogue
from holistic.datasets.ingest import Check, ingest
from holistic.datasets.layouts import recognise
from holistic.datasets.splits import Splitter, refuse_problems
from holistic.errors import InputError
from holistic.parallel import limit_libraries
from holistic.pipeline.feature_sets import best_installed
from holistic.report.painting import labelled, named_boxes, save_picture, sheet
from holistic.seeds import stable_hash
from holistic.store.sheets import write_csv

_OVERLAYS = 8
_BATCH = 16


def _check_all(catalogue: Catalogue, side: int) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    with tqdm(total=len(catalogue.entries), unit="image", disable=None, leave=False) as progress:
        for start in range(0, len(catalogue.entries), _BATCH):
            _, batch = ingest(catalogue, catalogue.entries[start : start + _BATCH], side)
            checks |= {check.id: check for check in batch}
            progress.update(len(batch))
    return checks


def _report(catalogue: Catalogue, checks: dict[str, Check]) -> None:
    if catalogue.classes:
        pixels = np.array([check.pixels for check in checks.values() if check.pixels is not None])
        names = [f"{c.index:>3} {c.name}{' (object)' * c.is_object}" for c in catalogue.classes]
        width = max(map(len, names)) + 2
        print(f"{'  class':<{width}}images  pixels")
        for name, column in zip([*names, "    ignored"], pixels.T, strict=True):
            print(f"{name:<{width}}{(column > 0).sum():>6} {column.sum() / pixels.sum():>7.1%}")
    if scenes := Counter(entry.scene for entry in catalogue.entries if entry.scene):
        print("Scenes:", ", ".join(f"{name} {count}" for name, count in sorted(scenes.items())))
    for note in catalogue.notes:
        print(f"Note: {note}")


def _draw(catalogue: Catalogue, path: Path) -> None:
    masked = sorted(
        (e for e in catalogue.entries if e.has("mask")), key=lambda e: stable_hash(e.id)
    )
    classes = catalogue.classes
    pictures = [
        labelled(
            s.image, s.mask, classes, named_boxes(s.boxes.corners, s.boxes.label, classes), s.id
        )
        for s in ingest(catalogue, masked[:_OVERLAYS], 320)[0]
    ]
    save_picture(path, sheet([pictures[start : start + 4] for start in range(0, len(pictures), 4)]))
    print(f"Check that the labels sit right in {path}")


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
    catalogue, settings = project.catalogue(name), project.settings(name, features)
    checks = _check_all(catalogue, settings.side)
    refuse_problems(name, catalogue, checks)
    print(f"{name}: {len(checks)} labelled images in the {entry['format']} format")
    _report(catalogue, checks)
    if catalogue.classes:
        entries = project.entries(name, "mask")
        splitter = Splitter(checks, "mask", settings.folds, settings.likeness, settings.seed)
        splitter.roles(
            catalogue.entries, project.splits(name, features)[0]
        )  # Refuses too few images.
        if any(each.split == "test" for each in entries):
            counts = Counter(each.split or "train" for each in entries)
            print("Split:", ", ".join(f"{part} {count}" for part, count in counts.items()))
        elif all(each.fold is None for each in entries):
            path, folds = USER_CONFIG.with_name(f"{name}.folds.csv"), splitter.outer_folds(entries)
            write_csv(
                path, [("id", "fold"), *zip((each.id for each in entries), folds, strict=True)]
            )
            entry["recorded_folds"] = path.as_posix()
            print(f"Split: none given, so {settings.folds} folds, recorded in {path}")
        _draw(catalogue, project.results / name / "ground_truth.png")
        if entry["format"] in ("coco", "labelme", "yolo", "folders") and not unpainted:
            meaning = (
                "are background"
                if any(c.is_background for c in catalogue.classes)
                else "are ignored"
            )
            print(f"Unpainted pixels {meaning}; `unpainted` in the config changes that.")
    add_to_config(USER_CONFIG, name, entry, features if choose else None)
    reason = ", since the deep extra is installed" if choose else ""
    print(f"Added to {USER_CONFIG}, with {features} features{reason}.")
    print(
        "Next: holistic run" if catalogue.classes else "It has no masks; name it under `cascades`."
    )
