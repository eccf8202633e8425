"""Each labelling tool's own format."""

import base64

import numpy as np
import pytest
from PIL import Image
from scenery import (
    HEIGHT,
    NAMES,
    WIDTH,
    Opened,
    brush,
    coco,
    cvat,
    isat,
    labelme,
    png,
    save_photos,
    spans,
    studio_task,
    supervisely,
    via,
    views,
    write,
)

from holistic.errors import InputError
from projects import rle, save, write_json

VIEWS = views()
FIRST = VIEWS[0]
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH] + 0.5
TALL_OVAL = ((COLUMNS - 30) / 8) ** 2 + ((ROWS - 24) / 20) ** 2 < 1


@pytest.fixture
def root(tmp_path):
    save_photos(tmp_path / "own", VIEWS)
    return tmp_path / "own"


def drawn(root):
    return Opened(root).named(FIRST)


def test_cvat_subsets_layers_and_other_shapes(root):
    write(root / "annotations.xml", cvat(VIEWS, subset="{part}"))
    assert len(Opened(root).check(VIEWS).held_out) == 2
    shapes = """
        <ellipse label="pond" cx="30" cy="24" rx="20" ry="8" rotation="90" z_order="1"/>
        <box label="hidden" xtl="28" ytl="20" xbr="32" ybr="28" z_order="0"/>
        <box label="hut" xtl="50" ytl="8" xbr="70" ybr="12" rotation="90"/>
        <mask label="reed" rle="1, 2, 2, 1" left="2" top="3" width="3" height="2"/>
        <polyline label="path" points="45,40;70,40"/><cuboid label="van"/>"""
    write(root / "annotations.xml", cvat(VIEWS, shapes))
    opened = Opened(root, line_width=3)
    names = opened.named(FIRST)
    assert ((names == "pond") != TALL_OVAL).sum() < 12
    assert (names[:20, 58:62] == "hut").all() and (names == "hut").sum() == 80
    assert np.argwhere(names == "reed").tolist() == [[3, 3], [3, 4], [4, 4]]
    assert (names[:, 50] == "path").sum() == 3 and "hidden" not in names
    assert "6 lines" in opened.notes and "6 cuboids" in opened.notes


def test_label_studio_brushes_and_shapes(root):
    tasks = [
        studio_task(v, [{"rle": brush(v.mask == k), "brushlabels": [NAMES[k]]} for k in (1, 2)])
        for v in VIEWS
    ]
    write_json(root / "project.json", tasks)
    Opened(root).check(VIEWS)
    x, y = 100 / WIDTH, 100 / HEIGHT
    oval = {
        "x": 30 * x,
        "y": 24 * y,
        "radiusX": 20 * x,
        "radiusY": 8 * y,
        "ellipselabels": ["pond"],
    }
    box = {"x": 60 * x, "y": 5 * y, "width": 20 * x, "height": 4 * y, "rectanglelabels": ["hut"]}
    write_json(
        root / "project.json", [studio_task(FIRST, [v | {"rotation": 90} for v in (oval, box)])]
    )
    names = drawn(root)
    assert ((names == "pond") != TALL_OVAL).sum() < 12
    assert (names[5:25, 56:60] == "hut").all() and (names == "hut").sum() == 80


def test_label_studio_predictions_and_cancelled_tasks_are_not_truth(root):
    tasks = [studio_task(view) for view in VIEWS[:4]]
    tasks[3]["annotations"][0]["was_cancelled"] = True
    tasks += [studio_task(view, key="predictions") for view in VIEWS[3:]]
    write_json(root / "project.json", tasks)
    assert "4 tasks that nobody has annotated" in Opened(root).check(VIEWS[:3]).notes


def test_label_studio_json_min_and_renamed_uploads(root):
    (root / "images/view0.jpg").rename(root / "images/view0 (a copy).jpg")
    rows = []
    for view in VIEWS:
        task = studio_task(view)
        shapes = [each.pop("value") | each for each in task["annotations"][0]["result"]]
        name = task["data"]["image"].replace("view0", "view0_a_copy")
        rows.append(
            {"id": view.name, "image": name, "label": shapes, "annotator": 1, "annotation_id": 9}
        )
    write_json(root / "project.json", rows)
    Opened(root).check(VIEWS)


def test_labelme_with_embedded_photos(tmp_path):
    for view in VIEWS:
        content = labelme(view) | {
            "imageData": base64.b64encode(png(view.photo) + bytes(60_000)).decode()
        }
        write_json(tmp_path / f"own/{view.name}.json", content)
    for _ in ("read", "remembered"):
        assert (Opened(tmp_path / "own").check(VIEWS).sample(FIRST).image == FIRST.photo).all()


def test_labelme_points_masks_groups_and_holes(root):
    patch = base64.b64encode(png(np.eye(2, dtype=bool))).decode()
    shapes = [
        {"label": "pond", "points": [[0, 0], [20, 20]], "shape_type": "rectangle", "group_id": 0},
        {"label": "_background_", "points": [[5, 5], [9, 9]], "shape_type": "rectangle"},
        {"label": "pond", "points": [[30, 0], [40, 9]], "shape_type": "rectangle", "group_id": 0},
        {"label": "well", "points": [[50, 30]], "shape_type": "point"},
        {"label": "reed", "points": [[3, 40], [4, 41]], "shape_type": "mask", "mask": patch},
    ]
    write_json(root / "elsewhere/any.json", labelme(FIRST, shapes))
    opened = Opened(root)
    names = opened.named(FIRST)
    assert (names == "pond").sum() == 400 - 16 + 90
    assert 75 < (names == "well").sum() < 100
    assert np.argwhere(names == "reed").tolist() == [[40, 3], [41, 4]]
    assert opened.sample(FIRST).boxes.corners[0].tolist() == [0, 0, 40, 20]


