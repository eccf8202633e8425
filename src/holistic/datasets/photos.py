"""Photos and label images as they come from cameras and labelling tools."""

import functools
import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from holistic.datasets.bands import Bands, rgb_of_bands, rgb_of_picture
from holistic.datasets.suffixes import UNREAD_KINDS
from holistic.errors import InputError
from holistic.sample import working_image

MAX_PIXELS = 80_000_000
_HUGE_PIXELS = 40_000_000
_HUGE_TURN = threading.Lock()
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF", "JPEG2000", "TGA", "QOI")
"""Pillow's others are not photos, and it would hand PostScript to another program."""
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_OFFSET = 24
_DARK = 64
"""The highest byte of 14-bit data, when it is read as 16-bit."""

# `opened` applies a lower limit than Pillow's, with a message that names the file.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Photo:
    """An upright RGB image at the working size, with the upright size of the original."""

    image: np.ndarray
    shape: tuple[int, int]
    orientation: int = 1


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    """Decoders raise errors of every type on damaged files. Each becomes an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"{name}: has more than {MAX_PIXELS:,} pixels, the limit for one image"
        ) from None
    except MemoryError:
        raise InputError(f"{name}: does not fit in the memory that is left") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except Exception as error:
        cause = "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"{name}: cannot be decoded as an image ({cause})") from None


def turn_for(pixels: int) -> AbstractContextManager[Any]:
    """Threads take turns at huge photos, each of which needs most of a gigabyte at full size."""
    return _HUGE_TURN if pixels > _HUGE_PIXELS else nullcontext()


def _check_size(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not pixels:
        raise ValueError("it has no pixels")


@functools.cache
def _formats() -> list[str]:
    """Pillow has had AVIF since 11.3."""
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]


@contextmanager
def _stream(path: Path, content: bytes | None) -> Iterator[BinaryIO]:
    # Many raw files are TIFFs whose first page is a small preview, so the suffix has to decide.
    if kind := UNREAD_KINDS.get(path.suffix.lower()):
        raise InputError(f"{path}: is {kind}, which is not read; save a JPEG or TIFF beside it")
    with _decoding(path), path.open("rb") if content is None else io.BytesIO(content) as file:
        yield file


@contextmanager
def _picture(file: BinaryIO) -> Iterator[Image.Image]:
    with Image.open(file, formats=_formats()) as picture:
        _check_size(picture.width * picture.height)
        yield picture


@contextmanager
def opened(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    """Open a file, or some `content` from it. A huge image is refused from its header."""
    with _stream(path, content) as file, _picture(file) as picture:
        yield picture


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Pixels in stored order, turned as an EXIF orientation (1 to 8) says."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _valid_orientation(tag: Any) -> int:
    """Viewers show a photo as stored if its tag is not one of the eight."""
    return int(tag) if tag in range(1, 9) else 1


def orientation_of(picture: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to the picture's pixels."""
    if picture.format == "TIFF":  # Pillow turns a TIFF by itself, and reports its size as turned.
        return 1
    return _valid_orientation(picture.getexif().get(ExifTags.Base.Orientation))


def _photo(rgb: np.ndarray, size: tuple[int, ...], orientation: int, side: int) -> Photo:
    """`size` is the (width, height) of the stored picture, of which `rgb` may be a reduction."""
    width, height = size
    image = upright(working_image(rgb, side), orientation)
    return Photo(image, (width, height) if orientation > 4 else (height, width), orientation)


def _deep_colours(file: BinaryIO) -> np.ndarray | None:
    """RGB bytes from a colour picture's 16-bit samples, of which Pillow keeps the high byte."""
    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None or samples.dtype != np.uint16 or samples.ndim != 3:
        return None
    samples[..., [0, 2]] = samples[..., [2, 0]]
    return rgb_of_bands(Bands(samples, extra="alpha"))


def _may_be_deep(picture: Image.Image, head: bytes, rgb: np.ndarray) -> bool:
    """Pillow does not tell a colour file's depth. A PNG's is in its header."""
    if picture.mode not in ("RGB", "RGBA"):
        return False
    if picture.format == "PNG":
        return head[_PNG_DEPTH_OFFSET] == 16
    return picture.format in ("PPM", "JPEG2000") and bool(rgb.max() <= _DARK)


def _read_with_pillow(file: BinaryIO, head: bytes, side: int) -> Photo:
    with _picture(file) as picture:
        # The further frames of a camera's MPO file are previews, depth maps or a second eye.
        if picture.format not in ("MPO", "TIFF") and getattr(picture, "is_animated", False):
            raise ValueError("it has several frames; save each as a file of its own")
        width, height = size = picture.size
        if max(size) >= 4 * side:
            # JPEG can decode straight to a half, a quarter or an eighth of its size.
            shrink = max(size) / side
            picture.draft(None, (int(width / shrink) + 1, int(height / shrink) + 1))
        with turn_for(picture.width * picture.height):
            orientation = orientation_of(picture)
            rgb = rgb_of_picture(picture)
            if _may_be_deep(picture, head, rgb) and (deep := _deep_colours(file)) is not None:
                rgb = deep
            return _photo(rgb, size, orientation, side)


def read_photo(path: Path, side: int, content: bytes | None = None) -> Photo:
    """The photo in a file, or in some `content` from it, with no side longer than `side`.

    Raises:
        InputError: if it is damaged, too large, of a kind that is not read, or several pictures.
    """
    with _stream(path, content) as file:
        head = file.read(_PNG_DEPTH_OFFSET + 1)
        file.seek(0)
        if head.startswith(_TIFF_SIGNATURES):
            from holistic.datasets.tiffs import Tiff  # Few users need to wait for this import.

            tiff = Tiff(file)
            _check_size(tiff.pixels)
            if not tiff.is_ordinary:
                with turn_for(tiff.pixels):
                    rgb = upright(rgb_of_bands(tiff.bands()), _valid_orientation(tiff.orientation))
                    return _photo(rgb, rgb.shape[1::-1], 1, side)
        return _read_with_pillow(file, head, side)


PhotoSource = str | os.PathLike[str] | bytes | np.ndarray | Image.Image | Photo


def _array_photo(array: np.ndarray, side: int) -> Photo:
    shaped = array.ndim >= 2 and array.shape[2:] in ((), (1,), (3,), (4,))
    if not shaped or array.dtype.kind not in "uif":
        raise InputError(
            "an image array must be RGB or grey numbers, (height, width, 3) or (height, width), "
            f"not {array.dtype} {array.shape}"
        )
    with _decoding("the given array"):
        _check_size(array.shape[0] * array.shape[1])
        rgb = rgb_of_bands(Bands(np.atleast_3d(np.asarray(array))))
        return _photo(rgb, array.shape[1::-1], 1, side)


def as_photo(source: PhotoSource, side: int) -> Photo:
    """As `read_photo`, for a path, a file's content, an RGB or grey array, or a Pillow image."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return _array_photo(source, side)
    if isinstance(source, Image.Image):
        with _decoding(getattr(source, "filename", None) or "the given image"):
            _check_size(source.width * source.height)
            return _photo(rgb_of_picture(source), source.size, orientation_of(source), side)
    if isinstance(source, bytes):
        return read_photo(Path("the given bytes"), side, source)
    if isinstance(source, str | os.PathLike):
        return read_photo(Path(os.fsdecode(source)), side)
    raise InputError(
        "a photo must be a path, the bytes of a file, an array or a Pillow image, "
        f"not {type(source).__name__}"
    )
