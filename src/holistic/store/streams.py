"""Records kept on disk while they are gathered, so that memory does not grow with them."""

import contextlib
import itertools
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_ROWS_A_GROUP = 20_000


class Spool:
    """JSON values in the file at `path`, where they outlast a kill. A torn one is passed over."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, value: Any) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(value)}")

    def __iter__(self) -> Iterator[Any]:
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                with contextlib.suppress(ValueError):
                    yield json.loads(line)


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
    names = set(replaced)
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        if earlier.exists():
            with earlier.open("rb") as source:
                for batch in pq.ParquetFile(source).iter_batches(_ROWS_A_GROUP):
                    is_kept = [name not in names for name in batch["image"].to_pylist()]
                    writer.write_batch(batch.filter(pa.array(is_kept, pa.bool_())))
        while group := list(itertools.islice(rows, _ROWS_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def json_list(values: Iterable[Any]) -> Iterator[str]:
    """The text of a JSON list, a value a line."""
    yield "["
    for position, value in enumerate(values):
        yield f"{',' if position else ''}\n{json.dumps(value)}"
    yield "\n]"
