"""Photos and label images as they come from cameras and labelling tools."""

import functools
import io
import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from holistic.datasets.bands import Bands, Rendering, bands_of_picture, rgb_of_picture
from holistic.datasets.pictures import Picture
from holistic.datasets.suffixes import UNREAD_KINDS
from holistic.errors import InputError
from holistic.sample import working_image, working_shape
from holistic.windows import Shape, Window

MAX_PIXELS = 128_000_000
MAX_TILED_PIXELS = 2**30
"""Of a picture that is read whole, and of a tiled TIFF, which is read a window at a time."""
_WINDOWED_PIXELS = 16_000_000
"""A smaller tiled TIFF is read whole."""
_TURN_PIXELS = 40_000_000
_HUGE_TURN = threading.RLock()
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF", "JPEG2000", "TGA", "QOI")
"""Pillow's others are not photos, and it would hand PostScript to another program."""
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_OFFSET = 24
_DARK = 64
"""The highest byte of 14-bit data, when it is read as 16-bit."""

# `opened` applies a lower limit than Pillow's, with a message that names the file.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Photo:
    """An upright RGB image at the working size, with the upright size of the original.

    `layout` names its bands, if RGB bytes do not show all that they hold.
    """

    image: np.ndarray
    shape: tuple[int, int]
    orientation: int = 1
    layout: str | None = None


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    """Decoders raise errors of every type on damaged files. Each becomes an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"{name}: has more than {MAX_PIXELS:,} pixels, the limit for one image. "
            f"A tiled TIFF that is to be labelled may have {MAX_TILED_PIXELS:,}"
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
    return _HUGE_TURN if pixels > _TURN_PIXELS else nullcontext()


def _check_size(pixels: int, most: int = MAX_PIXELS) -> None:
    if pixels > most:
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
    with path.open("rb") if content is None else io.BytesIO(content) as file:
        yield file


@contextmanager
def _picture(file: BinaryIO) -> Iterator[Image.Image]:
    with Image.open(file, formats=_formats()) as picture:
        _check_size(picture.width * picture.height)
        yield picture


@contextmanager
def opened(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    """Open a file, or some `content` from it. A huge image is refused from its header."""
    with _decoding(path), _stream(path, content) as file, _picture(file) as picture:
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


@dataclass(frozen=True)
class _Stored:
    """RGB bytes or other bands in stored order. They may be a reduction of the stored `size`."""

    samples: np.ndarray | Bands
    orientation: int = 1
    size: Shape | None = None

    def picture(self) -> Picture:
        if isinstance(self.samples, Bands):
            samples = upright(self.samples.samples, self.orientation)
            return Picture.of(samples, Rendering(self.samples))
        return Picture.of(upright(self.samples, self.orientation))

    def photo(self, side: int) -> Photo:
        if isinstance(self.samples, Bands):
            rendering = Rendering(self.samples)
            rgb = rendering.rgb(self.samples.samples)
            layout = Picture.of(self.samples.samples, rendering).layout
        else:
            rgb, layout = self.samples, None
        height, width = self.size or rgb.shape[:2]
        shape = (width, height) if self.orientation > 4 else (height, width)
        image = upright(working_image(rgb, side), self.orientation)
        return Photo(image, shape, self.orientation, layout)


def _deep_colours(file: BinaryIO) -> Bands | None:
    """A colour picture's 16-bit samples, of which Pillow keeps the high byte."""
    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None or samples.dtype != np.uint16 or samples.ndim != 3:
        return None
    samples[..., [0, 2]] = samples[..., [2, 0]]
    return Bands(samples, extra="alpha")


def _may_be_deep(picture: Image.Image, head: bytes, rgb: np.ndarray) -> bool:
    """Pillow does not tell a colour file's depth. A PNG's is in its header."""
    if picture.mode not in ("RGB", "RGBA"):
        return False
    if picture.format == "PNG":
        return head[_PNG_DEPTH_OFFSET] == 16
    return picture.format in ("PPM", "JPEG2000") and bool(rgb.max() <= _DARK)


def _read_with_pillow(file: BinaryIO, head: bytes, side: float, turn: ExitStack) -> _Stored:
    with _picture(file) as picture:
        # The further frames of a camera's MPO file are previews, depth maps or a second eye.
        if picture.format not in ("MPO", "TIFF") and getattr(picture, "is_animated", False):
            raise ValueError("it has several frames; save each as a file of its own")
        width, height = size = picture.size
        if max(size) >= 4 * side:
            # JPEG can decode straight to a half, a quarter or an eighth of its size.
            shrink = max(size) / side
            picture.draft(None, (int(width / shrink) + 1, int(height / shrink) + 1))
        turn.enter_context(turn_for(picture.width * picture.height))
        orientation = orientation_of(picture)
        samples = bands_of_picture(picture) or rgb_of_picture(picture)
        if isinstance(samples, np.ndarray) and _may_be_deep(picture, head, samples):
            samples = _deep_colours(file) or samples
        return _Stored(samples, orientation, (height, width))


