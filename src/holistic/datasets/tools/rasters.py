"""The ways that tools encode painted pixels."""

import base64
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from holistic.datasets.label_images import read_foreground
from holistic.datasets.photos import MAX_PIXELS
from holistic.datasets.tools.drawings import Region, Size

_DOES_NOT_FIT = "a run-length mask does not fit its image"
_FAR_SMOOTHER = 0.7
"""Runs laid along the wrong axis shear into stripes, which have many times the outline."""


def _alternating(counts: np.ndarray, total: int) -> np.ndarray:
    """Runs of false and true in turn, which must add up to the total."""
    if ((counts < 0) | (counts > total)).any() or counts.sum() != total:
        raise ValueError(_DOES_NOT_FIT)
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts)


def _coco_counts(text: str) -> np.ndarray:
    """COCO's string form: signed numbers in groups of five bits, each from the fourth on as the
    difference from the last but one. pycocotools reads a damaged string without checking it.
    """
    codes = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - 48
    if not len(codes) or ((codes < 0) | (codes > 63)).any() or codes[-1] & 32:
        raise ValueError("a run-length string is damaged")
    ends = np.flatnonzero(codes & 32 == 0)
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1
    shifts = 5 * (np.arange(len(codes)) - np.repeat(starts, lengths))
    counts = np.add.reduceat((codes & 31) << shifts, starts)
    counts -= (codes[ends] >> 4 & 1) << 5 * lengths
    counts[1::2] = counts[1::2].cumsum()
    counts[2::2] = counts[2::2].cumsum()
    return counts


@dataclass(frozen=True)
class CocoRuns:
    """Runs down the columns of the whole photo."""

    size: Size
    counts: str | list[int]

    def decode(self, frame: Size) -> Region:
        given = self.counts
        counts = _coco_counts(given) if isinstance(given, str) else np.array(given, np.int64)
        return Region(_alternating(counts, frame[0] * frame[1]).reshape(frame[::-1]).T)


@dataclass(frozen=True)
class CvatRuns:
    """Runs along the rows of a box."""

    counts: str
    left: int
    top: int
    width: int
    height: int
    size: None = None

    def decode(self, frame: Size) -> Region:
        # A mask may hang over the photo's edge, but not by as much again.
        if not (0 < self.height <= 2 * frame[0] and 0 < self.width <= 2 * frame[1]):
            raise ValueError(_DOES_NOT_FIT)
        counts = np.array(self.counts.replace(",", " ").split(), np.int64)
        pixels = _alternating(counts, self.height * self.width)
        return Region(pixels.reshape(self.height, self.width), self.left, self.top)


@dataclass(frozen=True)
class BrushRuns:
    """Label Studio's brush: the RGBA bytes of the whole photo, run-length coded bit by bit.

    The header has the count of values, the bits of a value, and four sizes for a run's length.
    Each run says whether it repeats one value, which size it uses, its length and its values.
    """

    size: Size
    data: bytes

    def decode(self, frame: Size) -> Region:
        bits = f"{int.from_bytes(self.data):0{8 * len(self.data)}b}"
        total, word = int(bits[:32], 2), int(bits[32:37], 2) + 1
        sizes = [int(bits[start : start + 4], 2) + 1 for start in range(37, 53, 4)]
        if total != 4 * frame[0] * frame[1] or word > 8:
            raise ValueError(_DOES_NOT_FIT)
        alpha, done, at = np.zeros(total // 4, np.uint8), 0, 53
        while done < total:
            repeats, size = bits[at] == "1", sizes[int(bits[at + 1 : at + 3], 2)]
            end = min(done + int(bits[at + 3 : at + 3 + size], 2) + 1, total)
            at += 3 + size
            if repeats:
                alpha[done // 4 : end // 4] = int(bits[at : at + word], 2)
            else:
                for pixel in range(done // 4, end // 4):
                    start = at + (4 * pixel + 3 - done) * word
                    alpha[pixel] = int(bits[start : start + word], 2)
            at += word if repeats else word * (end - done)
            done = end
        return Region((alpha > alpha.max() // 2).reshape(frame))


def _outline_length(pixels: np.ndarray) -> int:
    across = np.count_nonzero(pixels[:, 1:] != pixels[:, :-1])
    return int(across + np.count_nonzero(pixels[1:] != pixels[:-1]))


@dataclass(frozen=True)
class Spans:
    """Pairs of a start, counted from 1, and a length. Without an `order` they run down the
    columns, unless they make a far smoother shape along the rows.
    """

    text: str
    order: str | None
    size: None = None

    def decode(self, frame: Size) -> Region:
        starts, lengths = np.array(self.text.split(), np.int64).reshape(-1, 2).T
        total = frame[0] * frame[1]
        if min(starts.min(), lengths.min()) < 0 or max(starts.max(), lengths.max()) > total:
            raise ValueError(_DOES_NOT_FIT)
        order = np.argsort(starts)
        ends = np.maximum.accumulate((starts - 1 + lengths)[order].clip(0))
        starts = np.maximum(starts[order] - 1, np.append(0, ends[:-1]))
        edges = np.column_stack([starts, ends]).ravel()
        pixels = _alternating(np.diff(edges, prepend=0, append=total), total)
        down, along = pixels.reshape(frame[::-1]).T, pixels.reshape(frame)
        if self.order:
            return Region(along if self.order == "rows" else down)
        by_rows = _outline_length(along) < _FAR_SMOOTHER * _outline_length(down)
        return Region(along if by_rows else down)


@dataclass(frozen=True)
class EmbeddedPicture:
    """A picture in base 64 inside the file at `source`. Supervisely has it `zipped` as well."""

    source: Path
    text: str
    left: int = 0
    top: int = 0
    zipped: bool = False
    size: None = None

    def decode(self, frame: Size) -> Region:
        content = base64.b64decode(self.text)
        if self.zipped and not content.startswith(b"\x89PNG"):
            try:
                content = zlib.decompressobj().decompress(content, MAX_PIXELS)
            except zlib.error as error:
                raise ValueError(error) from None
        return Region(read_foreground(self.source, content), self.left, self.top)


@dataclass(frozen=True)
class PictureFile:
    """A black and white picture of the whole photo, with the `version` of its file."""

    path: Path
    version: str
    size: None = None

    def decode(self, frame: Size) -> Region:
        pixels = read_foreground(self.path)
        if pixels.shape != frame:
            raise ValueError(
                f"{self.path} is {pixels.shape[1]}x{pixels.shape[0]}, "
                f"but its photo is {frame[1]}x{frame[0]}"
            )
        return Region(pixels)
