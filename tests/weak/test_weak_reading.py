"""Clicks, scribbles, boxes and tags, from CSV files and from labelling tools."""

import numpy as np
import pytest

from holistic.config.project import Project
from holistic.datasets.layouts import recognise
from holistic.datasets.sparse import is_scribbled
from holistic.errors import InputError
from holistic.pipeline.budgets import scribbles
from holistic.pipeline.describe import read_photos
from holistic.pipeline.roles import assign_roles
from holistic.sample import VOID
from projects import named, read, save, scenes, write_json

PHOTO = np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)


def opened(root, **options):
    return read(root, **recognise(root) | options)


@pytest.fixture
def root(tmp_path):
    for name in "abcd":
        save(tmp_path / f"own/images/{name}.png", PHOTO)
    return tmp_path / "own"


@pytest.mark.parametrize(
    "text",
    [
        "id,class,x,y\na,cow,10,20\na,Background,50,5\nb,cow,59.5,39\n",
        "Clicks\n\nImage;Label;X;Y\n\na.png;COW;10;20\na.png;background;50;5\nb.png;cow;59,5;39\n",
    ],
)
def test_clicks_label_their_pixels_and_nothing_else(root, text):
    (root / "points.csv").write_text(text)
    (root / "tags.csv").write_text("id,class\nc,cow\n")
    catalogue, samples, problems = opened(root)
    assert not problems
    names = np.char.lower(named(catalogue, samples["a"]).astype(str))
    assert (names[20, 10], names[5, 50], (names != "void").sum()) == ("cow", "background", 2)
    assert (samples["c"].tags, samples["c"].is_partial) == ([1], True)
    assert (samples["c"].mask == VOID).all()
    assert [entry.id for entry in catalogue.unlabelled] == ["d"]
    assert [e.id for e in catalogue.entries if e.has("mask")] == ["a", "b"]
    assert "only at held-out clicks" in catalogue.caption


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tags": "id,class\na,cow\nb,dog"}, "only tags"),
        ({"points": "id,class,x,y\na,cow,3,3"}, "only 1 class"),
        ({"points": "id,class,x,y\na,cow,.3,.3\na,dog,.5,.5"}, "not in shares"),
        ({"points": "id,class,x,y\na,cow,3,3\na,dog,3,x"}, "line 3"),
        ({"points": "id,class,x,y\na,cow,3,3\na,dog,3,41"}, "a.png: one of its points"),
        (
            {"points": "id,class,x,y\na,cow,3,3\na,dog,3,4", "tags": "id,class\nb,cat"},
            "'cat' is not",
        ),
    ],
)
def test_labels_that_cannot_be_used_are_refused_with_the_cause(root, files, cause):
    for name, text in files.items():
        (root / f"{name}.csv").write_text(text)
    try:
        problems = opened(root)[2]
    except InputError as error:
        problems = [str(error)]
    assert cause in problems[0]


def test_boxes_alone_bring_a_background_and_are_scored_at_points(root):
    (root / "boxes.csv").write_text("id,class,left,top,right,bottom\na,cow,0,0,20,20\n")
    catalogue, samples, _ = opened(root)
    assert [(c.name, c.is_object) for c in catalogue.classes] == [
        ("background", False),
        ("cow", True),
    ]
    assert np.bincount(samples["a"].mask.ravel())[:2].tolist() == [8, 1]
    assert samples["a"].boxes.corners.tolist() == [[0, 0, 20, 20]]


def labelme(root, name, *shapes, **flags):
    shapes = [{"label": label, "shape_type": kind, "points": at} for label, kind, at in shapes]
    write_json(root / f"images/{name}.json", {"shapes": shapes, "flags": flags})


def test_a_tools_points_lines_boxes_and_flags_say_nothing_of_other_pixels(root):
    labelme(root, "a", ("cow", "polygon", [[0, 0], [30, 0], [30, 20], [0, 20]]), done=True)
    labelme(root, "b", ("cow", "point", [[9, 9]]), ("cow", "rectangle", [[30, 10], [50, 30]]))
    labelme(
        root, "c", ("cow", "line", [[5, 5], [20, 5]]), ("background", "line", [[5, 30], [50, 30]])
    )
    labelme(root, "d", cow=True, done=True)
    catalogue, samples, _ = opened(root, line_width=2)
    assert [s.is_partial for s in samples.values()] == [False, True, True, True]
    assert [set(named(catalogue, s).ravel()) for s in samples.values()] == [
        {"background", "cow"},
        {"void", "cow"},
        {"void", "cow", "background"},
        {"void"},
    ]
    assert samples["images/b"].boxes.corners.tolist() == [[30, 10, 50, 30]]
    assert (samples["images/c"].full_boxes, samples["images/d"].tags) == (None, [1])
    outlined = opened(root, unpainted="background")[1]
    assert (outlined["images/b"].is_partial, outlined["images/b"].mask[20, 40]) == (False, 1)


def test_lines_of_one_class_trace_thin_things(root):
    labelme(root, "a", ("crack", "line", [[5, 5], [50, 30]]))
    catalogue, samples, _ = opened(root)
    assert set(named(catalogue, samples["images/a"]).ravel()) == {"background", "crack"}


def test_scribbles_are_told_from_masks_with_much_void():
    *_, labels = next(scenes(1))
    strokes = scribbles(labels.mask, np.random.default_rng(0))
    assert 0.04 < (strokes != VOID).mean() <= 0.05
    assert (strokes == labels.mask)[strokes != VOID].all()
    assert is_scribbled(strokes)
    assert not is_scribbled(np.where(np.arange(160) < 30, labels.mask, VOID).astype(np.uint8))


def test_scored_photos_and_their_copies_never_serve_as_unlabelled_ones(tmp_path):
    root = tmp_path / "own"
    for name, _, image, labels in scenes(16):
        part = "test" if int(name) < 4 else "train"
        save(root / f"{part}/images/{name}.png", image)
        if name not in ("003", "015"):
            save(root / f"{part}/masks/{name}.png", labels.mask)
        if name == "000":
            save(root / "train/images/copy.jpg", image)
    (root / "train/images/broken.jpg").write_text("not a photo")
    project = Project({"unlabelled": 9, "datasets": {"own": recognise(root)}}, writes=False)
    catalogue, settings = project.catalogue("own"), project.settings("own", "classic")
    _, checks = read_photos(catalogue, project.read_entries("own", "classic"), 160)
    roles = assign_roles("own", catalogue, checks, "test", settings)
    assert [name[-3:] for name, role in roles.items() if role.part == "unlabelled"] == ["015"]