def _read(file: BinaryIO, name: Path, side: float, turn: ExitStack) -> _Stored | Picture:
    """A huge photo holds the `turn` for as long as the caller keeps it."""
    head = file.read(_PNG_DEPTH_OFFSET + 1)
    file.seek(0)
    if head.startswith(TIFF_SIGNATURES):
        from holistic.datasets.tiffs import Tiff  # Few users need to wait for this import.

        tiff = Tiff(file)
        _check_size(tiff.pixels, MAX_TILED_PIXELS if tiff.has_windows else MAX_PIXELS)
        if tiff.has_windows and tiff.pixels > _WINDOWED_PIXELS:
            spread = tiff.spread_samples()
            samples = _decoding(name)(tiff.window)
            return Picture(tiff.shape, samples, Rendering(spread), spread.samples.dtype.name)
        if not tiff.is_ordinary:
            turn.enter_context(turn_for(tiff.pixels))
            bands = tiff.bands()
            turned = upright(bands.samples, _valid_orientation(tiff.orientation))
            return _Stored(replace(bands, samples=turned))
    return _read_with_pillow(file, head, side, turn)


PhotoSource = str | os.PathLike[str] | bytes | np.ndarray | Image.Image | Photo


def _array_bands(array: np.ndarray) -> Bands:
    count = array.shape[2] if array.ndim == 3 else 1
    # More than 4 are bands only if they are few beside the rows, or the array may be transposed.
    shaped = array.ndim in (2, 3) and (count in (1, 3, 4) or 0 < count < min(array.shape[:2]) / 4)
    if not shaped or array.dtype.kind not in "uif":
        raise InputError(
            "an image array must be RGB or grey numbers, (height, width, 3) or (height, width), "
            f"not {array.dtype} {array.shape}"
        )
    _check_size(array.shape[0] * array.shape[1])
    return Bands(np.atleast_3d(np.asarray(array)), "tagged" if count == 4 else "data")


def name_of(source: PhotoSource) -> str:
    """What messages call a photo."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, bytes):
        return "the given bytes"
    kind = "array" if isinstance(source, np.ndarray) else "image"
    return getattr(source, "filename", None) or f"the given {kind}"


def _decoded(source: PhotoSource, side: float, kept: ExitStack) -> _Stored | Picture:
    """Its file stays open in `kept`."""
    if isinstance(source, Photo):
        return _Stored(source.image)
    if isinstance(source, np.ndarray):
        return _Stored(_array_bands(source))
    if isinstance(source, Image.Image):
        _check_size(source.width * source.height)
        return _Stored(bands_of_picture(source) or rgb_of_picture(source), orientation_of(source))
    if isinstance(source, bytes | str | os.PathLike):
        path, content = Path(name_of(source)), source if isinstance(source, bytes) else None
        return _read(kept.enter_context(_stream(path, content)), path, side, kept)
    raise InputError(
        "a photo must be a path, the bytes of a file, an array or a Pillow image, "
        f"not {type(source).__name__}"
    )


def _reduced(decoded: _Stored | Picture, side: int) -> Photo:
    if isinstance(decoded, _Stored):
        return decoded.photo(side)
    shape = working_shape(decoded.shape, side)
    return Photo(decoded.read(Window.whole(shape), shape)[0], decoded.shape, 1, decoded.layout)


def read_photo(path: Path, side: int, content: bytes | None = None) -> Photo:
    """The photo in a file, or in some `content` from it, with no side longer than `side`.

    Raises:
        InputError: if it is damaged, too large, of a kind that is not read, or several pictures.
    """
    with _decoding(path), _stream(path, content) as file, ExitStack() as turn:
        return _reduced(_read(file, path, side, turn), side)


def as_photo(source: PhotoSource, side: int) -> Photo:
    """As `read_photo`, for a path, a file's content, an array of bands, or a Pillow image."""
    if isinstance(source, Photo):
        return source
    with _decoding(name_of(source)), ExitStack() as kept:
        return _reduced(_decoded(source, side, kept), side)


@contextmanager
def open_picture(source: PhotoSource) -> Iterator[Picture]:
    """As `as_photo`, at its full size and depth."""
    with ExitStack() as kept:
        with _decoding(name_of(source)):
            decoded = _decoded(source, math.inf, kept)
            picture = decoded if isinstance(decoded, Picture) else decoded.picture()
        del decoded
        yield picture