@pytest.mark.parametrize("stored", [False, True])
def test_labelme_on_a_turned_photo(root, stored):
    exif = Image.Exif()
    exif[274] = 6
    save(root / "images/view0.jpg", np.rot90(FIRST.photo), exif=exif)
    ring = [[y, WIDTH - x] if stored else [x, y] for x, y in FIRST.ring(2)]
    size = {"imageHeight": WIDTH, "imageWidth": HEIGHT}
    write_json(root / "view0.json", labelme(FIRST, [{"label": "hut", "points": ring}]) | size)
    assert ((drawn(root) == "hut") == (FIRST.mask == 2)).all()


def test_the_official_coco_layout(tmp_path):
    root = tmp_path / "own"
    save_photos(root, VIEWS, "{part}2017/{name}.jpg")
    save(root / "test2017/other.jpg", FIRST.photo)
    for part in ("train", "val"):
        content = coco([view for view in VIEWS if view.part == part])
        write_json(root / f"annotations/instances_{part}2017.json", content)
        people = content | {"annotations": content["annotations"][:1]}
        write_json(root / f"annotations/person_keypoints_{part}2017.json", people)
        captions = {"images": content["images"], "annotations": [{"caption": "A pond."}]}
        write_json(root / f"annotations/captions_{part}2017.json", captions)
    opened = Opened(root).check(VIEWS)
    assert opened.held_out == ["val2017/view4", "val2017/view5"]
    assert [entry.id for entry in opened.catalogue.unlabelled] == ["test2017/other"]


@pytest.mark.parametrize(("masks", "crowds"), [(5, 0), (1, 1)])
def test_coco_crowd_flags(root, masks, crowds):
    content = coco(VIEWS)
    for view, annotation in zip(VIEWS[:masks], content["annotations"][::2], strict=False):
        annotation |= {"segmentation": rle(view.mask == 1), "iscrowd": 1}
    write_json(root / "labels.json", content)
    samples = Opened(root).check(VIEWS).samples.values()
    assert sum(sample.boxes.difficult.sum() for sample in samples) == crowds


@pytest.mark.parametrize("tool", ["upright", "stored", "Label Studio"])
def test_coco_on_turned_photos(root, tool):
    exif = Image.Exif()
    exif[274] = 6
    content = coco(VIEWS, info={"contributor": tool})
    for view, image in zip(VIEWS, content["images"], strict=True):
        save(root / f"images/{view.name}.jpg", np.rot90(view.photo), exif=exif)
        image |= {"height": WIDTH, "width": HEIGHT}
    del content["annotations"][1]  # What is left of the first photo fits either way round.
    for annotation in content["annotations"]:
        x, y = np.reshape(annotation["segmentation"], (-1, 2)).T
        moved = {"stored": (y, WIDTH - x), "Label Studio": (x * HEIGHT / WIDTH, y * WIDTH / HEIGHT)}
        annotation["segmentation"] = [np.column_stack(moved.get(tool, (x, y))).ravel().tolist()]
    write_json(root / "result.json", content)
    opened = Opened(root).check(VIEWS, expected=lambda v: v.mask % 2 if v is FIRST else v.mask)
    assert opened.sample(FIRST).boxes.corners.tolist() == [list(FIRST.boxes[1])]


def test_via_project(root):
    write_json(root / "via.json", {"_via_img_metadata": {v.name: via(v) for v in VIEWS}})
    Opened(root).check(VIEWS)
    write_json(root / "via.json", {"project": {}, "file": {}, "metadata": {}})
    with pytest.raises(InputError, match="export its annotations as COCO"):
        Opened(root)


@pytest.mark.parametrize(("name", "content"), [("{}.json", isat), ("ann/{}.jpg.json", supervisely)])
def test_a_json_file_a_photo(root, name, content):
    for view in VIEWS:
        write_json(root / name.format(view.name), content(view))
    Opened(root).check(VIEWS)


@pytest.mark.parametrize(
    ("header", "row", "order"),
    [
        ("id;Class;Segmentation", "{view};{name};{runs}", "C"),
        ("Image_Label,EncodedPixels", "{view}.jpg_{name},{runs}", "F"),
    ],
)
def test_run_lengths_with_classes(root, header, row, order):
    rows = [
        row.format(view=view.name, name=NAMES[k], runs=spans(view.mask == k, order))
        for view in VIEWS
        for k in (1, 2)
    ]
    write(root / "train.csv", "\n".join([header, *rows]))
    write(root / "sample_submission.csv", "ImageId,EncodedPixels\nview0.jpg,1 2")
    Opened(root).check(VIEWS)


def test_run_lengths_of_objects(root):
    rows = [f"{view.name}.jpg,{spans(view.mask == k)}" for view in VIEWS[1:] for k in (1, 2)]
    write(root / "ships.csv", "\n".join(["ImageId,EncodedPixels", "view0.jpg,", *rows]))
    opened = Opened(root).check(
        VIEWS, by_name=False, expected=lambda v: v.mask * (v is not FIRST) > 0
    )
    assert len(opened.sample(VIEWS[1]).boxes.label) == 2
