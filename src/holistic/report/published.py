"""Published figures, for the data sets that they were measured on."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from holistic.evaluation.tables import COLUMNS, typed, unit_of
from holistic.sample import Category

PUBLISHED = Path(__file__).with_suffix(".csv")


def published_rows(datasets: Mapping[str, str], classes: Sequence[Category] = ()) -> pd.DataFrame:
    """The rows for each task's data set. `by_class` lists a figure for each class in order."""
    rows = []
    for row in csv.DictReader(PUBLISHED.read_text(encoding="utf-8").splitlines()):
        if datasets.get(row["task"]) == row["dataset"]:
            names = [c.name for c in classes if c.is_object or row["task"] == "segmentation"]
            values = [(None, row["value"]), *zip(names, row["by_class"].split(), strict=False)]
            key = row["task"], row["method"], row["variant"] or None, row["metric"]
            spread = (float(row["std"]), "folds") if row["std"] else (None, None)
            rows += [
                (
                    *key,
                    label,
                    float(value),
                    unit_of(row["metric"]),
                    *spread,
                    "published",
                    row["citation"],
                )
                for label, value in values
            ]
    return typed(rows, COLUMNS)
