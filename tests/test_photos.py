"""A picture is read as its owner sees it, or refused by name."""

import io
import re

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, features

from holistic.datasets import bands
from holistic.datasets.photos import as_photo, read_photo
from holistic.datasets.walking import walk
from holistic.errors import InputError

COARSE = np.random.default_rng(0).integers(10, 245, (4, 5, 3), np.uint8)
PICTURE = Image.fromarray(COARSE).resize((60, 48), Image.Resampling.BILINEAR)
RGB = np.asarray(PICTURE)
GREY = RGB[..., 1]
INFRARED = RGB[..., 0] // 2 + 30
CUT_OUT = cv2.blur(np.pad(np.full((28, 40), 255, np.uint8), 10), (3, 3))


def seen(path):
    return read_photo(path, 320).image.astype(int)


def error(image, expected):
    return np.abs(image - np.atleast_3d(expected).astype(int)).max()


def over_white(rgba):
    white = Image.new("RGBA", rgba.shape[1::-1], "white")
    return np.asarray(Image.alpha_composite(white, Image.fromarray(rgba)))[..., :3]


def write(path, samples, **options):
    if path.suffix == ".tif":
        options.setdefault("photometric", "rgb" if samples.ndim == 3 else "minisblack")
        tifffile.imwrite(path, samples, **options)
    else:
        cv2.imwrite(path, samples[..., ::-1] if samples.ndim == 3 else samples)
    return path


@pytest.mark.parametrize("picture", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("suffix", "kind", "white"),
    [
        *((suffix, "u2", 2**bits - 1) for suffix in ("tif", "png") for bits in (8, 10, 12, 14, 16)),
        ("pnm", "u2", 4095),
        ("tif", ">u2", 4095),
        ("tif", "i4", 255),
        ("tif", "f4", 1),
        ("tif", "f4", 255),
        ("tif", "f8", 4095),
    ],
)
def test_deep_samples_keep_their_brightness(tmp_path, picture, suffix, kind, white):
    samples = (picture * (white / 255)).astype(kind)
    assert error(seen(write(tmp_path / f"a.{suffix}", samples)), picture) <= 1
    assert error(as_photo(samples, 320).image, picture) <= 1


def test_compressed_planes_of_a_turned_tiff(tmp_path):
    planes = np.moveaxis(np.rot90(RGB) * np.uint16(16), 2, 0)
    options = {"planarconfig": "separate", "compression": "lzw", "extratags": [(274, "H", 1, 6)]}
    photo = read_photo(write(tmp_path / "a.tif", planes, **options), 320)
    assert photo.shape == (48, 60)
    assert error(photo.image, RGB) <= 1


