"""Records kept on disk while they are gathered, so that memory does not grow with them."""

import itertools
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

_ROWS_A_GROUP = 20_000


class Spool:
    """JSON values in a temporary `file`. All are added first, and can then be read many times."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, value: Any) -> None:
        self._file.write(json.dumps(value).encode() + b"\n")

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return map(json.loads, self._file)


def write_rows(
    path: Path,
    columns: Mapping[str, pa.DataType],
    about: str,
    rows: Iterator[dict[str, Any]],
    earlier: Path,
    replaced: Collection[str],
) -> None:
    """Write any `earlier` table's rows, less those whose `image` is `replaced`, and then `rows`."""
    schema = pa.schema(columns, {"holistic": json.dumps({"about": about})})
    names = pa.array(list(replaced), pa.string())
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        if earlier.exists():
            with earlier.open("rb") as source:
                for batch in pq.ParquetFile(source).iter_batches(_ROWS_A_GROUP):
                    writer.write_batch(batch.filter(pc.invert(pc.is_in(batch["image"], names))))
        while group := list(itertools.islice(rows, _ROWS_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def json_list(values: Iterable[Any]) -> Iterator[str]:
    """The text of a JSON list, a value a line."""
    yield "["
    for position, value in enumerate(values):
        yield f"{',' if position else ''}\n{json.dumps(value)}"
    yield "\n]"
