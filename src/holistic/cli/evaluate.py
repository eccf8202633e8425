"""`holistic evaluate`: a saved model or a folder of label images, scored as the workflow scores."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from holistic.boxes import rescale
from holistic.config.files import read_yaml, user_config
from holistic.config.project import Project
from holistic.datasets.catalogue import Catalogue, Entry, Options
from holistic.datasets.files import some
from holistic.datasets.folders import core_of
from holistic.datasets.ingest import read_sample
from holistic.datasets.label_images import is_jpeg
from holistic.datasets.legend import answers_legend, read_legend
from holistic.datasets.matching import Matcher
from holistic.datasets.names import below, clean
from holistic.datasets.photos import Photo, PhotoSource
from holistic.datasets.side_files import side_files
from holistic.datasets.survey import MASK_SUFFIXES, Survey
from holistic.datasets.walking import walk
from holistic.errors import InputError, refuse
from holistic.evaluation.instances import mask_outcome
from holistic.evaluation.measures import joint_tables, unscored
from holistic.evaluation.outcomes import Outcome, box_outcome, pixel_outcome
from holistic.instances.truth import true_instances
from holistic.parallel import limit_libraries, thread_map
from holistic.pipeline.model import Model
from holistic.pipeline.tiles import source_of
from holistic.report.tables import write_table
from holistic.report.text import long_blocks, markdown
from holistic.sample import VOID, Category, Sample, object_positions

Judge = Callable[[Sample, Photo, PhotoSource], Outcome]
_OTHER_OUTPUTS = (".overlay", ".confidence", ".instances", ".depth", ".saliency")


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
    lookup, positions = _by_name(theirs, classes, folder), np.full(VOID + 1, VOID, np.uint8)
    positions[[category.index for category in theirs]] = range(len(theirs))
    by_index = lookup[positions]
    label_of = {category.name: int(lookup[k]) for k, category in enumerate(theirs)}

    def judge(sample: Sample, photo: Photo, source: PhotoSource) -> Outcome:
        found = model.pipeline(photo, source).whole()
        outcome = pixel_outcome(sample.id, ("full", None), by_index[found.labels], sample.full_mask)
        outcome = replace(outcome, true_scene=sample.scene, scene=found.scene)
        if not any(c.is_object for c in theirs) or not any(c.is_object for c in classes):
            return outcome
        boxes = np.array(
            [(b.left, b.top, b.right, b.bottom, b.probability) for b in found.candidates]
        ).reshape(-1, 5)
        label = np.array([label_of[box.name] for box in found.candidates], np.int64)
        corners = rescale(boxes[:, :4], sample.full_shape, sample.shape)
        assert found.instance_map
        instances, truth = found.instance_map, true_instances(sample, object_positions(classes))
        numbers, _ = instances.whole(positions[found.labels])
        scored = lookup[instances.label], instances.probability, instances.accepted
        ranked = box_outcome(sample, corners, label, boxes[:, 4])
        return replace(outcome, ranked=ranked, masks=mask_outcome(numbers, *scored, truth))

    return judge


def _answers(
    folder: Path, catalogue: Catalogue, options: Options, problems: list[str]
) -> dict[str, Path]:
    """Each photo's label picture. It is named after the photo, or as the photo's own mask is."""
    files = {entry.id: entry.files for entry in (*catalogue.entries, *catalogue.unlabelled)}
    photos = {own["image"].resolve() for own in files.values() if "image" in own}
    paths = [
        path
        for path in walk(folder, MASK_SUFFIXES, predictions=True)
        if not path.stem.endswith(_OTHER_OUTPUTS) and path.resolve() not in photos
        if not (path.name.endswith(".labels.tif") and path.with_suffix(".png").exists())
    ]
    masks = {own["mask"].resolve(): name for name, own in files.items() if "mask" in own}
    own_masks = {masks[real]: path for path in paths if (real := path.resolve()) in masks}
    ending = options.get("image_names", "*")
    references = {}
    for path in paths:
        core = core_of(path, options["mask_names"]) if "mask_names" in options else None
        name = path.stem if core is None else ending.replace("*", core)
        references[path] = clean(below(path, folder).removesuffix(path.name) + name)
    # JPEG files beside other label pictures are previews.
    exact = {path: name for path, name in references.items() if not is_jpeg(path)} or references
    if masks and len(own_masks) == len(masks):  # It is the data set's own folder of masks.
        return own_masks
    return Matcher(files).pair(exact, problems, strict=False)


def _folder_judge(
    folder: Path, catalogue: Catalogue, entries: list[Entry], options: Options
) -> Judge:
    """Values mean what the folder's class list says, or else what they do in the data set."""
    classes, problems = catalogue.classes, list[str]()
    paired = _answers(folder, catalogue, options, problems)
    if missing := [entry.id for entry in entries if entry.id not in paired]:
        problems.append(f"no label image for {some(missing)}")
    refuse(f"{folder} cannot be scored", problems)
    survey, answers = Survey(folder, predictions=True), [paired[entry.id] for entry in entries]
    if listed := side_files(survey, with_classes=True).get("classes"):
        legend = read_legend(
            answers, survey, {"classes": listed, "unpainted": options.get("unpainted")}
        )
    else:
        legend = answers_legend(classes, catalogue.legend, answers, survey)
    lookup = _by_name(legend.classes, classes, folder)

    def judge(sample: Sample, photo: Photo, source: PhotoSource) -> Outcome:
        path = paired[sample.id]
        is_ours = path.stem.endswith(".labels")  # `predict` writes them upright.
        mask = legend.read(path, photo, "upright" if is_ours else options.get("label_frame")).mask
        return pixel_outcome(sample.id, ("labels", None), lookup[mask], sample.full_mask)

    return judge


def _judged(judge: Judge, catalogue: Catalogue, entry: Entry, side: int) -> Outcome:
    photo = catalogue.load(entry, side)
    loaded = replace(catalogue, load=lambda entry, side: photo)
    return judge(read_sample(loaded, entry, side)[0], photo, source_of(catalogue, entry))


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
        judge, side = (
            _folder_judge(path, catalogue, scored, project.options(name)),
            project.config.side,
        )
    outcomes = thread_map(lambda entry: _judged(judge, catalogue, entry, side), scored)
    tables = joint_tables([outcomes], catalogue.classes, project.config.seed)
    del tables["gains"]
    for table, frame in tables.items():
        if table == "detection":  # These compare a joint model with its own detector.
            frame = frame[~frame["metric"].isin(["ap_paper", "recall", "fppi"])]
        if len(frame) and "metric" in frame:
            print(
                markdown([replace(b, title=f"{table}: {b.title}") for b in long_blocks(frame)], "")
            )
        if len(frame) and out:
            remarks = " ".join([caption, *unscored(table, [outcomes])])
            write_table(out / f"{table}.parquet", frame, {"caption": remarks})
    print(caption, *unscored("all", [outcomes]))
