"""Masks, depth and saliency images as labelling tools write them."""

from pathlib import Path

import numpy as np

from holistic.datasets.photos import Photo, opened, orientation_of, upright
from holistic.errors import InputError


def fit_to_photo(pixels: np.ndarray, photo: Photo, source: object) -> np.ndarray:
    """A label image in the photo's upright frame, even if it was drawn on the stored pixels."""
    if pixels.shape[:2] == photo.shape:
        return pixels
    if photo.orientation > 4 and pixels.shape[1::-1] == photo.shape:
        return upright(pixels, photo.orientation)
    raise InputError(
        f"{source}: is {pixels.shape[1]}x{pixels.shape[0]}, "
        f"but its photo is {photo.shape[1]}x{photo.shape[0]}"
    )


def read_label_image(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Values (height, width) or colours (height, width, 3), and the palette if there is one."""
    with opened(path) as picture:
        orientation = orientation_of(picture)
        palette = None
        if picture.mode == "P":
            pixels = np.asarray(picture)
            colours = np.array(picture.getpalette() or [], np.uint8).reshape(-1, 3)
            palette = np.pad(colours, ((0, 256 - len(colours)), (0, 0)))
        elif picture.mode in ("L", "F") or picture.mode.startswith("I"):
            pixels = np.asarray(picture)
        elif picture.mode == "1":
            pixels = np.asarray(picture.convert("L"))
        elif picture.has_transparency_data:
            rgba = np.asarray(picture.convert("RGBA"))
            pixels = rgba[..., :3] * (rgba[..., 3:] > 0)
        else:
            pixels = np.asarray(picture.convert("RGB"))
    return upright(pixels, orientation), palette


def read_saliency(path: Path, photo: Photo) -> np.ndarray:
    """True where a mask is nearer white than black. A 0/1 mask counts 1 as white."""
    pixels, palette = read_label_image(path)
    pixels = pixels if palette is None else palette[pixels]
    level = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    return fit_to_photo(level > level.max() / 2, photo, path)


def read_depth(path: Path, scale: float) -> np.ndarray:
    """Metres on the file's own grid."""
    pixels, palette = read_label_image(path)
    if pixels.ndim == 3 or palette is not None:
        raise InputError(f"{path}: a depth image must have one channel, not colours")
    return pixels.astype(np.float32) * np.float32(scale)
