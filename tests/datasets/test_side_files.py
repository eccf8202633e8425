"""Splits and boxes as users and their tools give them."""

from dataclasses import replace

import pytest
from scenery import Opened, coco, save_masks, save_photos, views, write, yolo

from holistic.datasets import published
from holistic.datasets.ingest import Check, ingest
from holistic.datasets.labels import ImageLabels
from projects import save, write_json

VIEWS = views()
CLASSES = "name,index,object\nbackground,0,no\npond,1,yes\nhut,2,yes"


@pytest.fixture
def root(tmp_path):
    save_photos(tmp_path / "own", VIEWS)
    save_masks(tmp_path / "own", VIEWS)
    write(tmp_path / "own/classes.csv", CLASSES)
    return tmp_path / "own"


def folds(opened):
    assert opened.problems == []
    return [entry.fold for entry in opened.catalogue.entries]


@pytest.mark.parametrize(
    ("lines", "held_out"),
    [
        ("train: images/a\nval: images/holdout", 2),
        ("path: /srv/ponds\ntrain: images\nval: [../images/holdout]\ntest: ../test/images", 2),
        ("train: images/a\nval: kept.txt", 1),
        ("train: images\nval: images", 0),
    ],
)
def test_yolo_data_file(tmp_path, lines, held_out):
    root = tmp_path / "own"
    for view in VIEWS:
        folder = "a" if view.part == "train" else "holdout"
        save(root / f"images/{folder}/{view.name}.jpg", view.photo)
        write(root / f"labels/{folder}/{view.name}.txt", yolo(view))
    write(root / "kept.txt", "./images/holdout/view5.jpg\n")
    write(root / "data.yaml", f"{lines}\nnames:\n  0: pond\n  1: hut")
    expected = ["images/holdout/view4", "images/holdout/view5"][2 - held_out :]
    assert Opened(root).check(VIEWS).held_out == expected
    write(root / "data.yaml", "val: images/gone\nnames: [pond, hut]")
    assert "its `val` is images/gone, which is not there" in Opened(root).problems[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("val.txt", "images/view4.jpg masks/view4.png\r\n\r\nimages/view5.jpg masks/view5.png"),
        ("metadata.csv", "image_id,split\nview0,train\nview4,valid\nview5,valid"),
        ("lists/test_list.txt", "view4\nVIEW5\n"),
        ("test.csv", "image;mask\nview4.jpg;view4.png\nview5.jpg;view5.png"),
    ],
)
def test_split_lists(root, name, text):
    write(root / name, text)
    assert Opened(root).held_out == ["view4", "view5"]


def test_lists_for_each_fold(root):
    for fold in range(2):
        write(root / f"fold{fold}/val.txt", "\n".join(v.name for v in VIEWS[fold::2]))
        write(root / f"fold{fold}/train.txt", "\n".join(v.name for v in VIEWS[1 - fold :: 2]))
    assert folds(Opened(root)) == [0, 1] * 3


def test_folds_beside_a_split_column(root):
    rows = [f"{view.name},train,{k % 3}" for k, view in enumerate(VIEWS)]
    write(root / "splits.csv", "\n".join(["id,split,fold", *rows]))
    assert folds(Opened(root)) == [0, 1, 2] * 2


def test_split_folders_beat_recorded_folds(root):
    write(root.parent / "folds.csv", "id,fold\n" + "\n".join(f"view{k},{k % 2}" for k in range(6)))
    entry = Opened(root).entry | {"recorded_folds": str(root.parent / "folds.csv")}
    assert folds(Opened(root, entry)) == [0, 1] * 3
    for name in ("images/view5.jpg", "masks/view5.png"):
        (root / "test" / name).parent.mkdir(parents=True)
        (root / name).rename(root / "test" / name)
    opened = Opened(root, entry).check(VIEWS)
    assert (opened.held_out, folds(opened)) == (["test/images/view5"], [None] * 6)


def test_sheets_that_come_after_init(root):
    write(root.parent / "folds.csv", "id,fold\nview0,0\nview1,1")
    entry = Opened(root).entry | {"recorded_folds": str(root.parent / "folds.csv")}
    write(root / "splits.csv", "id,split\nview1,test")
    write(root / "scenes.csv", "id,scene\nview1,lake")
    opened = Opened(root, entry)
    assert opened.held_out == ["view1"]
    assert "add `scenes: scenes.csv`" in opened.notes


