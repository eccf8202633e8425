"""Photos and label images as they come from cameras and labelling tools."""

import io
import os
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


def orientation_of(picture: Image.Image) -> int:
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
    orientation = orientation_of(picture)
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


PhotoSource = str | os.PathLike[str] | bytes | np.ndarray | Image.Image | Photo


def as_photo(source: PhotoSource, side: int) -> Photo:
    """A path, a file's content, an RGB or grey byte array, or a Pillow image."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        shaped = source.ndim >= 2 and source.size and source.shape[2:] in ((), (3,), (4,))
        if source.dtype != np.uint8 or not shaped:
            raise InputError(
                f"an image array must be RGB or grey bytes, not {source.dtype} {source.shape}"
            )
        source = Image.fromarray(source)
    if isinstance(source, Image.Image):
        return photo_of(source, side)
    if isinstance(source, bytes):
        return read_photo(Path("the given bytes"), side, source)
    return read_photo(Path(source), side)
