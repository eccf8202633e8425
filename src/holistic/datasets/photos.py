"""Photos and label images as they come from cameras and labelling tools."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from holistic.errors import InputError
from holistic.sample import working_image

MAX_PIXELS = 80_000_000

# `opened` applies a lower limit than Pillow's, with a message that names the file.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Photo:
    """An upright RGB image at the working size, with the upright size of the original."""

    image: np.ndarray
    shape: tuple[int, int]
    orientation: int = 1


@contextmanager
def opened(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    """Open a file, or some `content` from it. A huge image is refused from its header."""
    too_large = f"{path}: has more than {MAX_PIXELS:,} pixels, the limit for one image"
    try:
        with Image.open(path if content is None else io.BytesIO(content)) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError(too_large)
            yield picture
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path}: cannot be decoded as an image ({error})") from None


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Pixels in stored order, turned as an EXIF orientation (1 to 8) says."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _orientation(picture: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and reports its size as turned.
    return 1 if picture.format == "TIFF" else picture.getexif().get(ExifTags.Base.Orientation, 1)


def _rgb(picture: Image.Image) -> np.ndarray:
    if picture.mode.startswith("I"):
        picture = Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    elif picture.mode == "F":
        raise ValueError("floating-point pixels have no fixed range; save it with 8 or 16 bits")
    elif picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return np.asarray(picture.convert("RGB"))


def photo_of(picture: Image.Image, side: int) -> Photo:
    orientation = _orientation(picture)
    width, height = picture.size
    if max(width, height) >= 4 * side:
        # JPEG can decode straight to a half, a quarter or an eighth of its size.
        shrink = max(width, height) / side
        picture.draft(None, (int(width / shrink) + 1, int(height / shrink) + 1))
    image = upright(working_image(_rgb(picture), side), orientation)
    return Photo(image, (width, height) if orientation > 4 else (height, width), orientation)


def read_photo(path: Path, side: int, content: bytes | None = None) -> Photo:
    with opened(path, content) as picture:
        return photo_of(picture, side)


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
        orientation = _orientation(picture)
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
