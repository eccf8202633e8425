"""What was computed from a photo alone is not computed again."""

import numpy as np
import pytest

from holistic.datasets import own
from holistic.features.patches import Description, Patches
from holistic.pipeline.describe import compute_once, read_photos
from holistic.store.cache import PhotoCache
from projects import read, save, write_folders


@pytest.fixture
def photos(tmp_path):
    write_folders(tmp_path / "own", 6)
    return tmp_path / "own"


def samples_of(photos, side, cache):
    listing = read(photos, format="folders", masks="masks", classes="classes.csv")[0]
    return lambda: read_photos(listing, listing.entries, side, cache)[0]


def test_a_large_photo_is_decoded_once_for_each_size(photos, tmp_path, monkeypatch):
    cache = PhotoCache(tmp_path / "cache")
    first, smaller = samples_of(photos, 100, cache), samples_of(photos, 80, cache)
    before = first()
    save(photos / "masks/001_mask.png", np.ones((120, 160), np.uint8))
    save(photos / "images/002.png", np.zeros((120, 160, 3), np.uint8))
    decoded, read_photo = [], own.read_photo
    monkeypatch.setattr(
        own,
        "read_photo",
        lambda path, side: decoded.append(path.stem) or read_photo(path, side),
    )
    after = first()
    assert decoded == ["002"]
    assert after["000"].image_png == before["000"].image_png
    assert not after["001"].mask.any()
    assert not after["002"].image.any()
    assert {sample.shape for sample in smaller().values()} == {(60, 80)}


def test_descriptions_are_found_by_content_and_method(photos, tmp_path):
    cache, batches = PhotoCache(tmp_path / "cache"), []
    samples = samples_of(photos, 320, None)()

    def describe(images):
        batches.append(len(images))
        return [
            Description(Patches.quantised(1.0 * i[:2, :2], i[0, 0], i[:2, :2] / 64)) for i in images
        ]

    def described(some, method):
        batches.clear()
        return compute_once(describe, Description, some, method, cache), sum(batches)

    assert described(dict(list(samples.items())[:4]), "a")[1] == 4
    found, count = described({f"renamed {name}": s for name, s in samples.items()}, "a")
    assert count == 2
    assert (found["renamed 001"].patches.summary == samples["001"].image[0, 0]).all()
    next((tmp_path / "cache").iterdir()).write_text("damaged")
    assert described(samples, "a")[1] == 1
    assert described(samples, "b")[1] == 6
