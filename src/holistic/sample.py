"""The canonical form of a data set. Every stage after `datasets` sees only these records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from holistic.boxes import Boxes, rescale
from holistic.seeds import stable_hash
from holistic.windows import Shape, Window

VOID = 255
MAX_CLASSES = 255
CROWD = -1
"""The number of objects that were not outlined one by one."""


@dataclass(frozen=True)
class Category:
    """A segmentation class: its `index` in the user's label images, its `name` and its `colour`.

    One that `is_object` gets a detector, and one that `is_background` has no presence variable.
    """

    index: int
    name: str
    colour: str
    is_object: bool = False
    is_background: bool = False


def object_positions(classes: Sequence[Category]) -> list[int]:
    return [position for position, category in enumerate(classes) if category.is_object]


@dataclass(frozen=True)
class Sample:
    """One image and whichever labels it has. Pictures stay compressed until they are asked for.

    `height`, `width`, `full_mask_png`, `saliency_png` and `full_boxes` are at the photo's own size,
    where results are scored. `image_png` and `mask_png` are at `working_height` by `working_width`.
    `scene` and `event` are names. `depth` is in metres on the data set's own grid, 0 if unknown.
    `layout` names the photo's bands, if RGB bytes do not show all that they hold.
    `instance_runs` holds any objects' numbers at the photo's size, row by row, and their lengths.
    If it `is_partial`, its mask has only clicks or scribbles, if any, and a class that it lacks may
    still be there. `points` has rows of x, y and class, and `tags` the classes said to be there.
    """

    id: str
    height: int
    width: int
    working_height: int
    working_width: int
    image_png: bytes
    mask_png: bytes | None = None
    full_mask_png: bytes | None = None
    full_boxes: Boxes | None = None
    scene: str | None = None
    event: str | None = None
    saliency_png: bytes | None = None
    depth: np.ndarray | None = None
    layout: str | None = None
    instance_runs: np.ndarray | None = None
    is_partial: bool = False
    points: np.ndarray | None = None
    tags: list[int] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.working_height, self.working_width

    @property
    def full_shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def image(self) -> np.ndarray:
        """RGB bytes at the working size."""
        return from_png(self.image_png)

    @property
    def mask(self) -> np.ndarray:
        """Class indices at the working size."""
        return from_png(self.mask_png)

    @property
    def full_mask(self) -> np.ndarray:
        return from_png(self.full_mask_png or self.mask_png)

    @property
    def saliency(self) -> np.ndarray:
        return from_png(self.saliency_png) > 0

    @property
    def boxes(self) -> Boxes:
        """Objects at the working size."""
        boxes = self.full_boxes or Boxes()
        return replace(boxes, corners=rescale(boxes.corners, self.full_shape, self.shape))


def some_of(samples: Sequence[Sample], most: int, seed: int) -> list[Sample]:
    """At most so many samples, chosen by a hash of their ids."""
    return sorted(samples, key=lambda sample: stable_hash(seed, "some", sample.id))[:most]


def to_png(pixels: np.ndarray) -> bytes:
    """An RGB or one-channel byte array as a PNG file."""
    ordered = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def from_png(data: bytes | None) -> np.ndarray:
    if data is None:
        raise LookupError("this sample does not have that kind of label")
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels


MIN_SIDE = 32


def working_shape(shape: tuple[int, ...], side: float) -> Shape:
    """With no side longer than `side`, and none so short that descriptors do not fit."""
    scale = min(1.0, side / max(shape[:2]))
    return max(MIN_SIDE, round(shape[0] * scale)), max(MIN_SIDE, round(shape[1] * scale))


def working_image(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(image, working_shape(image.shape, side)[::-1], interpolation=cv2.INTER_AREA)


def resize_labels(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Labels at another size, each pixel taking the label under its centre."""
    if labels.shape == shape[:2]:
        return labels
    return Window.whole(shape).labels_from(labels, (shape[0], shape[1]))
