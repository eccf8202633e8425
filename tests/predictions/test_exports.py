"""Exports, loaded by the tools' own packages and read back by our readers."""

import json
import os
import shutil
import subprocess
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

import holistic
from holistic.boxes import extent
from holistic.cli.main import Tool
from holistic.prediction import Instance, Prediction
from holistic.probabilities import ProbabilityMap
from holistic.report.exports.export import PreLabels
from holistic.report.exports.formats import FORMATS, chosen_exports
from holistic.report.exports.objects import objects_of
from holistic.report.naming import given_photos
from holistic.report.output import adding_to
from holistic.sample import Category
from projects import named, read, save

STORED = Path(__file__).parents[1] / "format_1"
JUDGE = os.environ.get("HOLISTIC_JUDGES")
CLASSES = [
    Category(0, "background", "#000000", is_background=True),
    Category(1, 'ewe & "<lamb>"', "#800000", is_object=True),
    Category(4, "no", "#008000", is_object=True),
    Category(5, "étang", "#808000"),
]
EWE, NO, POND = (category.name for category in CLASSES[1:])


def drawn():
    """A pond with an island, two ewes that touch, a ring, and an object cut in two by a post."""
    labels = np.zeros((300, 400), np.uint8)
    cv2.ellipse(labels, (110, 220), (100, 70), 0, 0, 360, 5, -1)
    cv2.circle(labels, (110, 220), 35, 0, -1)
    cv2.circle(labels, (110, 220), 15, 5, -1)
    for x in (50, 120):
        cv2.circle(labels, (x, 60), 40, 1, -1)
    cv2.circle(labels, (300, 230), 45, 4, 24)
    labels[:90, 250:] = 4
    labels[:, 320:330][:100] = 0
    labels[200:260:6, 30] = 0  # Specks.
    instances = np.where(labels == 1, 1 + (np.arange(400) >= 85), 0).astype(np.uint16)
    instances[:90][labels[:90] == 4] = 3
    objects = [
        Instance(name, chance, *extent(instances == k), k, int((instances == k).sum()))
        for k, name, chance in [(1, EWE, 0.9), (2, EWE, 0.8), (3, NO, 0.7)]
    ]
    classes = {category.index: category.name for category in CLASSES}
    pixels = ProbabilityMap.certain(np.searchsorted(list(classes), labels), 4, labels.shape)
    presence = dict.fromkeys(classes.values(), 0.5)
    return Prediction(
        labels,
        classes,
        presence=presence,
        pixels=pixels,
        counts={EWE: 2, NO: 1},
        instances=instances,
        objects=objects,
    )


def export(folder, classes, answers, tools=tuple(FORMATS), exact=False):
    """Each photo is added by a call of its own."""
    model = SimpleNamespace(kind="joint", classes=classes)
    with chdir(folder):
        for name, found in answers.items():
            image = np.random.default_rng(0).integers(
                256, size=(*found.labels.shape, 3), dtype="u1"
            )
            save(path := Path("photos", name), image)
            wanted, exports = (
                given_photos([path], Path("out")),
                chosen_exports(tools, exact, classes),
            )
            with adding_to(Path("out"), model, exports, wanted, name) as output:
                output.add(output.save(path, image, found))


@pytest.fixture(scope="module", params=["drawn", "predicted"])
def exported(request, tmp_path_factory):
    """The folder, and each photo's class names and objects."""
    folder = tmp_path_factory.mktemp("exports")
    classes, answers = CLASSES, {"été & 1.png": drawn()}
    if request.param == "predicted":
        model = holistic.load(STORED / "joint_classic")
        classes = model.classes
        answers = {path.name: model.predict(path) for path in STORED.glob("photos/*")}
    for _ in range(2):
        export(folder, classes, answers)
    names = np.full(256, "", object)
    names[[c.index for c in classes]] = [c.name for c in classes]
    return folder, {
        name: (names[found.labels], [o for o, _ in PreLabels(name, None, found, classes).outlined])
        for name, found in answers.items()
    }


def test_objects_are_the_instances_and_the_pieces_that_are_left():
    found = drawn()
    objects = objects_of(found, CLASSES)
    expected = [(POND, 0.5), (NO, 0.7), (NO, 0.5), (EWE, 0.9), (EWE, 0.8), (POND, 0.5)]
    assert sorted((o.category.name, o.probability) for o in objects) == sorted(expected)
    painted = np.zeros(found.labels.shape, int)
    for each in objects:
        rows, columns = np.nonzero(each.pixels)
        painted[rows + each.top, columns + each.left] += each.category.index
    assert (painted == found.labels).all()


