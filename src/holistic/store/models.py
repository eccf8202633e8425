"""A model folder: `model.json` says what it is, and `model.parquet` holds its arrays."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from holistic.errors import InputError
from holistic.store.atomic import replacing_folder, write_text
from holistic.store.fingerprint import checksum
from holistic.store.parquet import read_arrow, to_records, to_table, write_arrow

FORMAT = 2
"""Raise it, and add a migration, when a stored record changes other than by an optional field."""
_OWN_FILES = {"model.json", "model.parquet"}


def _from_format_1(table: pa.Table) -> pa.Table:
    """It held some of a joint model's stages inside one of the columns `classic` and `deep`."""
    for name in {"classic", "deep"} & set(table.column_names):
        inner, table = table[name].combine_chunks(), table.drop_columns(name)
        for field in inner.type if pa.types.is_struct(inner.type) else ():
            table = table.append_column(field.name, inner.field(field.name))
    return table


_MIGRATIONS: dict[int, Callable[[pa.Table], pa.Table]] = {1: _from_format_1}
"""From each format to the next."""


def _replaceable(folder: Path) -> set[str]:
    """The names in a folder that belong to an earlier model, whole or damaged."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else {folder.name}
    if not folder.exists() or names <= {".snakemake_timestamp"}:
        return set()
    with suppress(InputError):
        return _OWN_FILES | ({"backbone"} & read_manifest(folder).keys())
    if names >= _OWN_FILES:
        return _OWN_FILES | {"backbone"}
    raise InputError(f"{folder}: exists and is not a model, so it is not replaced")


@contextmanager
def writing_model(folder: Path, records: Sequence[Any], about: dict[str, Any]) -> Iterator[Path]:
    """Write the records' fields side by side, and yield the new folder to add a backbone to.

    An earlier model stays in place until the new one is whole. Other files in its folder are kept.
    """
    folder = folder.resolve()
    replaced = _replaceable(folder)
    tables, descriptions = zip(*(to_table([record]) for record in records), strict=True)
    columns = {name: table[name] for table in tables for name in table.column_names}
    with replacing_folder(folder) as partial:
        write_arrow(
            partial / "model.parquet", pa.table(columns), {"about": "\n\n".join(descriptions)}
        )
        yield partial
        files = sorted(path for path in partial.rglob("*") if path.is_file())
        checksums = {path.relative_to(partial).as_posix(): checksum(path) for path in files}
        manifest = {"format": FORMAT, "holistic": version("holistic"), **about}
        text = json.dumps(manifest | {"checksums": checksums}, indent=2, ensure_ascii=False)
        write_text(partial / "model.json", text + "\n")
        if "backbone" in about and "backbone" not in replaced and (folder / "backbone").exists():
            raise InputError(f"{folder / 'backbone'}: is not the model's, so it is not replaced")
        if folder.exists():
            shutil.copytree(
                folder,
                partial,
                symlinks=True,
                ignore=lambda parent, _: replaced if Path(parent) == folder else (),
                dirs_exist_ok=True,
            )


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "model.json").read_bytes())
        found = int(manifest["format"])
        if found <= FORMAT and (found < 1 or manifest["kind"] not in ("joint", "cascade")):
            raise ValueError("it names no format and kind of model")
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{folder}: is not a model folder, with a model.json ({error})") from None
    if found > FORMAT:
        raise InputError(
            f"{folder}: has format {found}, from a later version of holistic; upgrade it"
        )
    return manifest | {"format": found}


def verify(folder: Path, manifest: dict[str, Any]) -> None:
    """Refuse a model whose files do not have their checksums. Format 1 has none."""
    if manifest["format"] == 1:
        return
    checksums = manifest.get("checksums")
    if not isinstance(checksums, dict) or "model.parquet" not in checksums:
        raise InputError(f"{folder / 'model.json'}: is damaged (it lacks its checksums)")
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    for name, expected in checksums.items():
        if name not in files or not files[name].is_file() or checksum(files[name]) != expected:
            raise InputError(f"{folder / name}: is missing or damaged (its checksum is wrong)")


def read_model(folder: Path, manifest: dict[str, Any], *kinds: type) -> list[Any]:
    """A record of each kind, brought to the current format."""
    try:
        table = read_arrow(folder / "model.parquet")
        for number in range(manifest["format"], FORMAT):
            table = _MIGRATIONS[number](table)
        return [to_records(table, kind)[0] for kind in kinds]
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        pa.ArrowException,
    ) as error:
        raise InputError(f"{folder / 'model.parquet'}: is missing or damaged ({error})") from None
