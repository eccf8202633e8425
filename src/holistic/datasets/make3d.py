"""Make3D: photos `img-X.jpg`, with laser ranges in `depth_sph_corr-X.mat`."""

from pathlib import Path

import numpy as np

from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.matlab import read_matlab
from holistic.datasets.names import below, clean, split_of
from holistic.datasets.photos import Photo, read_photo
from holistic.datasets.walking import walk
from holistic.errors import InputError

_END_OF_JPEG = b"\xff\xd9"
"""A few of the official files stop just short of their end marker."""


def catalogue(root: Path, options: Options) -> Catalogue:
    depths = {path.stem.removeprefix("depth_sph_corr-"): path for path in walk(root, {".mat"})}
    images = {path.stem[4:]: path for path in walk(root) if path.stem.startswith("img-")}
    splits = {name: split_of(below(path, root)) for name, path in images.items()}
    if "test" not in splits.values():  # Train400 alone is scored in folds, as in the paper.
        splits = {}
    entries = [
        Entry(
            clean(name),
            {"image": path} | ({"depth": depths[name]} if name in depths else {}),
            splits.get(name),
        )
        for name, path in images.items()
    ]
    return Catalogue(entries, annotate=_annotate, load=_load)


def _load(entry: Entry, side: int) -> Photo:
    return read_photo(path := entry.files["image"], side, path.read_bytes() + _END_OF_JPEG)


def _annotate(entry: Entry, photo: Photo) -> Annotation:
    (grid,) = read_matlab(entry.files["depth"], "Position3DGrid")
    if grid.ndim != 3 or grid.shape[2] != 4:
        raise InputError(
            f"{entry.files['depth']}: Position3DGrid is {grid.shape}, not (rows, columns, 4)"
        )
    return Annotation(depth=grid[..., 3].astype(np.float32))
