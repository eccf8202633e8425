"""`holistic inspect`: what a file holds, and what each stage made of an image."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from holistic.errors import InputError
from holistic.features.patches import Description
from holistic.features.scores import PixelScores
from holistic.folds import Role
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence
from holistic.joint.explanation import explain
from holistic.joint.model import JointModel
from holistic.pipeline.pixels import Dense, Overview, Tiling, decode, pixel_probabilities
from holistic.pipeline.tiles import Tile
from holistic.report.painting import (
    boxed,
    captioned,
    labelled,
    named_boxes,
    outlined,
    save_picture,
    sheet,
)
from holistic.sample import Category, Sample
from holistic.segments.regions import Regions
from holistic.store.models import read_manifest
from holistic.store.parquet import (
    read_by_id,
    read_metadata,
    read_record,
    read_records,
    stream_reader,
)

_ROWS = 3
_ADDED = {
    "id": "the image",
    "classes": "the names that class codes stand for",
    "label_names": "each box's class",
}


def _brief(value: pa.Scalar) -> str:
    if not value.is_valid:
        return "null"
    if pa.types.is_struct(value.type):
        return (
            f"array {tuple(value['shape'].as_py())}"
            if "shape" in value and {"values", "bytes"} & set(value)
            else f"{{{', '.join(value)}}}"
        )
    if pa.types.is_large_binary(value.type):
        return f"{value.as_buffer().size} bytes"
    if pa.types.is_large_list(value.type) or pa.types.is_list(value.type):
        return f"list of {len(value)}"
    return str(value.as_py())


def _show(settings: Any) -> None:
    for key, value in settings.items():
        text = json.dumps(value, ensure_ascii=False)
        print(f"  {key}: {text if len(text) < 400 else text[:400] + '...'}")


def describe_path(path: Path) -> None:
    if path.is_dir():
        manifest = read_manifest(path)
        print(f"{path}: a saved model")
        _show(manifest)
        return
    try:
        about, file = read_metadata(path), pq.ParquetFile(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{path}: is neither a model folder nor a Parquet file ({error})"
        ) from None
    print(
        f"{path}: {file.metadata.num_rows} rows\n{about.pop('about', '')}\n\n"
        "Columns, with their first rows:"
    )
    first, described = next(file.iter_batches(_ROWS), None), _ADDED | about.pop("columns", {})
    for name in file.schema_arrow.names:
        values = " | ".join(map(_brief, first[name])) if first else ""
        print(f"  {name}{f' ({described[name]})' if name in described else ''}: {values}")
    print("\nMade by:")
    _show(about.pop("settings", {}) | about)


def _split_of(path: Path, image: str) -> tuple[Path, Role]:
    """The split that `path` lies in, or else the one that scores the image."""
    path = path.resolve()
    steps = next((p / "steps" for p in (path, *path.parents) if (p / "steps").is_dir()), None)
    if steps is None:
        raise InputError(f"{path}: is not inside a folder such as results/<name>/<features>")
    splits = [model.parents[1] for model in sorted(steps.glob("*/crf/full.parquet"))]
    found = [
        (split, role)
        for split in splits
        for role in read_by_id(split / "roles.parquet", Role, [image]).values()
    ]
    if not (found := [pair for pair in found if pair[1].part != "boxes"]):
        raise InputError(f"{steps}: no trained joint model there has an image with the id {image}")
    return min(
        found,
        key=lambda pair: (
            not path.is_relative_to(pair[0]),
            pair[1].part != "test",
            "-" in pair[0].name,
        ),
    )


def _find[Record](folder: Path, kind: type[Record], image: str) -> Record:
    """After a failed run, outdated shards may still lie there. The newest counts."""
    return read_by_id(
        sorted(folder.glob("[!.]*.parquet"), key=lambda p: p.stat().st_mtime), kind, [image]
    )[image]


def draw_stages(path: Path, image: str, out: Path) -> None:
    split, role = _split_of(path, image)
    classes = read_records(split.parent / "classes.parquet", Category)
    sample = _find(split.parent / "samples", Sample, image)
    pixels = _find(split / "pixel_scores", PixelScores, image)
    regions = _find(split / "segments", Regions, image)
    evidence, photo = _find(split / "evidence", Evidence, image), sample.image
    model = replace(
        read_record(split / "crf/full.parquet", JointModel),
        tree=read_records(split / "presence_tree.parquet", PresenceTree)[role.fold],
        table=read_records(split / "scene_table.parquet", SceneTable)[role.fold],
    )
    dense = next(iter(read_records(split / "dense.parquet", Dense)), None)
    patches = _find(split.parent / "patches", Description, image).patches
    seen = Overview(sample.full_shape, photo, patches, pixels, regions, evidence)
    shards = sorted(split.parent.glob("tiles/[!.]*.parquet"), key=lambda p: -p.stat().st_mtime)
    tiles = next(filter(None, (stream_reader([path], Tile)(image) for path in shards)), [])
    tiling = Tiling.of(tiles, photo)
    separate, _ = pixel_probabilities(dense, seen, tiling).classes.best(sample.shape)
    found, answer = decode(model, dense, seen, tiling)
    joint, _ = found.classes.best(sample.shape)
    candidates, on = (
        named_boxes(evidence.corners[k], evidence.label[k], classes)
        for k in (evidence.variable, answer.on)
    )
    truth = named_boxes(sample.boxes.corners, sample.boxes.label, classes)
    pictures = [
        labelled(photo, sample.mask, classes, truth, f"truth: {sample.scene or ''}"),
        captioned(outlined(photo, regions.segment), [("segments", None)]),
        captioned(outlined(photo, regions.levels[1][regions.segment]), [("super-segments", None)]),
        labelled(photo, separate, classes, title="pixel scores:"),
        labelled(photo, evidence.unary.argmax(axis=1)[regions.segment], classes, title="unary:"),
        captioned(boxed(photo, candidates), [("candidate boxes", None)]),
        labelled(photo, joint, classes, on, f"joint: {answer.scene or ''}"),
    ]
    save_picture(out, sheet([pictures[:4], pictures[4:]]))
    print(
        f"{image} is a {role.part} image of the split {split.name}. Its stages are drawn in {out}."
    )
    print("\n".join(explain(model, evidence, [category.name for category in classes])))