def test_a_sheet_in_each_folder(root):
    for k in range(2):
        write(root / f"day{k}/boxes.csv", f"id,class,x,y,w,h\nview{k},hut,1,1,5,5")
    assert [len(e.boxes or []) for e in Opened(root).catalogue.entries[:3]] == [1, 1, 0]


def test_rows_of_deleted_photos_label_no_namesake(tmp_path):
    root = tmp_path / "own"
    save_photos(root, VIEWS[:2], "images/b/{name}.jpg")
    save_masks(root, VIEWS[:2], "masks/b/{name}.png")
    write(root / "gone.csv", "id,fold\na/view0,1\nb/view0,0\na/view1,0\nb/view1,1")
    assert folds(Opened(root, recorded_folds=str(root / "gone.csv"))) == [0, 1]
    assert folds(Opened(root, splits="gone.csv")) == [0, 1]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("width,height,x0,y0,x1,y1", "72,48,10,20,50,40"),
        ("x1,y1,x2,y2", "10,20,50,40"),
        ("width,height,xmin,ymin,xmax,ymax", "72,48,10,20,50,40"),
        ("width,height,x,y,w,h", "72,48,10,20,40,20"),
        ("bbox_x,bbox_y,bbox_width,bbox_height", "10,20,40,20"),
        ("x_center,y_center,width,height", "30,30,40,20"),
    ],
)
def test_boxes_add_to_the_other_labels(root, columns, cells):
    save(root / "images/extra.jpg", VIEWS[0].photo)
    write(root / "boxes.csv", f"filename,class,{columns}\nextra.jpg,hut,{cells}\nview0,hut,{cells}")
    samples = Opened(root).samples
    assert samples["extra"].boxes.corners.tolist() == [[10, 20, 50, 40]]
    assert samples["view0"].boxes.corners.tolist() == [list(VIEWS[0].boxes[1]), [10, 20, 50, 40]]
    assert samples["view1"].boxes.corners.tolist() == [*map(list, VIEWS[1].boxes.values())]


def test_the_smallest_object_counts(root):
    speck = replace(VIEWS[0], mask=VIEWS[0].mask.copy())
    speck.mask[-1, 0] = 2
    save_masks(root, [speck])
    assert Opened(root).samples["view0"].boxes.difficult.tolist() == [False] * 3


def test_one_file_named_for_a_split_is_no_split(tmp_path):
    save_photos(tmp_path / "own", VIEWS)
    write_json(tmp_path / "own/my-test-export.json", coco(VIEWS))
    assert Opened(tmp_path / "own").check(VIEWS).held_out == []


def test_any_changed_copy_is_not_the_published_set(root, monkeypatch):
    def state():
        catalogue = Opened(root).catalogue
        return catalogue.entries, {c.id: c for c in ingest(catalogue, catalogue.entries, 64)[1]}

    entries, checks = state()
    monkeypatch.setitem(published._DIGESTS, "ponds", published.labels_digest(entries, checks))
    assert published.is_published("ponds", entries, checks)
    for change in ({"split": "test"}, {"scene": "lake"}):
        changed = [replace(entries[0], **change), *entries[1:]]
        assert not published.is_published("ponds", changed, checks)
    assert not published.is_published("ponds", entries[1:], checks)
    save_masks(root, VIEWS[:1], paint=lambda view: view.mask % 2)
    assert not published.is_published("ponds", *state())


def test_make3d_keeps_its_test_set_apart(tmp_path):
    root = tmp_path / "own"
    for folder, name, splits in (("Train400Img", "a", [None]), ("Test134", "b", ["train", "test"])):
        save(root / f"{folder}/img-{name}.jpg", VIEWS[0].photo)
        write(root / f"ranges/depth_sph_corr-{name}.mat", "")
        assert [entry.split for entry in Opened(root).catalogue.entries] == splits


def test_the_names_of_scenes_do_not_order_them():
    def numbers(*scenes):
        pixels = VIEWS[0].mask[0]
        checks = [Check(str(k), None, None, pixels, scene) for k, scene in enumerate(scenes)]
        return ImageLabels.of(checks).scene.tolist()

    assert numbers("boat", "shore", "boat") == numbers("water", "boat", "water")
