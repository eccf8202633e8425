"""What every reader returns: a cheap listing, and a way to load one image's labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from holistic.boxes import Boxes
from holistic.datasets.photos import Photo, read_photo
from holistic.sample import Category

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Entry:
    """One image before anything is decoded.

    `files` holds its `image` and label files. `inline` holds labels that came from a file shared
    with other images, and `boxes` those from a side file. `split` is train, val, test or
    `boxes` (for training detectors only).
    """

    id: str
    files: dict[str, Path]
    split: str | None = None
    fold: int | None = None
    group: str | None = None
    scene: str | None = None
    inline: Any = None
    boxes: list[tuple[float, float, float, float, int, bool]] | None = None

    def has(self, kind: str) -> bool:
        """Whether it has a `mask`, `depth`, `saliency`, `scene` or `event` label."""
        if kind in ("scene", "event"):
            return self.scene is not None
        return kind in self.files or kind in getattr(self.inline, "kinds", ())


@dataclass(frozen=True)
class Annotation:
    """One image's labels. Classes are positions in the reader's list, and masks use `VOID`.

    `instances` has a number for each object's pixels, or `CROWD`, and 0 where none was given.
    """

    mask: np.ndarray | None = None
    boxes: Boxes | None = None
    saliency: np.ndarray | None = None
    depth: np.ndarray | None = None
    event: str | None = None
    instances: np.ndarray | None = None


def _no_annotation(entry: Entry, photo: Photo) -> Annotation:
    return Annotation()


def _read_entry(entry: Entry, side: int) -> Photo:
    return read_photo(entry.files["image"], side)


@dataclass(frozen=True)
class Catalogue:
    """A data set's listing. It is built on every run, so it opens as few pictures as it can.

    `notes` say what was left out, and `problems` must be mended before training. `caption` goes
    under the data set's tables. `unlabelled` holds the photos that have no label at all, and
    `legend` says what the values of its masks mean, if it has mask files of its own.
    """

    entries: list[Entry]
    classes: list[Category] = field(default_factory=list)
    annotate: Callable[[Entry, Photo], Annotation] = _no_annotation
    load: Callable[[Entry, int], Photo] = _read_entry
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    caption: str = ""
    unlabelled: list[Entry] = field(default_factory=list)
    legend: Any = None
