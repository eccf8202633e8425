"""`holistic evaluate`: a saved model or a folder of label images, scored as the workflow scores."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from holistic.boxes import rescale
from holistic.config.files import read_yaml, user_config
from holistic.config.project import Project
from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.files import Matcher, some
from holistic.datasets.ingest import read_sample
from holistic.datasets.label_images import fit_to_photo
from holistic.datasets.legend import Legend, read_legend
from holistic.datasets.photos import Photo
from holistic.datasets.walking import walk
from holistic.errors import InputError, refuse
from holistic.evaluation.measures import joint_tables, unscored
from holistic.evaluation.outcomes import Outcome, box_outcome, confusion_rows
from holistic.parallel import limit_libraries, thread_map
from holistic.pipeline.model import Model
from holistic.report.tables import write_table
from holistic.report.text import long_blocks, markdown
from holistic.sample import VOID, Category, Sample

Judge = Callable[[Sample], Outcome]


def _by_name(theirs: list[Category], ours: list[Category], source: Path) -> np.ndarray:
    """Our position for each of their positions. A class that we lack is simply wrong."""
    position = {category.name.casefold(): k for k, category in enumerate(ours)}
    lookup = np.full(VOID + 1, VOID, np.uint8)
    lookup[: len(theirs)] = [position.get(category.name.casefold(), VOID) for category in theirs]
    if (lookup == VOID).all():
        raise InputError(
            f"{source}: none of its classes ({some([c.name for c in theirs])}) is in the data set"
        )
    return lookup


def _model_judge(model: Model, folder: Path, classes: list[Category]) -> Judge:
    if model.kind != "joint":
        raise InputError(f"{folder}: is a cascade; its scores are in the cascade table")
    theirs = model.classes
    lookup, by_index = _by_name(theirs, classes, folder), np.full(VOID + 1, VOID, np.uint8)
    by_index[[category.index for category in theirs]] = lookup[: len(theirs)]
    label_of = {category.name: int(lookup[k]) for k, category in enumerate(theirs)}

    def judge(sample: Sample) -> Outcome:
        found = model.predict(Photo(sample.image, sample.full_shape))
        confusion = confusion_rows(by_index[found.labels], sample.full_mask)
        outcome = Outcome(sample.id, "full", None, confusion, sample.scene, found.scene)
        if not any(c.is_object for c in theirs) or not any(c.is_object for c in classes):
            return outcome
        boxes = np.array(
            [(b.left, b.top, b.right, b.bottom, b.probability) for b in found.candidates]
        ).reshape(-1, 5)
        label = np.array([label_of[box.name] for box in found.candidates], np.int64)
        corners = rescale(boxes[:, :4], sample.full_shape, sample.shape)
        return replace(outcome, ranked=box_outcome(sample, corners, label, boxes[:, 4]))

    return judge


def _folder_judge(folder: Path, catalogue: Catalogue, entries: list[Entry]) -> Judge:
    """Values mean what the folder's `classes.csv` says, or else the data set's own indices."""
    classes, problems = catalogue.classes, list[str]()
    paired = Matcher(entry.id for entry in catalogue.entries).pair(
        walk(folder, {".png"}, predictions=True), folder, problems, []
    )
    missing = [entry.id for entry in entries if entry.id not in paired]
    refuse(
        f"{folder} cannot be scored",
        problems + [f"no label image for {some(missing)}"] * bool(missing),
    )
    if (folder / "classes.csv").exists():
        legend = read_legend(folder / "classes.csv", list(paired.values()), "ignore", None)
    else:
        colours = {int(category.colour[1:], 16): k for k, category in enumerate(classes)}
        legend = Legend(
            classes, {VOID: VOID} | {c.index: k for k, c in enumerate(classes)}, colours
        )
    lookup = _by_name(legend.classes, classes, folder)

    def judge(sample: Sample) -> Outcome:
        path = paired[sample.id]
        labels = fit_to_photo(
            lookup[legend.read(path)], Photo(sample.image, sample.full_shape), path
        )
        return Outcome(sample.id, "labels", confusion=confusion_rows(labels, sample.full_mask))

    return judge


def evaluate_on(path: Path, name: str, out: Path | None, configfile: Path | None) -> None:
    limit_libraries()
    project = Project(user_config(), read_yaml(configfile) if configfile else None)
    catalogue, entries = project.catalogue(name), project.entries(name, "mask")
    refuse(f"The data set {name} cannot be used", catalogue.problems)
    part = "val" if project.validating else "test"
    if scored := [entry for entry in entries if entry.split == part]:
        caption = f"Scored on the {len(scored)} {part} images of {name}."
    else:
        scored = [entry for entry in entries if entry.split != "test"]
        caption = f"Scored on all {len(scored)} images of {name}, which flatters their own model."
    if not path.is_dir():
        raise InputError(f"{path}: is not a folder")
    if (path / "model.json").exists():
        model = Model.load(path)
        judge, side = _model_judge(model, path, catalogue.classes), model.side
    else:
        judge, side = _folder_judge(path, catalogue, scored), project.config.side
    outcomes = thread_map(lambda entry: judge(read_sample(catalogue, entry, side)[0]), scored)
    tables = joint_tables([outcomes], catalogue.classes, project.config.seed)
    del tables["gains"]
    for table, frame in tables.items():
        if table == "detection":  # The other metrics compare a joint model with its own detector.
            frame = frame[frame["metric"] == "ap"]
        if len(frame) and "metric" in frame:
            print(
                markdown([replace(b, title=f"{table}: {b.title}") for b in long_blocks(frame)], "")
            )
        if len(frame) and out:
            remarks = " ".join([caption, *unscored(table, [outcomes])])
            write_table(out / f"{table}.parquet", frame, {"caption": remarks})
    print(caption, *unscored("all", [outcomes]))
