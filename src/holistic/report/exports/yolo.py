"""YOLO polygons: a text file for each photo, and the class names."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from holistic.report.exports.export import Export, PreLabels
from holistic.report.exports.outlines import joined, without_holes


class Yolo(Export):
    """A line for each object. Class numbers are the data set's own, so its files can take these."""

    shared_files = ("data.yaml",)

    def photo_file(self, stem: str) -> str:
        return f"labels/{stem}.txt"

    def photo_text(self, labels: PreLabels, path: Path) -> str:
        lines = []
        for instance, pieces in labels.outlined:
            shares = (joined(without_holes(pieces)) / labels.shape[::-1]).ravel()
            lines.append(f"{instance.category.index} {' '.join(f'{s:.6f}' for s in shares)}\n")
        return "".join(lines)

    def shared_texts(
        self, entries: Iterator[Any], folder: Path, replaced: Collection[str]
    ) -> list[Iterable[str]]:
        known = {category.index: category.name for category in self.classes}
        count = 1 + max(category.index for category in self.drawn_classes)
        names = {index: known.get(index, f"unused_{index}") for index in range(count)}
        return [[yaml.safe_dump({"names": names}, allow_unicode=True)]]
