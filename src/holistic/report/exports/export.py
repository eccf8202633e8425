"""What every format is given, and what it must answer."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from holistic.prediction import Prediction
from holistic.report.exports.objects import Blob, objects_of
from holistic.report.exports.outlines import Piece, outlines_of
from holistic.report.exports.specks import without_specks
from holistic.sample import Category


@dataclass(frozen=True)
class PreLabels:
    """What was `found` of some `classes` in the photo at `path`, whose `name` the tables use."""

    name: str
    path: Path
    found: Prediction
    classes: Sequence[Category]

    @property
    def shape(self) -> tuple[int, ...]:
        assert self.found.labels is not None
        return self.found.labels.shape

    @functools.cached_property
    def outlined(self) -> list[tuple[Blob, list[Piece]]]:
        """The objects without specks, each with the outlines of its pieces."""
        assert self.found.labels is not None
        assert self.found.instances is not None
        labels, instances = without_specks(self.found.labels, self.found.instances)
        tidy = replace(self.found, labels=labels, instances=instances)
        objects = objects_of(tidy, self.classes)
        return list(zip(objects, outlines_of(objects, self.shape), strict=True))


class Export:
    """A format has a file for each photo, or `shared_files` for all of them, or both."""

    shared_files: ClassVar[tuple[str, ...]] = ()

    def __init__(self, classes: Sequence[Category]) -> None:
        self.classes = classes

    @property
    def drawn_classes(self) -> list[Category]:
        """The background is what no outline covers."""
        return [category for category in self.classes if not category.is_background]

    def photo_file(self, stem: str) -> str | None:
        """The path of a photo's own file from the output folder, if it gets one."""
        return None

    def photo_text(self, labels: PreLabels, path: Path) -> str:
        """The content of that file, which will be at `path`."""
        raise NotImplementedError

    def entry(self, labels: PreLabels) -> Any:
        """What the shared files need to know of a photo, as a JSON value."""
        return None

    def shared_texts(
        self, entries: Iterator[Any], folder: Path, replaced: Collection[str]
    ) -> list[Iterable[str]]:
        """The text of each shared file, in parts.

        It keeps what that file in `folder` says of the photos whose names are not `replaced`.
        """
        return []
