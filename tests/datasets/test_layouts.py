"""Masks are found by what they are, wherever they lie. Doubt stops with its cause."""

import numpy as np
import pytest
from scenery import COLOURS, NAMES, Opened, coco, save_masks, save_photos, views, write

from holistic.datasets.layouts import recognise
from holistic.errors import InputError
from projects import save, write_json

VIEWS = views()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "own"


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        ("raw/{name}.jpg", "painted/{name}.png"),
        ("export/v2/Fotos/{name}.png", "export/v2/Masken/{name}.bmp"),
        ("{name}.jpg", "{name}.png"),
        ("{name}.jpg", "truth/{name}.png"),
        ("{name}.jpg", "{name}.jpg.png"),
        ("tiles/{name}_sat.jpg", "tiles/{name}_mask.png"),
        ("img_{name}.png", "seg_{name}.png"),
        ("a/{name}_training.tif", "b/{name}_manual1.gif"),
        ("imagesTr/{name}_0000.png", "labelsTr/{name}.png"),
        ("images/{name}.jpg", "masks/{name}_Segmentation.png"),
        ("images/{name}.jpg", "masks/{name}m.png"),
        ("images/{name}.jpg", "images/masks/{name}.png"),
        ("{name}/image.png", "{name}/label.png"),
        ("{name}/images/1.jpg", "{name}/masks/1.png"),
        ("{name}/images/{name}.jpg", "{name}/masks/{name}.png"),
        ("{part}/{name}.jpg", "{part}_labels/{name}_L.png"),
        ("{part}/{name}.jpg", "{part}annot/{name}.png"),
        ("{part}_images/{name}.jpg", "{part}_masks/{name}.png"),
        ("{part}_frames/{name}.jpg", "{part}_lab/{name}.png"),
        ("{part}/images/{name}_{part}.jpg", "{part}/manual/{name}_manual1.png"),
        ("set/{part}/x/{name}.jpg", "set/{part}/y/{name}.png"),
        ("images/{part}/{name}.jpg", "annotations/{part}/{name}.png"),
        ("images/{part}/{name}.jpg", "masks/{name}.png"),
        ("{part}/{name}.jpg", "{part}/masks/{name}.png"),
        ("{part}/{name}.jpg", "masks/{part}/{name}.png"),
        ("{part}/pictures/{name}.jpg", "{part}/truth/png/{name}.png"),
    ],
)
def test_masks_under_any_name(root, photos, masks):
    save_photos(root, VIEWS, photos)
    save_masks(root, VIEWS, masks)
    opened = Opened(root).check(VIEWS, by_name=False)
    assert len(opened.held_out) == (2 if "{part}" in photos else 0)
    assert opened.catalogue.unlabelled == []


def test_cityscapes(root):
    made = views(8)
    for view in made:
        view.part = "test" if view is made[0] else view.part
        start = f"{view.part}/town{view.name[-1] in '135'}/{view.name}_000019"
        save(root / f"leftImg8bit/{start}_leftImg8bit.png", view.photo)
        ids = np.array([7, 26, 4] if view.part != "test" else [0, 1, 3], np.uint8)[view.mask]
        save(root / f"gtFine/{start}_gtFine_labelIds.png", ids)
        save(root / f"gtFine/{start}_gtFine_instanceIds.png", ids * np.uint16(1000))
        save(root / f"gtFine/{start}_gtFine_color.png", COLOURS[view.mask])
        write_json(root / f"gtFine/{start}_gtFine_polygons.json", {"imgHeight": 48, "objects": []})
    opened = Opened(root)
    assert (opened.problems, len(opened.names), len(opened.held_out)) == ([], 19, 2)
    assert (opened.named(made[1]) == np.array(["road", "car", "void"])[made[1].mask]).all()
    assert len(opened.catalogue.unlabelled) == 1


@pytest.mark.parametrize(
    "pattern", ["masks/{kind}/{name}.png", "masks/{name}_{kind}.png", "gt/{name}/{kind}.png"]
)
def test_a_file_a_class(root, pattern):
    save_photos(root, VIEWS)
    for k in (1, 2):
        save_masks(root, VIEWS, pattern.replace("{kind}", NAMES[k]), lambda v, k=k: v.mask == k)
    Opened(root).check(VIEWS)


@pytest.mark.parametrize("pattern", ["{name}/parts/f{k}{name}.png", "masks/{name}_{k}.png"])
def test_a_file_an_object(root, pattern):
    save_photos(root, VIEWS, "{name}/{name}.jpg")
    for k in (1, 2):
        save_masks(root, VIEWS, pattern.replace("{k}", str(k)), lambda v, k=k: v.mask == k)
    opened = Opened(root).check(VIEWS, by_name=False, expected=lambda view: view.mask > 0)
    assert opened.sample(VIEWS[0]).boxes.corners.tolist() == [*map(list, VIEWS[0].boxes.values())]


def test_two_sets_of_masks_stop_with_the_lines_for_each(root):
    save_photos(root, VIEWS)
    for folder in ("first", "second"):
        save_masks(root, VIEWS, folder + "/{name}.png", lambda view: view.mask > 0)
    with pytest.raises(InputError, match=r'(?s)in 2 ways.*masks: "first".*masks: "second"'):
        recognise(root)
    (root / "second/view0.png").unlink()
    opened = Opened(root, {"format": "folders", "images": "images", "masks": "second"})
    opened.check(VIEWS[1:], by_name=False, expected=lambda view: view.mask > 0)


