import cv2
import numpy as np
import pytest

from holistic.boxes import intersection
from holistic.report.colours import distinct_colours
from holistic.report.painting import caption_places, labelled, palette
from holistic.sample import Category


def classes_of(colours):
    return [Category(k, f"c{k}", f"#{bytes(rgb).hex()}") for k, rgb in enumerate(colours)]


def test_dark_neighbours_get_tints_that_differ_but_keep_their_palette():
    own = [(red, green, 0) for red in (0, 64, 128, 192) for green in (0, 64, 128)]
    classes = classes_of(own)
    stripes = np.tile(np.arange(12, dtype=np.uint8).repeat(10), (10, 1))
    tints = labelled(np.full((10, 120, 3), 128, np.uint8), stripes, classes)[5:6, 5::10]
    lab = cv2.cvtColor(tints / np.float32(255), cv2.COLOR_RGB2Lab)[0]
    assert np.linalg.norm(lab[:, None] - lab, axis=2)[np.triu_indices(12, 1)].min() > 25
    assert palette(classes)[:12].tolist() == list(map(list, own))


def test_a_users_distinct_colours_are_kept():
    own = [[0, 0, 0], [60, 16, 152], [254, 221, 58], [110, 193, 228], [200, 30, 30]]
    assert distinct_colours(classes_of(own)).tolist() == own


@pytest.mark.parametrize("count", [3, 100])
def test_near_greys_all_get_colours_of_their_own(count):
    colours = distinct_colours(classes_of([(k, k, k) for k in range(255)]))
    assert len(np.unique(colours[:count], axis=0)) == count


def test_captions_stay_in_the_picture_and_off_each_other():
    starts = np.random.default_rng(0).uniform(0, (300, 220), (80, 2))
    boxes = [((*start, *start + 60), ("cow", "sheep")[k % 2]) for k, start in enumerate(starts)]
    places, names = zip(*caption_places([*boxes, (boxes[0][0], "dog")], (240, 320)), strict=True)
    places = np.array(places)
    assert set(names) == {"cow", "sheep", "dog"}
    assert len(names) < 12
    assert not np.triu(intersection(places, places), 1).any()
    assert (places >= 0).all() and (places[:, 2:] <= (320, 240)).all()
