"""Which way run lengths go on square photos, where both ways give equally smooth shapes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from holistic.datasets.frames import CLEARLY_BETTER, edge_strength
from holistic.datasets.listing import open_dataset
from holistic.errors import InputError

_PHOTOS = 50
_SIDE = 160


def order_of_runs(dataset: Mapping[str, Any]) -> dict[str, str]:
    """The key `run_order` for a config entry, if its outlines follow the photos' edges by rows."""
    catalogue = open_dataset({**dataset, "name": dataset["path"], "run_order": "columns"})
    entries = catalogue.entries[:: len(catalogue.entries) // _PHOTOS + 1]
    by_columns = by_rows = 0.0
    for entry in entries:
        with suppress(InputError):  # Checking every file will report it.
            photo = catalogue.load(entry, _SIDE)
            mask = catalogue.annotate(entry, photo).mask
            if mask is not None and photo.shape[0] == photo.shape[1]:
                by_columns += edge_strength(mask, photo)
                by_rows += edge_strength(mask.T, photo)
    if by_rows <= by_columns:
        return {}
    if by_rows > CLEARLY_BETTER * by_columns:
        return {"run_order": "rows"}
    raise InputError(
        f"{dataset['path']}: its photos are square, and the run lengths fit them either way; add "
        "it to the config with `format: run_lengths`, and `run_order: columns` or `rows`"
    )