def test_a_dark_photo_saved_with_16_bits_stays_dark(tmp_path):
    assert error(seen(write(tmp_path / "a.png", RGB // 8 * np.uint16(257))), RGB // 8) == 0


@pytest.mark.parametrize(("kind", "mark"), [("u2", 65535), ("f4", np.nan), ("f4", -9999)])
def test_pixels_without_a_measurement_do_not_set_the_range(tmp_path, kind, mark):
    samples = (GREY * 16.0).astype(kind)
    samples[:10] = mark
    path = write(tmp_path / "a.tif", samples, extratags=[(42113, "s", 0, "-9999")] * (mark < 0))
    assert error(seen(path)[10:], GREY[10:]) <= 1


@pytest.mark.parametrize(("kind", "offset"), [("u2", 29_000), ("i2", -1000), ("f4", 1e6)])
def test_values_in_no_usual_range_are_stretched(tmp_path, kind, offset):
    path = write(tmp_path / "a.tif", (GREY * 4.0 + offset).astype(kind))
    assert error(seen(path), cv2.normalize(GREY, None, 0, 255, cv2.NORM_MINMAX)) <= 1


@pytest.mark.parametrize("tag", ["unassalpha", "assocalpha", "unspecified"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16)])
def test_an_infrared_band_is_not_transparency(tmp_path, tag, scale):
    samples = np.dstack([RGB, INFRARED]) * scale
    samples[:30] = 0  # The edge of a survey.
    image = seen(write(tmp_path / "a.tif", samples, extrasamples=[tag]))
    assert error(image[30:], RGB[30:]) <= 1


@pytest.mark.parametrize(
    ("name", "alpha"), [("a.png", CUT_OUT), ("a.png", INFRARED), ("a.tif", CUT_OUT)]
)
def test_real_transparency_lies_on_white(tmp_path, monkeypatch, name, alpha):
    monkeypatch.setattr(bands, "_STRIP_PIXELS", 400)
    Image.fromarray(rgba := np.dstack([RGB, alpha])).save(tmp_path / name)
    assert error(seen(tmp_path / name), over_white(rgba)) == 0
    deep = rgba[..., [2, 1, 0, 3]] * np.uint16(257)
    cv2.imwrite(tmp_path / "deep.png", deep)
    assert error(seen(tmp_path / "deep.png"), over_white(rgba)) == 0


def test_the_first_three_of_many_bands_are_shown(tmp_path):
    samples = np.dstack([RGB, INFRARED, GREY])
    path = write(tmp_path / "a.tif", samples, photometric="minisblack", planarconfig="contig")
    assert error(seen(path), RGB) == 0


@pytest.mark.parametrize("suffix", ["avif", "GIF", "jfif", "jp2", "mpo", "pgm", "tga", "webp"])
def test_less_usual_formats_are_listed_and_read(tmp_path, suffix):
    if suffix == "avif" and "avif" not in features.get_supported():
        pytest.skip("this Pillow has no AVIF")
    picture = PICTURE.convert("L") if suffix == "pgm" else PICTURE
    frames = {"save_all": True, "append_images": [PICTURE.rotate(180)]} if suffix == "mpo" else {}
    picture.save(tmp_path / f"a.{suffix}", **frames)
    (path,) = walk(tmp_path)
    assert np.abs(seen(path) - np.asarray(picture.convert("RGB"))).mean() < 8


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
def test_several_pictures_in_one_file_are_refused(tmp_path, suffix):
    PICTURE.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[PICTURE.rotate(180)])
    with pytest.raises(InputError, match=f"a.{suffix}: .*has several"):
        seen(tmp_path / f"a.{suffix}")


def test_a_tiff_may_hold_previews(tmp_path):
    PICTURE.save(tmp_path / "a.tif", save_all=True, append_images=[PICTURE.reduce(2)])
    assert error(seen(tmp_path / "a.tif"), RGB) == 0


def test_raw_and_heif_files_are_refused_unless_a_jpeg_stands_for_them(tmp_path):
    for name in ("a.NEF", "b.heic", "c.dng", "c.jpg"):
        PICTURE.save(tmp_path / name, "tiff")
    raw, heif, developed = walk(tmp_path)
    assert developed.name == "c.jpg"
    for path, kind in ((raw, "a camera's raw file"), (heif, "a HEIF photo")):
        with pytest.raises(InputError, match=f"{path.name}: is {kind}"):
            seen(path)


def test_an_orientation_that_does_not_exist_turns_nothing(tmp_path):
    exif = Image.Exif()
    exif[274] = 9
    PICTURE.save(tmp_path / "a.jpg", exif=exif)
    assert read_photo(tmp_path / "a.jpg", 320).shape == (48, 60)


def encoded(picture, kind, **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "La", "P", "PA", "RGBa", "CMYK", "HSV", "I", "F"])
def test_pillow_images_of_any_mode(mode):
    picture = Image.fromarray((GREY > 128) * np.uint8(255))
    for step in {"La": ["LA"], "RGBa": ["RGBA"], "PA": ["P"]}.get(mode, []):
        picture = picture.convert(step)
    assert error(as_photo(picture.convert(mode), 320).image, (GREY > 128) * 255) == 0


def test_the_callers_image_is_left_as_it_was():
    picture = Image.open(io.BytesIO(encoded(PICTURE.resize((600, 480)), "jpeg")))
    assert as_photo(picture, 64).shape == as_photo(picture, 64).shape == (480, 600)
    assert picture.size == (600, 480)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "not NoneType"),
        (3, "not int"),
        (b"", "the given bytes: cannot be decoded"),
        ("nowhere.jpg", "nowhere.jpg: No such file"),
        ("a\0b", "cannot be decoded"),
        (np.moveaxis(RGB, 2, 0), "not uint8 (3, 48, 60)"),
        (np.array([["a"]]), "must be RGB or grey"),
        (RGB[:0], "has no pixels"),
        (np.broadcast_to(np.uint8(0), (12000, 12000)), "more than 128,000,000 pixels"),
        (Image.new("RGB", (0, 0)), "has no pixels"),
        (Image.open(io.BytesIO(encoded(PICTURE, "png")[:500])), "truncated"),
    ],
    ids=range(11),
)
def test_what_is_not_a_photo_is_refused(source, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        as_photo(source, 320)


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_a_photo_or_an_input_error(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    deep = RGB * np.uint16(16)
    files = [encoded(PICTURE, kind, exif=exif) for kind in ("jpeg", "png", "webp", "tiff")]
    files += [encoded(PICTURE, kind) for kind in ("bmp", "gif", "ppm", "jpeg2000")]
    files += [
        write(tmp_path / "a.png", deep).read_bytes(),
        write(tmp_path / "a.tif", deep, compression="lzw", tile=(32, 32)).read_bytes(),
        write(tmp_path / "a.tif", GREY / np.float32(255)).read_bytes(),
    ]
    random, refused, trials = np.random.default_rng(0), 0, 150
    for whole in files * trials:
        content = np.frombuffer(whole, np.uint8).copy()
        places = random.integers(random.choice([200, len(content)]), size=random.integers(1, 5))
        content[places] = random.integers(256, size=len(places))
        length = random.integers(len(content)) if random.random() < 0.2 else None
        try:
            image = as_photo(content[:length].tobytes(), 64).image
            assert (image.dtype, image.shape[2]) == (np.uint8, 3)
        except InputError:
            refused += 1
    assert 0 < refused < len(files) * trials
