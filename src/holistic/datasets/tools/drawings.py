"""What every tool's reader returns: the shapes that were drawn on each photo."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from holistic.datasets.names import clean

Size = tuple[int, int]
Kind = Literal["polygon", "rectangle", "line", "point", "box", "raster"]
_WEAK_KINDS = {"line": "mask", "point": "points", "box": "boxes"}
_ELLIPSE_CORNERS = 64
_FARTHEST = 1e9


@dataclass(frozen=True)
class Region:
    """Boolean `pixels` whose first lies at `left`, `top` of the photo."""

    pixels: np.ndarray
    left: int = 0
    top: int = 0


class Raster(Protocol):
    """Painted pixels, kept encoded until a photo is read. Its `repr` must show its content."""

    @property
    def size(self) -> Size | None:
        """The height and width of the whole photo, if the encoding states them."""

    def decode(self, frame: Size) -> Region: ...


@dataclass(frozen=True)
class Outline:
    """One shape of the class `name`. `paths` and `holes` are flat lists of x, y.

    A `box` only locates an object, whereas a `rectangle` is painted. Shapes of a higher `layer`
    lie on top, and within a layer the smaller ones. Those of one class and `group` are one object.
    """

    name: str
    kind: Kind
    paths: list[list[float]] = field(default_factory=list)
    holes: list[list[float]] = field(default_factory=list)
    raster: Raster | None = None
    layer: int = 0
    group: str | None = None
    crowd: bool = False


@dataclass(frozen=True)
class Drawing:
    """One photo's outlines, in a `frame` (height, width) if the file at `source` states one.

    `photo` holds the names that the file has for the photo, the most reliable first. `view` is
    how the tool showed a photo that EXIF turns: `upright`, `unknown`, upright in a frame that is
    `misstated` as the stored size, or `stretched` if coordinates are shares of the upright photo
    times the frame. A drawing without outlines shows no object if it is `finished`, and else may
    not be labelled yet. Unless it has `objects`, an outline holds all the pixels of a class.
    If it `is_weak`, it says nothing of the pixels without a shape. `tags` name classes in it.
    """

    source: Path
    photo: tuple[str, ...]
    frame: Size | None
    outlines: list[Outline]
    view: Literal["upright", "unknown", "misstated", "stretched"] = "upright"
    split: str | None = None
    finished: bool = False
    objects: bool = True
    holds_photo: bool = False
    tags: tuple[str, ...] = ()
    is_weak: bool = False

    @property
    def kinds(self) -> set[str]:
        """Those of `Entry.has`."""
        if not self.is_weak:
            return {"mask"}
        return {*(_WEAK_KINDS[o.kind] for o in self.outlines), *(["tags"] if self.tags else [])}


@dataclass(frozen=True)
class Export:
    """A file's drawings, the tool's class `indices`, the classes that are `stuff`, and a count
    of each kind of thing that was `skipped`.
    """

    drawings: list[Drawing]
    indices: dict[str, int] = field(default_factory=dict)
    stuff: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)


def class_name(value: Any) -> str:
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError("a shape has no class name")
    return clean(value).strip()


def frame_from(height: Any, width: Any) -> Size | None:
    """Tools leave the size out, or write 0, when they did not open the photo."""
    frame = int(float(height or 0)), int(float(width or 0))
    return frame if min(frame) > 0 else None


def flat(points: Any) -> list[float]:
    """x, y pairs, nested or not, as one list."""
    values = np.asarray(points, float).ravel()
    if len(values) % 2 or not (np.abs(values) < _FARTHEST).all():
        raise ValueError("a shape is not a list of x, y pairs")
    return values.tolist()


def polygons(rings: Iterable[Any]) -> list[list[float]]:
    """Those with an area. A stray click leaves one or two points."""
    return [ring for ring in map(flat, rings) if len(ring) >= 6]


def _turned(points: np.ndarray, about: Any, degrees: float) -> list[float]:
    """Clockwise on the screen, where y runs down."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return flat((points - about) @ np.array([[cos, sin], [-sin, cos]]) + about)


def rectangle(corners: Any, degrees: float = 0, about: Any = None) -> list[float]:
    """The polygon of (left, top, right, bottom), turned about a point or else its centre."""
    left, top, right, bottom = flat(corners)
    points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if not degrees:
        return flat(points)
    return _turned(points, points.mean(axis=0) if about is None else flat(about), degrees)


def ellipse(centre: Any, radii: Any, degrees: float = 0) -> list[float]:
    angle = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    points = np.column_stack([np.cos(angle), np.sin(angle)]) * flat(radii) + flat(centre)
    return _turned(points, flat(centre), degrees)
