"""Masks, depth and saliency images as labelling tools write them."""

import logging
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from holistic.datasets.frames import fit_to_photo
from holistic.datasets.photos import MAX_PIXELS, Photo, opened, orientation_of, upright
from holistic.errors import InputError
from holistic.sample import MAX_CLASSES, VOID

_WHITE = 255


class _PagesError(InputError):
    """The file was decoded, so another decoder would not help."""


def is_jpeg(path: Path) -> bool:
    return path.suffix.lower() in (".jpg", ".jpeg", ".jfif")


def _stacked(pages: list[np.ndarray], path: Path) -> np.ndarray:
    """Black and white pages, one a class, as the values 1, 2 and so on."""
    values = np.zeros(pages[0].shape[:2], np.uint8)
    for number, page in enumerate(pages, 1):
        painted = page > 0
        if painted.any() and page[painted].min() != page.max():
            raise _PagesError(
                f"{path}: has several pages, and page {number} is not black and white"
            )
        values[painted if page.ndim == 2 else painted.any(axis=2)] = number
    return values


def _pages(picture: Image.Image, path: Path) -> list[np.ndarray]:
    """A TIFF's pages of full size. Smaller ones are previews."""
    size, pages = picture.size, list[np.ndarray]()
    for page in ImageSequence.Iterator(picture):
        if page.size == size:
            if (
                len(pages) == MAX_CLASSES - 1
                or (len(pages) + 1) * size[0] * size[1] > 4 * MAX_PIXELS
            ):
                raise _PagesError(f"{path}: has too many pages for a mask")
            pages.append(np.asarray(page))
    picture.seek(0)
    return pages


def _without_alpha(rgba: np.ndarray) -> np.ndarray:
    """Transparent pixels are unpainted. Some tools paint in the alpha channel alone."""
    colours, alpha = rgba[..., :3], rgba[..., 3]
    if alpha.min() == alpha.max():
        return colours * (alpha.max() > 0 or colours.min() < colours.max())
    painted = alpha > alpha.max() // 2
    visible = colours[alpha > 0]
    if (visible == visible[0]).all() and visible[0].min() == visible[0].max():
        return alpha if visible[0, 0] in (0, _WHITE) else painted * visible[0, 0]
    return colours * (painted | (alpha == alpha.max()))[..., None]


def _decoded(picture: Image.Image, path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    is_paged = picture.format == "TIFF" and getattr(picture, "is_animated", False)
    if is_paged and len(pages := _pages(picture, path)) > 1:
        return _stacked(pages, path), None
    if picture.mode == "P" and picture.format == "GIF":
        return np.asarray(picture.convert("RGB")), None  # Writers renumber a GIF's palette.
    if picture.mode == "P":
        colours = np.array(picture.getpalette() or [], np.uint8).reshape(-1, 3)
        return np.asarray(picture), np.pad(colours, ((0, 256 - len(colours)), (0, 0)))
    if picture.mode in ("L", "F") or picture.mode.startswith("I"):
        return np.asarray(picture), None
    if picture.mode == "1":
        return np.asarray(picture.convert("L")), None
    if picture.has_transparency_data:
        return _without_alpha(np.asarray(picture.convert("RGBA"))), None
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), None


def _array(path: Path) -> np.ndarray:
    """A NumPy file, or a TIFF of a type that Pillow lacks, such as 64-bit integers."""
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)

    try:
        if path.suffix.lower() == ".npy":
            source = np.load(path, mmap_mode="r")
            pixels = np.array(source) if source.size <= MAX_PIXELS else None
        else:
            with tifffile.TiffFile(path) as file:
                pixels = file.asarray() if file.series[0].size <= MAX_PIXELS else None
    except Exception as error:  # Both libraries raise errors of many types on a damaged file.
        raise InputError(f"{path}: cannot be decoded as an image ({error})") from None
    if pixels is None:
        raise InputError(f"{path}: has more than {MAX_PIXELS:,} pixels, the limit for one image")
    if pixels.ndim == 3 and 1 in (pixels.shape[0], pixels.shape[2]):
        pixels = pixels.squeeze()
    if pixels.ndim == 3 and 0 < min(pixels.shape) < MAX_CLASSES and pixels.dtype.kind in "buif":
        return _stacked(list(np.moveaxis(pixels, int(np.argmin(pixels.shape)), 0)), path)
    if pixels.ndim != 2 or not pixels.size or pixels.dtype.kind not in "buif":
        raise InputError(f"{path}: holds {pixels.dtype} {pixels.shape}, not a number a pixel")
    return pixels


def _stored(path: Path, content: bytes | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    if path.suffix.lower() == ".npy":
        return _array(path), None
    try:
        with opened(path, content) as picture:
            orientation = orientation_of(picture)
            pixels, palette = _decoded(picture, path)
    except InputError as error:
        if path.suffix.lower() not in (".tif", ".tiff") or isinstance(error, _PagesError):
            raise
        return _array(path), None
    return upright(pixels, orientation), palette


def read_label_image(
    path: Path, content: bytes | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Whole values (height, width) or colours (height, width, 3), and the palette if there is one.

    Negative and missing values become `VOID`, and fractions from 0 to 1 become grey levels.
    """
    pixels, palette = _stored(path, content)
    if pixels.dtype.kind == "f":
        pixels = np.where(np.isfinite(pixels), pixels, -1)
        if (pixels != pixels.round()).any():
            if pixels.min() < 0 or pixels.max() > _WHITE:
                raise InputError(f"{path}: holds fractions, which are not the values of classes")
            pixels = (pixels * (_WHITE if pixels.max() <= 1 else 1)).round()
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = np.where(pixels < 0, np.int64(VOID), pixels.clip(0, None).astype(np.int64))
    return pixels, palette


def read_foreground(path: Path, content: bytes | None = None) -> np.ndarray:
    """True where a mask is nearer white than black. A 0/1 mask counts 1 as white."""
    pixels, palette = read_label_image(path, content)
    pixels = pixels if palette is None else palette[pixels]
    level = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    return level > level.max() / 2


def read_saliency(path: Path, photo: Photo, frame: str | None = None) -> np.ndarray:
    return fit_to_photo(read_foreground(path), photo, path, frame)


def read_depth(path: Path, scale: float) -> np.ndarray:
    """Metres on the file's own grid."""
    pixels, palette = _stored(path)
    if pixels.ndim == 3 or palette is not None:
        raise InputError(f"{path}: a depth image must have one channel, not colours")
    return pixels.astype(np.float32) * np.float32(scale)