def test_masks_beside_an_export_need_a_choice(root):
    save_photos(root, VIEWS)
    save_masks(root, VIEWS)
    write_json(root / "labels.json", coco(VIEWS))
    with pytest.raises(InputError, match=r"(?s)--format folders.*--format coco"):
        recognise(root)
    assert Opened(root, chosen="coco").check(VIEWS).catalogue.unlabelled == []
    assert Opened(root, chosen="folders").check(VIEWS, by_name=False).names[1] == "class_1"
    Opened(root, {"format": "coco"}).check(VIEWS)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("painted/{number}x.png", "6 like masks in painted"),
        ("notes/{name}.json", "notes/view0.json belongs to a photo"),
        ("masks/task-{number}-annotation-1-by-1-tag-hut-0.png", "put its JSON export"),
    ],
)
def test_unknown_labels_are_never_taken_for_class_folders(root, other, message):
    save_photos(root, VIEWS, "day{name}/{name}.jpg")
    for number, view in enumerate(VIEWS):
        path = root / other.format(name=view.name, number=77 * number + 100)
        save(path, view.mask) if path.suffix == ".png" else write_json(path, {"lasso": []})
    with pytest.raises(InputError, match=message):
        recognise(root)


def test_a_plain_picture_of_another_size_is_no_mask(root):
    save_photos(root, VIEWS)
    save_masks(root, VIEWS, "truth/{name}.png")
    save_masks(root, VIEWS, "icons/{name}.png", lambda view: view.mask[::2, ::2])
    assert Opened(root).check(VIEWS, by_name=False).entry["masks"] == "truth"


def test_further_masks_of_a_photo(root):
    save_photos(root, VIEWS, "{name}.png")
    save_masks(root, VIEWS[1:], "{name}_mask.png", lambda view: view.mask > 0)
    save_masks(root, VIEWS[:1], "{name}_mask.png", lambda view: view.mask == 1)
    save_masks(root, VIEWS[:1], "{name}_mask_1.png", lambda view: view.mask == 2)
    Opened(root).check(VIEWS, by_name=False, expected=lambda view: view.mask > 0)


def test_photos_that_are_mostly_black(root):
    save_masks(root, VIEWS, "raw/{name}.png", lambda v: v.photo * (v.mask == 2)[..., None])
    save_masks(root, VIEWS, "cells/{name}.png")
    Opened(root).check(VIEWS, by_name=False)


def test_an_export_without_its_photos(root):
    for folder in ("SegmentationClass", "SegmentationObject"):
        save_masks(root, VIEWS, folder + "/{name}.png")
    with pytest.raises(InputError, match="has masks but no photos"):
        recognise(root)


def test_class_folders_need_classes(root):
    save_photos(root, VIEWS, "{part}/{name}.jpg")
    with pytest.raises(InputError, match="4 photos in train"):
        recognise(root)
    save_photos(root / "vehicles", VIEWS[:3], "train/{name}.jpg")
    save_photos(root / "vehicles", VIEWS[3:], "bus/{name}.jpg")
    entries = Opened(root / "vehicles", chosen="class_folders").catalogue.entries
    assert {(entry.scene, entry.split) for entry in entries} == {("bus", None), ("train", None)}


def test_voc_folders_with_other_classes(root):
    base = root / "VOCdevkit/VOC2007"
    save_photos(base, VIEWS, "JPEGImages/{name}.jpg")
    save_masks(base, VIEWS, "SegmentationClass/{name}.png")
    save_masks(base, VIEWS, "SegmentationObject/{name}.png", lambda view: 3 * view.mask)
    write(base / "class_names.txt", "_background_\ncat\ndog\n")
    box = "<bndbox><xmin>3</xmin><ymin>4</ymin><xmax>30</xmax><ymax>25</ymax></bndbox>"
    for view in VIEWS:
        text = f"<annotation><object><name>dog</name>{box}</object></annotation>"
        write(base / f"Annotations/{view.name}.xml", text)
    for part in ("train", "val"):
        names = "\n".join(view.name for view in VIEWS if view.part == part)
        write(base / f"ImageSets/Segmentation/{part}.txt", names)
    write(base / "ImageSets/Main/val.txt", "view0")
    opened = Opened(root).check(VIEWS, by_name=False)
    assert (opened.names[1:], opened.held_out) == (["cat", "dog"], ["view4", "view5"])
    assert opened.samples["view0"].boxes.corners.tolist() == [[2, 3, 30, 25]]


def test_a_mask_labels_only_its_own_photo(root):
    save_photos(root, VIEWS, "images/b/{name}.jpg")
    save_masks(root, VIEWS[1:], "masks/b/{name}.png")
    save_masks(root, VIEWS[:1], "masks/a/{name}.png")
    opened = Opened(root).check(VIEWS[1:], by_name=False)
    assert [entry.id for entry in opened.catalogue.unlabelled] == ["b/view0"]
    assert "no image for masks/a/view0.png" in opened.notes


def test_a_class_list_for_each_photo_must_be_the_same(root):
    save_photos(root, VIEWS, "{name}_json/img.png")
    save_masks(root, VIEWS, "{name}_json/label.png")
    save_masks(
        root, VIEWS, "{name}_json/label_viz.png", lambda v: v.photo // 2 + COLOURS[v.mask] // 2
    )
    for view in VIEWS:
        write(root / f"{view.name}_json/label_names.txt", "_background_\npond\nhut")
    assert Opened(root).check(VIEWS, by_name=False).names[1:] == ["pond", "hut"]
    write(root / "view3_json/label_names.txt", "_background_\nhut\npond")
    with pytest.raises(InputError, match="one mask value would mean two classes"):
        recognise(root)


def test_names_that_are_not_utf_8(root):
    save_photos(root, VIEWS, "images/caf\udce9 {name}.jpg")
    save_masks(root, VIEWS, "masks/caf\udce9 {name}.png")
    assert min(Opened(root).check(VIEWS, by_name=False).samples) == "caf%E9 view0"
