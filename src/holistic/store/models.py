"""A model folder: `model.json` says what it is, and `model.parquet` holds its arrays."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from holistic.errors import InputError
from holistic.store.atomic import atomic, write_text
from holistic.store.parquet import read_record, write_record

FORMAT = 1
"""Raise it, with a migration in `read_model`, when a stored record changes its fields."""

Record = TypeVar("Record")


def write_model(
    folder: str | Path, record: Any, about: dict[str, Any], backbone: str | None = None
) -> None:
    """The backbone is copied in, so that the folder works anywhere and offline."""
    with atomic(folder) as partial:
        write_record(partial / "model.parquet", record)
        if backbone:
            shutil.copytree(backbone, partial / "backbone", ignore=shutil.ignore_patterns(".*"))
            about = about | {"backbone": json.loads(Path(backbone, "source.json").read_bytes())}
        manifest = {"format": FORMAT, "holistic": version("holistic"), **about}
        write_text(
            partial / "model.json", json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
        )


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "model.json").read_bytes())
        found, _ = int(manifest["format"]), manifest["kind"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder}: is not a model folder, with a model.json ({error})") from None
    if found > FORMAT:
        raise InputError(
            f"{folder}: has format {found}, from a later version of holistic; upgrade it"
        )
    return manifest


def read_model(folder: Path, kind: type[Record]) -> Record:
    try:
        return read_record(folder / "model.parquet", kind)
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise InputError(f"{folder / 'model.parquet'}: is missing or damaged ({error})") from None
