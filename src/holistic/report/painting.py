"""Labels, boxes and legends painted on photos. It needs no matplotlib, so `predict` starts fast."""

import functools
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from holistic.boxes import intersection
from holistic.report.colours import TINT, VOID_COLOUR, distinct_colours
from holistic.sample import VOID, Category, resize_labels
from holistic.store.atomic import atomic

_LINE = 18
_CAPTION_HEIGHT = 15
_CAPTION_SHARE = 0.25
"""Of its box, the most that a caption may hide once its name has been shown."""
_MOST_CAPTIONS = 8
"""After so many, only names that have not been shown get a caption."""
_SMALL_BOX = 40
"""A box with a shorter side, in pixels, gets a thinner line."""


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    """DejaVu, which comes with matplotlib, covers far more scripts than Pillow's own font."""
    spec = PathFinder.find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 12)


@functools.lru_cache(maxsize=1024)
def _length(text: str) -> float:
    return _font().getlength(text)


def palette(classes: Sequence[Category], by_index: bool = False) -> np.ndarray:
    """The classes' own colours, for 256 class positions or the user's indices."""
    colours = np.zeros((VOID + 1, 3), np.uint8)
    colours[VOID] = VOID_COLOUR
    for position, category in enumerate(classes):
        colours[category.index if by_index else position] = ImageColor.getrgb(category.colour)
    return colours


def outlined(
    image: np.ndarray, labels: np.ndarray, colour: Sequence[int] = (255, 255, 255)
) -> np.ndarray:
    edges = (np.diff(labels, axis=0, append=labels[-1:]) != 0) | (
        np.diff(labels, axis=1, append=labels[:, -1:]) != 0
    )
    picture = image.copy()
    picture[edges] = colour
    return picture


def tinted(image: np.ndarray, labels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The photo goes grey under the tints, whose hues it would change. Black only dims it."""
    labels = resize_labels(labels, image.shape)
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    tints = np.take(colours, labels, axis=0)
    under = cv2.copyTo(grey, colours.any(axis=1).view(np.uint8).take(labels), image.copy())
    return outlined(cv2.addWeighted(under, 1 - TINT, tints, TINT, 0), labels)


def named_boxes(
    corners: np.ndarray, label: np.ndarray, classes: Sequence[Category]
) -> list[tuple[Sequence[float], str]]:
    return [(box, classes[k].name) for box, k in zip(corners.tolist(), label, strict=True)]


def caption_places(
    boxes: Sequence[tuple[Sequence[float], str]], shape: tuple[int, ...]
) -> list[tuple[np.ndarray, str]]:
    """The corners of the captions that fit in a picture, none over another. Earlier boxes go first.

    In a crowd of small boxes, each name is shown once.
    """
    places, names = np.zeros((0, 4)), list[str]()
    for (left, top, right, bottom), name in boxes:
        if name in names and len(names) >= _MOST_CAPTIONS:
            continue
        size = np.array([_length(name) + 6, _CAPTION_HEIGHT])
        hides_much = size.prod() > _CAPTION_SHARE * (right - left) * (bottom - top)
        if name in names and hides_much:
            continue
        starts = np.array([(left, top), (left, top - size[1]), (left, bottom - size[1])])
        starts = np.minimum(starts, np.subtract(shape[1::-1], size)).clip(0)
        choices = np.hstack([starts, starts + size])
        if len(free := choices[~intersection(choices, places).any(axis=1)]):
            places = np.vstack([places, free[0]])
            names.append(name)
    return list(zip(places, names, strict=True))


def boxed(
    image: np.ndarray, boxes: Iterable[tuple[Sequence[float], str]], framed: bool = True
) -> np.ndarray:
    picture, listed = Image.fromarray(image), list(boxes)
    draw = ImageDraw.Draw(picture)
    for (left, top, right, bottom), _ in listed if framed else ():
        width = 1 if min(right - left, bottom - top) < _SMALL_BOX else 2
        corners = (left, top, max(right - 1, left), max(bottom - 1, top))
        draw.rectangle(corners, outline="yellow", width=width)
    for place, name in caption_places(listed, image.shape):
        draw.text(
            (place[0] + 3, place[1] + 1),
            name,
            "yellow",
            _font(),
            stroke_width=1,
            stroke_fill="black",
        )
    return np.asarray(picture)


def captioned(image: np.ndarray, keys: Iterable[tuple[str, Sequence[int] | None]]) -> np.ndarray:
    """The image over a strip of words, each after a swatch if it has a colour."""
    places, x, y = [], 4.0, 0
    for text, colour in keys:
        width = _length(text) + (_LINE if colour is not None else 0) + 10
        if x > 4 and x + width > image.shape[1] + 8:
            x, y = 4, y + _LINE
        places.append((x, y, text, colour))
        x += width
    strip = Image.new("RGB", (image.shape[1], y + _LINE + 2), "white")
    draw = ImageDraw.Draw(strip)
    for x, y, text, colour in places:
        if colour is not None:
            draw.rectangle((x, y + 4, x + 12, y + 16), tuple(map(int, colour)), "black")
        draw.text((x + (_LINE if colour is not None else 0), y + 3), text, "black", _font())
    return np.vstack([image, np.asarray(strip)])


def labelled(
    image: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[Category],
    boxes: Iterable[tuple[Sequence[float], str]] = (),
    title: str | None = None,
    instances: np.ndarray | None = None,
    legend: Sequence[int] | None = None,
) -> np.ndarray:
    """An overlay of class positions, with boxes or else outlined `instances`.

    Its `legend` has the classes that it shows, unless others are given.
    """
    colours, names = palette(classes), dict(enumerate(c.name for c in classes)) | {VOID: "void"}
    colours[: len(classes)] = distinct_colours(classes)
    shown = np.flatnonzero(np.bincount(resize_labels(labels, image.shape).ravel()))
    listed = shown.tolist() if legend is None else legend
    keys = [*([(title, None)] if title else []), *((names[k], colours[k]) for k in listed)]
    picture = tinted(image, labels, colours)
    if instances is not None:
        picture = outlined(picture, instances, ImageColor.getrgb("yellow"))
    return captioned(boxed(picture, boxes, framed=instances is None), keys)


def heat_map(values: np.ndarray, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
    levels = (255.0 * (values - low) / max(high - low, 1e-9)).clip(0, 255).astype(np.uint8)
    return cv2.applyColorMap(resize_labels(levels, shape), cv2.COLORMAP_VIRIDIS)[..., ::-1]


def sheet(rows: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    """Pictures in a grid."""
    width = max(p.shape[1] for row in rows for p in row) + 6
    heights = [max(map(len, row)) + 6 for row in rows]
    canvas = np.full((sum(heights), width * max(map(len, rows)), 3), 255, np.uint8)
    for top, row in zip(np.cumsum([0, *heights]), rows, strict=False):
        for column, picture in enumerate(row):
            canvas[top : top + len(picture), column * width : column * width + picture.shape[1]] = (
                picture
            )
    return canvas


def save_picture(path: str | Path, pixels: np.ndarray, colours: np.ndarray | None = None) -> None:
    """With `colours`, as a palette image."""
    picture = Image.fromarray(pixels)
    if colours is not None:
        picture.putpalette(colours.tobytes())
    with atomic(path) as partial:
        picture.save(partial, compress_level=3, quality=90)
