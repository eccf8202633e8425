"""Instances survive reading, from outlines, VOC's object masks and numbered masks."""

import json

import numpy as np
import pytest
from PIL import Image

from holistic.config.project import Project
from holistic.datasets.ingest import read_sample
from holistic.datasets.layouts import recognise
from holistic.dense.scale import choose_scale, outline_sums, thinness_of
from holistic.instances.truth import true_instances
from holistic.sample import object_positions

NUMBERS = np.zeros((60, 80), np.uint8)
for number in range(3):  # Three cars that touch.
    NUMBERS[20:40, 10 + 20 * number : 30 + 20 * number] = number + 1


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def outlines(folder, name):
    corners = [(10 + 20 * k, 30 + 20 * k) for k in range(3)]
    shapes = [{"label": "car", "points": [[a, 20], [b, 20], [b, 40], [a, 40]]} for a, b in corners]
    (folder / f"JPEGImages/{name}.json").write_text(json.dumps({"shapes": shapes}))
    return {}


def object_masks(folder, name):
    save(folder / f"SegmentationClass/{name}.png", np.uint8(NUMBERS > 0))
    save(folder / f"SegmentationObject/{name}.png", NUMBERS)
    (folder / "classes.csv").write_text("index,name\n0,background\n1,car\n")
    return {"objects": ["car"]}


def numbered_masks(folder, name):
    save(folder / f"masks/{name}.png", NUMBERS * np.uint16(300))
    return {"mask_values": "instances"}


@pytest.mark.parametrize("write", [outlines, object_masks, numbered_masks])
def test_touching_objects_keep_their_numbers(tmp_path, write):
    for name in "abc":
        photo = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
        save(tmp_path / f"JPEGImages/{name}.jpg", photo)
        options = write(tmp_path, name)
    entry = recognise(tmp_path) | options
    catalogue = Project({"datasets": {"own": entry}}, writes=False).catalogue("own")
    sample, _ = read_sample(catalogue, catalogue.entries[0], side=64)
    found = true_instances(sample, object_positions(catalogue.classes))
    assert np.array_equal(found.numbers, NUMBERS)
    assert found.label.tolist() == [1, 1, 1]


def test_the_scale_keeps_small_objects_that_lie_in_one_heap():
    numbers = np.zeros((2000, 2000), np.int32)
    numbers[:1200, :1200] = np.arange(1, 10_001).reshape(100, 100).repeat(12, 0).repeat(12, 1)
    scales = [
        choose_scale(
            thinness_of([(outline_sums(np.uint8(numbers > 0), own), (2000, 2000), 0)]), 448
        )
        for own in (None, numbers)
    ]
    assert [scale.working((2000, 2000)) for scale in scales] == [(448, 448), (1333, 1333)]
