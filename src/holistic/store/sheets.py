"""Writing CSV that a spreadsheet opens as text."""

import csv
import io
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from holistic.store.atomic import write_text


def _as_text(cell: object) -> object:
    return f"'{cell}" if str(cell).startswith(("=", "+", "-", "@")) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """A cell that would run as a formula gets an apostrophe, which `read_sheet` takes off again."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        map(_as_text, row) for row in rows
    )
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    write_text(path, csv_text(rows))


def updated_sheet(
    earlier: Path, rows: Iterator[Mapping[str, object]], replaced: Collection[str]
) -> Iterator[str]:
    """The lines of any `earlier` sheet, less those whose `image` is `replaced`, and then `rows`."""
    first, dropped = next(rows), set(map(_as_text, replaced))
    with earlier.open(encoding="utf-8", newline="") if earlier.exists() else io.StringIO() as file:
        reader = csv.DictReader(file)
        columns = list(dict.fromkeys([*(reader.fieldnames or ()), *map(_as_text, first)]))
        kept = (row for row in reader if row["image"] not in dropped)
        yield csv_text([columns])
        for row in itertools.chain(kept, [first], rows):
            cells = {_as_text(name): cell for name, cell in row.items()}
            yield csv_text([[cells.get(name, "") for name in columns]])
