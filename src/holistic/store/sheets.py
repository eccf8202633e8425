"""Writing CSV that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from holistic.store.atomic import write_text


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """A cell that would run as a formula gets an apostrophe, which `read_sheet` takes off again."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [f"'{cell}" if str(cell).startswith(("=", "+", "-", "@")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    write_text(path, csv_text(rows))
