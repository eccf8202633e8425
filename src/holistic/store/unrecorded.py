"""Recognising the predictions of version 0.2.0, which kept no ledger, by the way it wrote them."""

import csv
from pathlib import Path

_TABLES = ("presence.parquet", "labels.parquet", "boxes.parquet", "scenes.parquet")
_PHOTO_TABLES = _TABLES[:2]
"""A joint model's and a cascade's table with rows for every photo."""
_OVERLAY = ".overlay.jpg"
_PICTURES = (".labels.png", ".saliency.png", ".depth.tif", _OVERLAY)
_QUICK_PNG = b"IDAT\x78\x5e"
"""Pixels compressed at a low level. Editors and libraries save at their defaults, which differ."""
_COCO_START = b'{"info": {}, "categories": [{"id": '
_COCO_END = b"]}\n"
_HEAD_BYTES = 1024


def _is_table(path: Path) -> bool:
    if not path.is_file():
        return False
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            schema = pq.read_schema(file)
    except OSError, pa.ArrowException:
        return False
    return schema.names[:1] == ["image"] and set(schema.metadata or ()) == {b"holistic"}


def _distinct(path: Path, column: str) -> list[str]:
    if not _is_table(path):
        return []
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        return pq.ParquetFile(file).read([column])[column].unique().to_pylist()


def holds_predictions(folder: Path) -> bool:
    return any(_is_table(folder / name) for name in _PHOTO_TABLES)


def photo_names(folder: Path) -> list[str]:
    return list({name: 1 for table in _PHOTO_TABLES for name in _distinct(folder / table, "image")})


def _is_class_list(path: Path) -> bool:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    predicted = _distinct(path.with_name("presence.parquet"), "name")
    if lines[:1] != ["index,name"]:
        return False
    listed = [row[-1].removeprefix("'") for row in csv.reader(lines[1:]) if row]
    return not predicted or listed == [name.removeprefix("'") for name in predicted]


def is_as_written(folder: Path, name: str) -> bool:
    """Whether a file in a folder that `holds_predictions` shows no sign of another writer."""
    path = folder / name
    if name in _TABLES:
        return _is_table(path)
    if name == "classes.csv":
        return _is_class_list(path)
    if name == "coco.json":
        content = path.read_bytes()
        return content.startswith(_COCO_START) and content.endswith(_COCO_END)
    ending = next((ending for ending in _PICTURES if name.endswith(ending)), None)
    if ending is None or not (folder / (name.removesuffix(ending) + _OVERLAY)).exists():
        return False
    with path.open("rb") as file:
        return path.suffix != ".png" or _QUICK_PNG in file.read(_HEAD_BYTES)
