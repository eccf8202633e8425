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
    with other images, and `boxes`, `points` and `tags` those from side files. `split` is train,
    val, test or `boxes` (for training detectors only). If it `stands_in`, its clicks or boxes
    count as its mask.
    """

    id: str
    files: dict[str, Path]
    split: str | None = None
    fold: int | None = None
    group: str | None = None
    scene: str | None = None
    inline: Any = None
    boxes: list[tuple[float, float, float, float, int, bool]] | None = None
    points: list[tuple[float, float, int]] | None = None
    tags: list[int] | None = None
    stands_in: bool = False

    def has(self, kind: str) -> bool:
        """Whether it has a `mask`, `depth`, `saliency`, `scene`, `event`, `boxes`, `points` or
        `tags` label.
        """
        if kind in ("scene", "event"):
            return self.scene is not None
        listed = {
            "mask": self.stands_in,
            "boxes": self.boxes,
            "points": self.points,
            "tags": self.tags,
        }
        return bool(listed.get(kind)) or kind in (*self.files, *getattr(self.inline, "kinds", ()))

    @property
    def is_placed(self) -> bool:
        """Whether it says where any class is."""
        return any(map(self.has, ("mask", "points", "boxes")))

    @property
    def is_weak(self) -> bool:
        """Whether it can teach a joint model, though it cannot be scored."""
        return not self.has("mask") and (self.is_placed or self.has("tags"))

    @property
    def part(self) -> str | None:
        """`val` or `test` if it is held out."""
        return self.split if self.split in ("val", "test") else None


@dataclass(frozen=True)
class Annotation:
    """One image's labels. Classes are positions in the reader's list, and masks use `VOID`.

    `instances` has a number for each object's pixels, or `CROWD`, and 0 where none was given.
    The last three are as in a `Sample`.
    """

    mask: np.ndarray | None = None
    boxes: Boxes | None = None
    saliency: np.ndarray | None = None
    depth: np.ndarray | None = None
    event: str | None = None
    instances: np.ndarray | None = None
    is_partial: bool = False
    points: np.ndarray | None = None
    tags: list[int] | None = None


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