def test_outlines_are_few_and_short_and_keep_real_holes_and_small_objects():
    found = drawn()
    outlined = PreLabels("a.png", None, found, CLASSES).outlined
    pieces = [piece for _, own in outlined for piece in own]
    assert (len(pieces), sum(len(piece.holes) for piece in pieces)) == (7, 2)
    assert max(len(piece.outer) for piece in pieces) < 40
    found.labels[:] = 0
    found.labels[10::50, 10::50] = 5
    assert len(PreLabels("a.png", None, found, CLASSES).outlined) == 48


def submit(path):
    """What Label Studio exports once each prediction has been accepted."""
    tasks = json.loads(path.read_text())
    path.write_text(json.dumps([task | {"annotations": task["predictions"]} for task in tasks]))


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("coco", "coco.json"),
        ("labelme", "[!cl]*.json"),
        ("cvat", "cvat.xml"),
        ("label-studio", "label-studio.json"),
        ("yolo", "**/*.[ty][xa][tm]*"),
    ],
)
def test_our_readers_give_back_the_pixels_and_objects(exported, tmp_path, tool, files):
    folder, expected = exported
    root = shutil.copytree(folder / "photos", tmp_path / "own")
    for path in (folder / "out").glob(files):
        shutil.copy(path, root)
    if tool == "label-studio":
        submit(root / files)
    catalogue, samples, problems = read(root, format=tool.replace("-", "_"))
    assert not problems
    for name, (pixels, objects) in expected.items():
        sample = samples[Path(name).stem]
        assert (named(catalogue, sample) == pixels).mean() >= 0.99
        boxes = sample.full_boxes
        names = np.array([c.name for c in catalogue.classes])[boxes.label]
        if tool == "coco":  # Only it can say that a class is stuff.
            objects = [each for each in objects if each.category.is_object]
        assert sorted(names) == sorted(each.category.name for each in objects)
        for each in objects:
            height, width = each.pixels.shape
            corners = (each.left, each.top, each.left + width, each.top + height)
            assert np.abs(boxes.corners[names == each.category.name] - corners).max(1).min() <= 2


@pytest.mark.skipif(not JUDGE, reason="HOLISTIC_JUDGES names no Python with the tools' packages")
def test_the_tools_own_packages_load_the_same_objects(exported):
    folder, expected = exported
    script = Path(__file__).with_name("judge.py")
    subprocess.run([JUDGE, "-I", script, "photos", "out", "loaded.npz"], cwd=folder, check=True)
    loaded = np.load(folder / "loaded.npz")
    for tool in (*FORMATS, "coco in datumaro"):
        # These two paint every pixel that an outline touches, which adds half a pixel all round.
        least = 0.97 if tool in ("labelme", "yolo") else 0.99
        for name, (pixels, objects) in expected.items():
            assert (loaded[f"{tool}/{name}/pixels"] == pixels).mean() >= least, tool
            assert loaded[f"{tool}/{name}/objects"].tolist() == sorted(
                each.category.name for each in objects
            )


@pytest.mark.parametrize("first", [CLASSES[0], Category(0, "sky", "#000000")])
def test_coco_keeps_every_pixel_and_has_no_category_0(tmp_path, first):
    classes, found = [first, *CLASSES[1:]], drawn()
    found.presence[first.name] = found.presence.pop("background")
    export(tmp_path, classes, {"a.png": found}, tools=(), exact=True)
    content, shift = COCO(tmp_path / "out/coco.json"), int(not first.is_background)
    assert sorted(content.cats) == ([1, 2, 5, 6] if shift else [1, 4, 5])
    painted = sum(content.annToMask(each) * each["category_id"] for each in content.anns.values())
    assert (painted == found.labels + shift).all()


def test_a_photo_with_nothing_in_it(tmp_path):
    found = drawn()
    found.labels[:] = 0
    found = replace(found, pixels=ProbabilityMap.certain(found.labels, 4, found.labels.shape))
    export(tmp_path, CLASSES, {"a.png": found})
    assert (tmp_path / "out/labels/a.txt").read_text() == ""
    assert len(COCO(tmp_path / "out/coco.json").imgs) == 1


def test_the_command_offers_every_format():
    assert list(Tool) == list(FORMATS)
