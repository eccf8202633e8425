"""CSV files as spreadsheets save them: any common separator, a title on top, empty rows."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from holistic.datasets.files import read_text
from holistic.errors import InputError

_HEADER_ROWS = 50
_HEADER_TEXT = 100_000
_LONGEST_CELL = 2**28
"""A cell of run lengths is longer than the csv module allows by default."""
_ESCAPE = re.compile(r"^'(?=[=+@-])")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "x"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", ""), False),
}


@dataclass(frozen=True)
class Row:
    """Trimmed cells by column. A column that the file lacks reads as empty."""

    place: str
    cells: dict[str, str]
    grouping: str  # The signs that may group thousands in this file.

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        text = self[column]
        if re.fullmatch(rf"[1-9]\d{{0,2}}[{self.grouping}]\d{{3}}", text):
            raise InputError(f"{self.place}: '{text}' could be thousands or decimals; reformat it")
        with suppress(ValueError):
            if math.isfinite(value := float(text.replace(",", "."))):
                return value
        raise InputError(f"{self.place}: {column} is '{text}', which is not a number")

    def whole(self, column: str) -> int:
        if (value := self.number(column)) < 0 or not value.is_integer():
            raise InputError(
                f"{self.place}: {column} is '{self[column]}', not a whole number from 0"
            )
        return int(value)

    def flag(self, column: str) -> bool:
        if (value := _TRUTH.get(self[column].casefold())) is None:
            raise InputError(f"{self.place}: {column} is '{self[column]}', not true or false")
        return value


def _rows(
    text: str, separator: str, path: Path, most: int | None = None
) -> list[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [
            (reader.line_num, [_ESCAPE.sub("", cell.strip()) for cell in row])
            for row in islice(reader, most)
        ]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _columns(header: list[str], names: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    """Where each column is, under the first of its spellings that the header has."""
    plain = [re.sub(r"[\s_\-#]", "", cell).casefold() for cell in header]
    places = {
        column: next((s for s in (column, *spellings) if s in plain), None)
        for column, spellings in names.items()
    }
    return {c: [i for i, cell in enumerate(plain) if cell == s] for c, s in places.items() if s}


def read_sheet(
    path: Path, names: Mapping[str, Sequence[str]], needed: int = 2, required: Sequence[str] = ()
) -> list[Row]:
    """The rows under the first header that has the first of `names`, and `needed` of them in all.

    `names` gives each column's other spellings, in lower case and without separators. The
    `required` ones must be among them.
    """
    text, key = unicodedata.normalize("NFC", read_text(path)), next(iter(names))
    found = []
    for separator in ",;\t|":
        for position, (_, cells) in enumerate(
            _rows(text[:_HEADER_TEXT], separator, path, _HEADER_ROWS)
        ):
            columns = _columns(cells, names)
            if {key, *required} <= set(columns) and len(columns) >= needed:
                found.append((len(columns), -position, separator, columns))
    if not found:
        raise InputError(
            f"{path}: has no header row with '{key}' and the columns it needs of: "
            f"{', '.join(list(names)[1:])} (separated by commas, semicolons or tabs)"
        )
    _, position, separator, columns = max(found, key=lambda option: option[:2])
    (_, header), *lines = _rows(text, separator, path)[-position:]
    if twice := [column for column, places in columns.items() if len(places) > 1]:
        raise InputError(f"{path}: has two columns named '{twice[0]}'")
    rows = []
    for number, cells in lines:
        if any(cells[len(header) :]) or any(
            "\n" in cells[i] for (i,) in columns.values() if i < len(cells)
        ):
            raise InputError(f"{path}, line {number}: its cells do not line up with the header")
        if any(cells) and cells != header:
            cells += [""] * len(header)
            named = {c: cells[i] for c, (i,) in columns.items()}
            rows.append(Row(f"{path}, line {number}", named, ",." if separator == ";" else ","))
            if not rows[-1][key]:
                raise InputError(f"{rows[-1].place}: has no {key}")
    return rows
