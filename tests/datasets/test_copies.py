"""Copies are judged by what differs between a data set's pictures."""

import cv2
import numpy as np
import pytest

from holistic.datasets.copies import clusters, originals
from holistic.datasets.ingest import thumbnail_of

LIKENESS = 0.8
SIZE = (200, 150)


def view(seed):
    coarse = np.random.default_rng(seed).integers(40, 216, (9, 12), np.uint8)
    return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)


def through_a_lens(seed):
    return cv2.circle(np.zeros(SIZE[::-1], np.uint8), (100, 75), 68, 1, -1) * (
        160 + view(seed) // 6
    )


def stamped(seed):
    picture = cv2.rectangle(100 + view(seed) // 6, (0, 0), SIZE, 255, 30)
    cv2.putText(picture, "PROOF", (25, 90), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 6)
    return cv2.putText(picture, f"12:{seed:02d}", (5, 146), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 0, 2)


def fixed_camera(seed, camera=1000, step=0):
    picture, random = view(camera), np.random.default_rng(seed)
    for shade in (0, 255, 0):
        x, y = random.integers((20, 20), (160, 130)).tolist()
        cv2.circle(picture, (x + step, y), 7, shade, -1)
    return cv2.convertScaleAbs(picture, alpha=random.uniform(0.8, 1))


def two_cameras(seed):
    return fixed_camera(seed, camera=1000 + seed % 2)


def textured():
    grain = np.random.default_rng(0).normal(0, 15, (60, 80))
    return cv2.convertScaleAbs(64 + view(1000) // 2 + cv2.resize(grain, SIZE))


def small_things(seed, step=0):
    """Each is 2.5% of the width."""
    picture, random = textured(), np.random.default_rng(seed)
    for shade in (20, 235):
        x, y = random.integers((20, 20), (160, 130)).tolist()
        cv2.circle(picture, (x + step, y), 2, shade, -1)
    return cv2.convertScaleAbs(picture, alpha=random.uniform(0.8, 1))


def cracked(seed, step=0):
    """With two cracks, since a single one may lie where another picture has its own."""
    random = np.random.default_rng(seed)
    strides = random.normal(0, 2, (2, 10, 2)) + random.uniform(-4, 4, (2, 1, 2))
    paths = random.integers((30, 30), (170, 120), (2, 1, 2)) + strides.cumsum(axis=1) + (step, 0)
    return cv2.polylines(textured(), list(paths.astype(np.int32)), False, 0)


def saved_again(picture, shift=0):
    moved = cv2.warpAffine(
        picture, np.float32([[1, 0, shift], [0, 1, 0]]), SIZE, borderMode=cv2.BORDER_REPLICATE
    )
    small = cv2.resize(moved, (140, 105), interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0)


def thumbnails(pictures):
    return [thumbnail_of(cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)) for picture in pictures]


def grouped(pictures):
    return clusters(thumbnails(pictures), [None] * len(pictures), LIKENESS).tolist()


@pytest.mark.parametrize("count", [10, 40])
@pytest.mark.parametrize(
    "make", [view, through_a_lens, stamped, fixed_camera, two_cameras, small_things, cracked]
)
def test_only_real_copies_are_found_whatever_the_pictures_share(make, count):
    pictures = [make(seed) for seed in range(count)]
    others = [saved_again(pictures[3]), make(90), make(91), saved_again(pictures[7], shift=1)]
    assert originals(thumbnails(pictures), thumbnails(others), LIKENESS) == {3: 0, 7: 3}
    assert grouped(pictures + others) == [*range(count), 3, count, count + 1, 7]


@pytest.mark.parametrize(("clips", "frames"), [(3, 12), (12, 3)])
def test_neighbouring_frames_stay_together(clips, frames):
    expected = np.repeat(range(clips), frames).tolist()
    moments = [(clip, frame) for clip in range(clips) for frame in range(frames)]
    assert grouped([fixed_camera(clip, step=2 * frame) for clip, frame in moments]) == expected
    assert grouped([saved_again(view(clip), 2 * frame) for clip, frame in moments]) == expected


@pytest.mark.parametrize("make", [small_things, cracked])
def test_copies_of_pictures_that_differ_in_small_things(make):
    pictures = [make(seed) for seed in range(20)]
    others = [
        cv2.convertScaleAbs(pictures[0], alpha=0.7, beta=10),
        cv2.convertScaleAbs((pictures[1] / 255) ** 0.8, alpha=255),
        saved_again(pictures[2], shift=2),
        make(3, step=2),
    ]
    assert originals(thumbnails(pictures), thumbnails(others), LIKENESS) == {k: k for k in range(4)}


def test_a_large_thing_that_crosses_a_texture_makes_one_clip():
    frames = [cv2.circle(textured(), (60 + 2 * frame, 75), 15, 30, -1) for frame in range(12)]
    assert grouped(frames) == [0] * 12


@pytest.mark.parametrize("make", [view, fixed_camera, small_things, cracked])
@pytest.mark.parametrize("others", [0, 8])
def test_most_pictures_may_be_copies_of_one(make, others):
    shifts = np.random.default_rng(0).uniform(-2, 2, 30)
    pictures = [saved_again(make(0), shift) for shift in shifts]
    pictures += [make(seed + 1) for seed in range(others)]
    assert grouped(pictures) == [0] * 30 + list(range(1, others + 1))


def test_stripes_can_be_aligned_in_one_direction_only():
    stripes = np.tile(np.uint8([0] * 10 + [255] * 10), (SIZE[1], 10))
    assert grouped([stripes, saved_again(stripes, 1), view(0)]) == [0, 0, 1]


def test_named_groups_join_chains_of_copies():
    pictures = thumbnails([view(0), view(1), view(2), view(1), view(4)])
    assert clusters(pictures, ["a", None, "b", "a", "b"], LIKENESS).tolist() == [0, 0, 1, 0, 1]
