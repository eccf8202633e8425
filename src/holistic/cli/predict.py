"""`holistic predict`: a saved model on files and folders."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from holistic.datasets.walking import walk
from holistic.errors import InputError
from holistic.parallel import limit_libraries, thread_count, thread_map
from holistic.pipeline.model import Model
from holistic.report import predictions
from holistic.store.sheets import write_csv
from holistic.store.streams import growing_coco, growing_table

_OWN_ENDINGS = (".labels.png", ".overlay.jpg", ".depth.tif", ".saliency.png")


def _inputs(arguments: Sequence[Path], out: Path) -> list[tuple[Path, Path, Path]]:
    """Each image, its name in the tables, and its outputs' stem. No two share a stem."""
    named: dict[Path, Path] = {}
    for argument in arguments:
        if not argument.is_dir():
            named.setdefault(argument, Path(argument.name))
            continue
        top = Path(argument.resolve().name if len(arguments) > 1 else "")
        for path in walk(argument):
            if not (
                path.name.endswith(_OWN_ENDINGS) and path.resolve().is_relative_to(out.resolve())
            ):
                named.setdefault(path, top / path.relative_to(argument))
    if not named:
        raise InputError(f"{', '.join(map(str, arguments))}: no images found")
    taken, inputs = set(), []
    for path, name in named.items():
        stem, number = name.with_suffix(""), 1
        while str(stem).casefold() in taken:  # Such as a.jpg beside a.png.
            stem = name.with_name(name.name + (f".{number}" if number > 1 else ""))
            number = number + 1
        taken.add(str(stem).casefold())
        inputs.append((path, name, out / stem))
    return inputs


def predict_files(folder: Path, arguments: Sequence[Path], out: Path, coco: bool) -> bool:
    """Whether every image could be read. One that cannot is reported, and the rest are done."""
    limit_libraries()
    model, inputs, failed = Model.load(folder), _inputs(arguments, out), 0
    joint = model.kind == "joint"
    if coco and not joint:
        raise InputError(f"{folder}: is a cascade, which has no masks or boxes to write as COCO")
    classes = model.classes

    def answer(item: tuple[Path, Path, Path]) -> Any:
        path, name, stem = item
        try:
            photo = model.read(path)
        except InputError as error:
            return error
        found, title = model.predict(photo), name.as_posix().encode(errors="replace").decode()
        rows = (
            predictions.save_joint(stem, photo.image, found, classes)
            if joint
            else predictions.save_cascade(stem, photo.image, found)
        )
        image = {"file_name": title, "height": photo.shape[0], "width": photo.shape[1]}
        return image, rows, predictions.coco_annotations(found, classes) if coco else []

    with ExitStack() as stack:
        tables = {
            name: stack.enter_context(
                growing_table(
                    out / f"{name}.parquet",
                    {"image": pa.string(), **columns},
                    predictions.ABOUT[name],
                )
            )
            for name, columns in (
                predictions.JOINT_TABLES if joint else predictions.CASCADE_TABLES
            ).items()
        }
        if joint:
            write_csv(
                out / "classes.csv", [("index", "name"), *((c.index, c.name) for c in classes)]
            )
        if coco:
            categories = [
                {"id": c.index, "name": c.name, "isthing": int(c.is_object)} for c in classes
            ]
            add_coco = stack.enter_context(growing_coco(out / "coco.json", categories))
        progress = stack.enter_context(tqdm(total=len(inputs), unit="image", disable=None))
        step = 8 * thread_count()
        for start in range(0, len(inputs), step):
            for result in thread_map(answer, inputs[start : start + step]):
                progress.update()
                if isinstance(result, InputError):
                    progress.write(f"Skipped {result}", sys.stderr)
                    failed += 1
                    continue
                image, rows, annotations = result
                for name, add in tables.items():
                    add([{"image": image["file_name"], **row} for row in rows[name]])
                if coco:
                    add_coco(image, annotations)
    print(f"Labelled {len(inputs) - failed} of {len(inputs)} images into {out}")
    return not failed
