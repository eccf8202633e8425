"""Parquet files of dataclass records, of per-image results and of plain frames."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa
import pyarrow.parquet as pq

from holistic.store.atomic import atomic
from holistic.store.codec import decode, encode, fields

if TYPE_CHECKING:
    import pandas as pd

File = str | Path

_BYTES_A_GROUP = 2**20
"""Decoding a row group of byte arrays takes many times its size, so groups are kept small."""

provenance: dict[str, Any] = {}
"""What the running job says of itself. It goes into the metadata of each file that it writes."""

class_names: list[str] = []
"""The running job's classes. Rows of images list them, so that a file explains its own codes."""


def write_arrow(path: File, table: pa.Table, metadata: Mapping[str, Any]) -> None:
    with atomic(path) as partial:
        table = table.replace_schema_metadata({"holistic": json.dumps(metadata)})
        rows = max(1, _BYTES_A_GROUP * len(table) // max(table.nbytes, 1))
        pq.write_table(table, partial, rows, compression="zstd", use_dictionary=False)


def _write(path: File, table: pa.Table, about: str, **more: Any) -> None:
    write_arrow(path, table, {"about": about, **provenance, **more})


def to_table(records: Sequence[Any]) -> tuple[pa.Table, str]:
    """The records as rows, and their class's docstring."""
    if not records:
        return pa.table({"id": pa.array([], pa.string())}), "No records."
    kind = type(records[0])
    return pa.Table.from_struct_array(encode(records, kind)), inspect.getdoc(kind) or ""


def read_arrow(path: File, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(columns, use_threads=False)


def to_records[Record](table: pa.Table, kind: type[Record]) -> list[Record]:
    return [row for batch in table.to_batches() for row in decode(batch.to_struct_array(), kind)]


def read_metadata(path: File) -> dict[str, Any]:
    return json.loads((pq.read_schema(path).metadata or {}).get(b"holistic", b"{}"))


def write_records(path: File, records: Sequence[Any]) -> None:
    """A row for each record, a column for each of its fields."""
    table, about = to_table(records)
    _write(path, table, about, **({"classes": class_names} if class_names else {}))


def read_records[Record](path: File, kind: type[Record]) -> list[Record]:
    with pq.ParquetFile(path) as file:
        groups = (file.read_row_group(k, use_threads=False) for k in range(file.num_row_groups))
        return [record for group in groups for record in to_records(group, kind)]


def write_receipt(path: File, about: str, **metadata: Any) -> None:
    """A file without rows, which records the settings of outputs that cannot do so themselves."""
    _write(path, to_table([])[0], about, **metadata)


def read_record[Record](path: File, kind: type[Record]) -> Record:
    (record,) = read_records(path, kind)
    return record


def write_by_id(path: File, records: Mapping[str, Any], **metadata: Any) -> None:
    """A row for each image: its `id`, then the fields of its record."""
    table, about = to_table(list(records.values()))
    if "id" not in table.column_names:
        table = table.add_column(0, "id", pa.array(list(records), pa.string()))
    if class_names and records:
        table = table.append_column("classes", pa.array([class_names] * len(table)))
        if "label" in table.column_names:
            names = [[class_names[k] for k in record.label] for record in records.values()]
            table = table.append_column("label_names", pa.array(names, pa.list_(pa.string())))
    _write(path, table, about, **metadata)


def read_by_id[Record](
    paths: File | Iterable[File],
    kind: type[Record],
    only: Iterable[str] | None = None,
    wanted_fields: Iterable[str] | None = None,
) -> dict[str, Record]:
    """The records of one or more shards, sorted by id so that sharding cannot change a result.

    With `wanted_fields`, the others are not read, and take their defaults.
    """
    wanted = None if only is None else set(only)
    found: dict[str, Record] = {}
    columns = list(dict.fromkeys(["id", *(wanted_fields or fields(cast(Any, kind)))]))
    for path in [paths] if isinstance(paths, str | Path) else paths:
        with pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                ids = file.read_row_group(group, ["id"], use_threads=False)["id"].to_pylist()
                if any(kept := [wanted is None or name in wanted for name in ids]):
                    table = file.read_row_group(group, columns, use_threads=False)
                    # Arrow's filter is slow on nested lists. A copy lets the other rows' arrays go.
                    own = dict(compress(zip(ids, to_records(table, kind), strict=True), kept))
                    found |= own if all(kept) else copy.deepcopy(own)
    return dict(sorted(found.items()))


def write_frame(path: File, frame: pd.DataFrame, about: str, **more: Any) -> None:
    _write(path, pa.Table.from_pandas(frame, preserve_index=False), about, **more)


def read_frame(path: File) -> pd.DataFrame:
    return read_arrow(path).to_pandas()


def write_stream(path: File, blank: Any, records: Iterable[tuple[str, Any]]) -> None:
    """As `write_by_id`, holding one record at a time. An id may have many, which hold no arrays.

    `blank` is any record of their class.
    """

    def row(name: str, record: Any) -> pa.Table:
        return to_table([record])[0].add_column(0, "id", pa.array([name], pa.string()))

    about = {"about": to_table([blank])[1], **provenance}
    schema = row("", blank).schema.with_metadata({"holistic": json.dumps(about)})
    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, **options) as writer:
        for name, record in records:
            writer.write_table(row(name, record))


def stream_reader[Record](
    paths: Iterable[File], kind: type[Record]
) -> Callable[[str], list[Record]]:
    """A function that fetches the records of one id from files that `write_stream` wrote."""
    places: dict[str, list[tuple[File, Any, int]]] = {}
    for path in paths:
        layout = pq.read_metadata(path)
        for group, name in enumerate(read_arrow(path, ["id"])["id"].to_pylist()):
            places.setdefault(name, []).append((path, layout, group))

    def fetch(path: File, layout: Any, group: int) -> Record:
        with pq.ParquetFile(path, metadata=layout) as file:
            return to_records(file.read_row_group(group, use_threads=False), kind)[0]

    return lambda name: [fetch(*place) for place in places.get(name, [])]
