"""Labels that are added after `init`, and photos that have none."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenery import (
    Opened,
    coco,
    cvat,
    labelme,
    save_masks,
    save_photos,
    studio_task,
    views,
    write,
    yolo,
)

from holistic.cli.init import add_dataset
from holistic.config.files import user_config
from holistic.errors import InputError
from projects import write_json

VIEWS = views()


def write_yolo(folder, made):
    write(folder / "data.yaml", "names: [pond, hut]")
    for view in made:
        write(folder / f"labels/{view.name}.txt", yolo(view))


def write_masks(folder, made):
    save_masks(folder, made)
    write(folder / "classes.csv", "name,index\nbackground,0\npond,1\nhut,2")


TOOLS = {
    "coco": lambda folder, made: write_json(folder / "coco.json", coco(made)),
    "cvat": lambda folder, made: write(folder / "cvat.xml", cvat(made)),
    "label_studio": lambda folder, made: write_json(
        folder / "tasks.json", [*map(studio_task, made)]
    ),
    "labelme": lambda folder, made: [
        write_json(folder / f"{v.name}.json", labelme(v)) for v in made
    ],
    "yolo": write_yolo,
}


@pytest.fixture
def root(tmp_path):
    save_photos(tmp_path / "own", VIEWS)
    return tmp_path / "own"


@pytest.mark.parametrize("later", TOOLS)
@pytest.mark.parametrize("first", [write_masks, *TOOLS.values()], ids=["masks", *TOOLS])
def test_a_later_batch_in_any_format(root, first, later):
    first(root, VIEWS[:3])
    before = Opened(root).check(VIEWS[:3])
    assert len(before.catalogue.unlabelled) == 3
    TOOLS[later](root / "corrected", VIEWS[3:])
    assert Opened(root, before.entry).check(VIEWS).catalogue.classes == before.catalogue.classes


def test_a_batch_that_brings_its_photos(root):
    write_masks(root, VIEWS)
    entry, more = Opened(root).entry, views(8)[6:]
    save_photos(root / "june", more)
    TOOLS["cvat"](root / "june", more)
    Opened(root, entry).check(VIEWS + more)


@pytest.mark.parametrize("first", [write_masks, TOOLS["coco"]])
def test_other_labels_for_the_same_photo_stop_until_one_is_preferred(root, first):
    first(root, VIEWS)
    entry = Opened(root).entry
    changed = replace(VIEWS[1], name="view0")
    write_json(root / "fixed.json", coco([changed]))
    assert "label images/view0 differently" in Opened(root, entry).problems[0]
    Opened(root, entry, prefer=["fixed.json"]).check([changed, *VIEWS[1:]])


def test_an_export_that_repeats_an_earlier_one(root):
    write_json(root / "may.json", coco(VIEWS[:3]))
    write_json(root / "june.json", coco(VIEWS))
    Opened(root).check(VIEWS)


def test_labels_that_cannot_join_the_others_stop(root):
    TOOLS["coco"](root, VIEWS[:3])
    entry = Opened(root).entry
    save_masks(root, VIEWS[3:])
    assert "look like masks" in Opened(root, entry).problems[0]
    with pytest.raises(InputError, match="has the class hut, but the masks' classes are"):
        Opened(root)
    write(root / "coco.json", (root / "coco.json").read_text()[:-40])
    assert "coco.json: is not valid JSON" in Opened(root, chosen="folders").problems[0]


def test_a_corrected_label_picture_among_the_photos_stops(root):
    write_masks(root, VIEWS[:5])
    entry = Opened(root).entry
    save_masks(root, VIEWS[5:], "images/{name}.labels.png")
    assert "images/view5.labels.png look like masks" in Opened(root, entry).problems[0]


def test_roboflow_null_images_are_negatives(root):
    content = coco(VIEWS) | {"annotations": coco(VIEWS[1:])["annotations"]}
    write_json(root / "images/export.json", content)
    assert "empty: background" in Opened(root).check(VIEWS[1:]).notes
    (root / "images/export.json").rename(root / "images/_annotations.coco.json")
    opened = Opened(root).check(VIEWS, expected=lambda view: view.mask * (view is not VIEWS[0]))
    assert "empty: skip" in opened.notes
    Opened(root, empty="skip").check(VIEWS[1:])


def test_a_few_yolo_photos_without_text_are_negatives(root):
    write_yolo(root, VIEWS[1:])
    save_photos(root, views(7)[6:], "later/{name}.jpg")
    opened = Opened(root).check(VIEWS, expected=lambda view: view.mask * (view is not VIEWS[0]))
    assert [entry.id for entry in opened.catalogue.unlabelled] == ["later/view6"]


def test_photos_that_wait_for_labels_never_become_negatives(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    made = views(30)
    made[1].photo = made[0].photo
    save_photos(Path("own"), made, "images/{name}_.jpg")
    made = [replace(view, name=f"{view.name}_") for view in made]
    write_yolo(Path("own"), made[:16])
    write(Path("own/images/torn.jpg"), "not a photo")
    write(Path("own/splits.csv"), "id,split\nview0_,test\nview2_,test")
    add_dataset(Path("own"), "own", None, None)
    printed = capsys.readouterr().out
    assert "15 have no labels" in printed
    assert "1 unlabelled photos cannot be read: own/images/torn.jpg" in printed
    assert "Copies and groups cost 1 of 16 photos" in printed
    write_yolo(Path("own"), made[:28])
    opened = Opened(tmp_path / "own", user_config()["datasets"]["own"]).check(made[:28])
    assert all(np.any(sample.mask) for sample in opened.samples.values())
