"""Mask values mean what their maker meant, in training and in `evaluate`."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scenery import COLOURS, Opened, coco, save_masks, save_photos, views, write

from holistic.cli.evaluate import evaluate_on
from holistic.datasets.shards import entries_fingerprint
from holistic.errors import InputError
from projects import save, write_json

VIEWS = views()
GREYS = np.array([0, 127, 255], np.uint8)
RENAMED = np.array([0, 1, 2], np.uint8)


@pytest.fixture
def root(tmp_path):
    save_photos(tmp_path / "own", VIEWS)
    return tmp_path / "own"


def soft(pixels):
    return cv2.GaussianBlur(pixels, (0, 0), 0.6)


def in_alpha(view, level):
    alpha = (view.mask > 0) * np.uint8(255)
    return np.dstack([np.full((*alpha.shape, 3), level, np.uint8), alpha])


STYLES = {
    "greys": ("png", lambda view: GREYS[view.mask], 0),
    "soft greys": ("png", lambda view: soft(GREYS[view.mask]), 0.002),
    "grey JPEG": ("jpg", lambda view: GREYS[view.mask], 0.002),
    "colour JPEG": ("jpg", lambda view: COLOURS[view.mask], 0.01),
    "anti-aliased": ("png", lambda view: soft(COLOURS[view.mask]), 0.002),
    "from 1": ("png", lambda view: view.mask + 1, 0),
    "GIF": ("gif", lambda view: GREYS[view.mask], 0),
    "floats": ("tif", lambda view: view.mask.astype(np.float32), 0),
    "32 bits": ("tif", lambda view: view.mask.astype(np.int32), 0),
    "transparent": ("png", lambda v: np.dstack([COLOURS[v.mask], (v.mask > 0) * np.uint8(128)]), 0),
}


@pytest.mark.parametrize("style", STYLES)
def test_three_classes_without_a_list(root, style, monkeypatch):
    suffix, paint, slack = STYLES[style]
    save_masks(root, VIEWS, "masks/{name}." + suffix, paint)
    opened = Opened(root)
    # The class of the value 255 needs another index, and classes are in the order of values.
    assert len(opened.check(VIEWS, by_name=False, slack=slack).names) == 3
    monkeypatch.chdir(root.parent)
    write(root.parent / "config/config.yaml", json.dumps({"datasets": {"own": opened.entry}}))
    save_masks(root.parent, VIEWS, "answers/{name}." + suffix, paint)
    evaluate_on(root.parent / "answers", "own", root.parent / "scores", None)
    assert pd.read_parquet("scores/segmentation.parquet").value.min() in (1, 100)


@pytest.mark.parametrize("kind", [np.int64, np.uint64, np.float64])
def test_64_bits(root, kind):
    (root / "masks").mkdir()
    for view in VIEWS[:3]:
        tifffile.imwrite(root / f"masks/{view.name}.tif", view.mask.astype(kind))
    for view in VIEWS[3:]:
        np.save(root / f"masks/{view.name}.npy", view.mask.astype(kind))
    Opened(root).check(VIEWS, by_name=False)


@pytest.mark.parametrize(
    ("suffix", "paint"),
    [
        ("png", lambda view: in_alpha(view, 0)),
        ("png", lambda view: in_alpha(view, 255)),
        ("png", lambda view: soft(in_alpha(view, 0))),
        ("jpg", lambda view: (view.mask > 0) * np.uint8(255)),
        ("gif", lambda view: view.mask > 0),
        ("tif", lambda view: soft((view.mask > 0).astype(np.float32))),
    ],
)
@pytest.mark.parametrize("classes", [None, "name,index\nland,0\nthing,1"])
def test_one_class(root, suffix, paint, classes):
    save_masks(root, VIEWS, "masks/{name}." + suffix, paint)
    if classes:
        write(root / "classes.csv", classes)
    Opened(root).check(VIEWS, by_name=False, slack=0.003, expected=lambda view: view.mask > 0)


def test_black_and_white_answers_for_a_drawn_data_set(root, monkeypatch):
    content = coco(VIEWS)
    write_json(root / "labels.json", content | {"annotations": content["annotations"][::2]})
    monkeypatch.chdir(root.parent)
    write_json(root.parent / "config/config.yaml", {"datasets": {"own": Opened(root).entry}})
    save_masks(root.parent, VIEWS, "answers/{name}.png", lambda view: view.mask == 1)
    evaluate_on(root.parent / "answers", "own", root.parent / "scores", None)
    assert pd.read_parquet("scores/segmentation.parquet").value.min() in (1, 100)


def test_a_page_a_class(root):
    for view in VIEWS:
        pond, hut = (Image.fromarray(view.mask == k) for k in (1, 2))
        save(root / f"masks/{view.name}.tif", pond, save_all=True, append_images=[hut])
    write(root / "classes.txt", "pond\nhut")
    Opened(root).check(VIEWS)


@pytest.mark.parametrize(
    ("name", "text", "paint"),
    [
        ("classes.txt", "background\npond\nhut\n", RENAMED),
        ("classes.txt", "background\npond\nhut\n", RENAMED + 1),
        ("classes.txt", "background\npond\nhut\n", GREYS),
        ("labels.txt", "__ignore__\nbackground\npond\nhut\n", RENAMED),
        ("classes.txt", "My classes\n\n0;background\n1;pond\n;\n2;hut", RENAMED),
        ("classes.txt", "2 hut\n0 background\n1 pond", RENAMED),
        (
            "labelmap.txt",
            "# label:color\nbackground:0,0,0::\npond:20,90,230::\nhut:240,170,30::",
            RENAMED,
        ),
        ("labelmap.txt", "background:0,0,0::\nhut:240,170,30::\npond:20,90,230::", COLOURS),
        ("label_colors.txt", "0 0 0\tbackground\n240 170 30\thut\n20 90 230\tpond", COLOURS),
        ("classes.json", '{"0": "background", "1": "pond", "2": "hut"}', RENAMED),
        (
            "classes.json",
            '{"background": [0, 0, 0], "pond": [20, 90, 230], "hut": "#f0aa1e"}',
            COLOURS,
        ),
    ],
)
def test_class_lists_of_tools(root, name, text, paint):
    save_masks(root, VIEWS, paint=lambda view: paint[view.mask])
    write(root / name, text)
    Opened(root).check(VIEWS)


def test_thin_classes_are_not_soft_edges(root):
    def paint(view):
        picture = COLOURS[view.mask]
        picture[[1, 3, 5], 30:60] = np.array([[[255, 0, 0]], [[0, 255, 0]], [[255, 0, 255]]])
        return picture

    save_masks(root, VIEWS, paint=paint)
    assert len(Opened(root).names) == 6


def test_an_unlisted_area_or_a_blurred_index_is_refused(root):
    save_masks(root, VIEWS, paint=lambda view: soft(COLOURS[view.mask]))
    write(root / "classes.csv", "name,colour\nland,#000000\npond,#145ae6")
    assert "that no class has (#f0aa1e)" in Opened(root).problems[0]
    save_masks(root, VIEWS, "blurred/{name}.jpg")
    with pytest.raises(InputError, match="JPEG has blurred its classes together"):
        Opened(root, {"format": "folders", "masks": "blurred"})


def numbered(count):
    mask = np.zeros((48, 72), np.uint16)
    for number in range(count):  # Neighbours touch, so that only their numbers tell them apart.
        mask[number // 9 * 8 :, number % 9 * 8 :][:8, :8] = number + 1
    return mask


def test_instance_numbers_are_read_or_asked_about(root):
    save_masks(root, VIEWS, paint=lambda view: numbered(8 + int(view.name[-1])))
    opened = Opened(root)
    assert opened.names == ["background", "object"]
    assert len(opened.samples["view5"].boxes.label) == 13
    save_masks(root, VIEWS, paint=lambda view: numbered(1 + int(view.name[-1])))
    with pytest.raises(InputError, match="set `mask_values`"):
        Opened(root)
    assert len(Opened(root, mask_values="classes").names) == 7


def test_a_mask_that_changes_the_meaning_of_others_changes_their_fingerprint(root):
    write(root / "classes.csv", "name,index\nland,0\nthing,1")
    save_masks(root, VIEWS[:5], paint=lambda view: (view.mask > 0) * np.uint8(255))
    before = Opened(root)
    save_masks(root, VIEWS[5:], paint=lambda view: np.array([0, 1, 255], np.uint8)[view.mask])
    after = Opened(root)
    assert (before.samples["view0"].mask != after.samples["view0"].mask).any()
    assert len({entries_fingerprint(each.catalogue.entries[:1]) for each in (before, after)}) == 2


def turned(root, view, orientation, stored):
    """Saves a photo that shows upright through EXIF, with its mask in either frame."""
    store = {2: np.fliplr, 3: lambda a: np.rot90(a, 2), 6: np.rot90}[orientation]
    exif = Image.Exif()
    exif[274] = orientation
    save(root / f"images/{view.name}.jpg", store(view.photo), exif=exif)
    save(root / f"masks/{view.name}.png", store(view.mask) if stored else view.mask)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("orientations", [(6, 3, 2), (3, 3, 2)])
def test_half_turns_and_mirrors(root, stored, orientations):
    for view, orientation in zip(VIEWS, orientations * 2, strict=True):
        turned(root, view, orientation, stored)
    opened = Opened(root).check(VIEWS, by_name=False)
    assert ("label_frame" in opened.entry) == (6 in orientations)


def test_a_half_turn_without_evidence_is_named(root):
    save_masks(root, VIEWS)
    blank = views()[0]
    blank.photo[:] = 90
    turned(root, blank, 3, stored=True)
    assert "view0.png: its photo is turned" in Opened(root).problems[0]
    Opened(root, label_frame="stored").check(VIEWS, by_name=False)
