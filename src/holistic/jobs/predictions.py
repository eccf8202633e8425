"""A configured folder of photos, labelled in shards and gathered into one folder."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import pandas as pd

from holistic.report.naming import path_from
from holistic.report.predictions import ABOUT, ENDINGS, JOINT_TABLES
from holistic.store.atomic import write_text
from holistic.store.ledger import Ledger
from holistic.store.parquet import read_frame, write_frame
from holistic.store.sheets import csv_text


def gather(shards: Mapping[Path, Iterable[Path]], out: Path) -> None:
    """Into `out`, from each shard's folder, what is about its photos.

    Pictures are linked, not copied. A photo that has left the folder is left out.
    """
    out.mkdir(parents=True, exist_ok=True)
    names: dict[Path, set[str]] = {}
    for folder, photos in shards.items():
        current = {path_from(folder, path) for path in photos}
        own = [photo for photo in Ledger(folder).photos.values() if photo.source in current]
        names[folder] = {photo.name for photo in own}
        files = [photo.stem + ending for photo in own for ending in set(ENDINGS)]
        for name in itertools.chain(files, ["classes.csv"]):
            if (folder / name).exists() and not (out / name).exists():
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (out / name).hardlink_to(folder / name)

    def joined(file: str, read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame | None:
        parts = [(read(f / file), own) for f, own in names.items() if (f / file).exists()]
        rows = [frame[frame["image"].isin(own)] for frame, own in parts]
        return (
            pd.concat(rows).sort_values("image", kind="stable", ignore_index=True) if rows else None
        )

    for table in JOINT_TABLES:
        if (frame := joined(f"{table}.parquet", read_frame)) is not None:
            write_frame(out / f"{table}.parquet", frame, ABOUT[table])
    if (counts := joined("counts.csv", _read_counts)) is not None:
        write_text(out / "counts.csv", csv_text([list(counts), *counts.to_numpy().tolist()]))


def _read_counts(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    return frame.assign(image=frame["image"].str.replace(r"^'(?=[=+@-])", "", regex=True))
