"""Guessing masks from weak labels, and learning from the guesses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import holistic
from holistic.boxes import Boxes
from holistic.crf.examples import HIDDEN
from holistic.datasets import demo
from holistic.datasets.sparse import filled, flooded
from holistic.errors import InputError
from holistic.features.appearance import Appearance
from holistic.pipeline import fitting
from holistic.sample import VOID, Sample, to_png
from holistic.teaching.guesses import guessed, with_guessed_mask
from holistic.teaching.knowledge import Knowledge, complete_classes
from holistic.teaching.likeness import Kinship, familiar, neighbours_of
from holistic.teaching.self_training import Pupil, Teacher
from projects import SMALL, Workspace, save, scenes

BACKGROUND, COW, HORSE = range(3)


@pytest.mark.parametrize(("tagged_share", "expected"), [(1.0, True), (0.5, False)])
def test_tags_rule_classes_out_only_if_they_prove_complete(tagged_share, expected):
    shown = np.eye(3)[[BACKGROUND, COW, HORSE]]
    both = np.array([False, True, True])
    halves = [{"tags": np.arange(3) == 1 + k % 2} for k in range(20)]
    named = [{"tags": both}] * 20 if tagged_share == 1 else halves
    assert complete_classes(named, [shown] * 20)["tags"].tolist() == [False, expected, expected]


def test_guesses_keep_to_the_labels():
    logits = np.tile(np.float32([1, 0, 3]), (8, 8, 1))
    boxes = Boxes.from_rows([(0, 0, 0.5, 0.5, COW, False)])
    is_class = np.eye(3, dtype=bool)
    known = Knowledge(is_class[COW], is_class[HORSE], is_class[COW], boxes)
    labelled = np.zeros((64, 3), np.float32)
    labelled[0, BACKGROUND] = 1
    found = guessed(logits, known, labelled, np.arange(64)[:, None]).argmax(axis=1).reshape(8, 8)
    expected = np.zeros((8, 8), int)
    expected[:4, :4], expected[0, 0] = COW, BACKGROUND
    assert np.array_equal(found, expected)


def plain(grid):
    return Appearance(grid, 0, grid.mean(axis=(0, 1)))


def test_unlabelled_photos_of_something_else_are_left_out():
    rng = np.random.default_rng(0)
    ours, other = rng.normal(0, 30, (2, 40))
    photos = [plain(mean + rng.normal(0, 8, (1, 1, 40))) for mean in [ours] * 9 + [other]]
    assert familiar(photos[:6], photos[6:]).tolist() == [True, True, True, False]


def test_a_pool_of_something_else_is_left_out_beside_varied_photos():
    rng = np.random.default_rng(0)
    ours, other = rng.normal(0, 30, (2, 200))
    photos = [plain(mean + rng.normal(0, 35, (1, 1, 200))) for mean in [ours] * 40 + [other] * 20]
    assert familiar(photos[:20], photos[20:40]).all()
    assert not familiar(photos[:20], photos[40:]).any()


def test_a_pool_of_only_one_of_the_labelled_kinds_is_left_out():
    rng = np.random.default_rng(0)
    kinds = rng.normal(0, 30, (4, 40))
    photos = [plain(kinds[k % 4] + rng.normal(0, 8, (1, 1, 40))) for k in range(40)]
    assert familiar(photos[:16], photos[16:]).all()
    assert not familiar(photos[:16], photos[16::4]).any()


def test_neighbours_stay_on_their_side_of_an_edge_that_features_do_not_show():
    image = np.zeros((64, 64, 3), np.uint8)
    image[:, 32:] = 255
    columns = neighbours_of(Appearance(np.zeros((8, 8, 4), np.int8), 2, np.zeros(1)), image) % 8
    assert np.array_equal(columns >= 4, np.tile(np.arange(64)[:, None] % 8 >= 4, 10))


def test_kin_outvote_a_wrong_guess():
    rng = np.random.default_rng(0)
    looks, truth = rng.normal(0, 30, (3, 40)), np.arange(32).reshape(4, 8) % 8 // 4
    shown = [truth * (COW if k % 2 else HORSE) for k in range(12)]
    photos = [plain(looks[own] + rng.normal(0, 5, (4, 8, 40))) for own in shown]
    guesses = [np.eye(3, dtype=np.float32)[own.ravel()] for own in [*shown[:-1], truth * HORSE]]
    kinship = Kinship.of(photos)
    votes = kinship.votes(guesses, np.arange(12) < 2)[-1]
    assert np.array_equal(votes[kinship.regions[-1]].argmax(axis=1), shown[-1].ravel())


def test_without_a_background_tags_neither_spread_a_rare_class_nor_fill_the_photo():
    """Columns of grass, road and sky, with a cow in some. The tags leave out the sky of one."""
    rng, (grass, road, sky, cow) = np.random.default_rng(0), range(4)
    looks, pupils, truths = rng.normal(0, 25, (4, 16)), [], []
    for number in range(24):
        truth = np.tile(np.uint8([grass, road, sky]).repeat(4), (12, 1))
        truth[:2, :2] = cow if number % 2 else grass
        mask = truth.repeat(8, axis=0).repeat(8, axis=1)
        tags = [int(k) for k in np.unique(truth) if (number, k) != (23, sky)]
        weak = {"is_partial": True, "tags": tags} if number > 3 else {}
        stored = to_png(np.full_like(mask, VOID) if weak else mask)
        sample = Sample(str(number), 96, 96, 96, 96, to_png(np.dstack([60 * mask] * 3)), stored)
        grid = looks[truth] + rng.normal(0, 12, (12, 12, 16))
        pupils.append(Pupil(replace(sample, **weak), plain(grid.round().astype(np.int8))))
        truths.append(truth)
    (teacher := Teacher(pupils, 4, 0)).learn()
    for index in teacher.partial[:-1]:
        assert (teacher.guess(index).argmax(axis=2) == truths[index])[3:].all()
    last = with_guessed_mask(pupils[-1].sample, teacher.guess(23), teacher.known[23]).mask
    assert np.unique(last[:, 72:]).tolist() == [VOID]
    assert np.unique(last[:, 40:56]).tolist() == [road]


def test_strokes_spread_to_the_edges_of_thin_things():
    truth = np.zeros((120, 160), np.uint8)
    truth[:, 40:48] = COW
    strokes = np.full_like(truth, VOID)
    strokes[20:100, 43:45], strokes[60:62, :20], strokes[60:62, 120:] = COW, BACKGROUND, BACKGROUND
    image = np.dstack([200 * truth[::2, ::2]] * 3)
    assert (
        (flooded(strokes, image) == truth).mean() > 0.98 > 0.8 > (filled(strokes) == truth).mean()
    )


def write_mix(root, masked):
    """Test photos have masks, and so many training photos. The rest have a mix of other labels."""
    rng, sheets = np.random.default_rng(0), {"points": [], "boxes": [], "tags": [], "splits": []}
    for name, _, image, labels in scenes(44):
        number, present = int(name), np.unique(labels.mask)
        save(root / f"images/{name}.png", image)
        sheets["splits"].append({"id": name, "split": "test" if number < 8 else "train"})
        if number < 8 + masked:
            save(root / f"masks/{name}.png", labels.mask)
        elif number < 32:
            for label in present:
                for y, x in rng.choice(np.argwhere(labels.mask == label), 3):
                    sheets["points"].append(
                        {"id": name, "class": demo.NAMES[label], "x": x, "y": y}
                    )
        elif number < 38:
            for corners, label in zip(labels.boxes.corners, labels.boxes.label, strict=True):
                sides = dict(zip(("left", "top", "right", "bottom"), corners, strict=True))
                sheets["boxes"].append({"id": name, "class": demo.NAMES[label], **sides})
        elif number < 42:
            sheets["tags"] += [{"id": name, "class": demo.NAMES[label]} for label in present]
    for name, rows in sheets.items():
        pd.DataFrame(rows).to_csv(root / f"{name}.csv", index=False)
    (root / "classes.csv").write_text(
        "index,name\n" + "".join(f"{c.index},{c.name}\n" for c in demo.CLASSES)
    )


def accuracy(model):
    right = [model.predict(image).labels == labels.mask for *_, image, labels in scenes(8)]
    return np.mean(right)


def test_a_mix_of_weak_labels_trains_and_no_guess_is_truth(tmp_path, monkeypatch):
    write_mix(tmp_path, masked=0)
    fitted, fit = [], fitting.fit_evidence
    monkeypatch.setattr(
        "holistic.training.fit_evidence", lambda *given: fitted.append(fit(*given)) or fitted[0]
    )
    settings = SMALL | {"detail": {"side": 160, "steps": 60}, "unlabelled": 2}
    assert accuracy(holistic.train(tmp_path, features="classic", **settings)) > 0.7
    truths = fitted[0].training_set.truth
    assert max(truth.class_areas.sum() for truth in truths) < 0.01
    assert any((truth.presence == HIDDEN).any() for truth in truths)
    assert 0 < max(truth.pixels.weight.sum() for truth in truths if truth.pixels) < 200


def test_a_class_that_is_only_tagged_is_refused(tmp_path):
    write_mix(tmp_path, masked=8)
    with (tmp_path / "classes.csv").open("a") as file:
        file.write("9,kite\n")
    with (tmp_path / "tags.csv").open("a") as file:
        file.write("040,kite\n")
    with pytest.raises(InputError, match="shows where to find kite"):
        holistic.train(tmp_path, features="classic", **SMALL)


def test_clicks_alone_go_from_init_to_scores_that_say_so(tmp_path):
    write_mix(root := tmp_path / "photos", masked=0)
    for path in [
        *root.glob("masks/*"),
        *(root / f"{n}.csv" for n in ("splits", "boxes", "classes")),
    ]:
        path.unlink()
    workspace = Workspace(tmp_path)
    workspace.configure(features="classic", folds=2, **SMALL)
    assert "clicks 24, tags 4, no label 16" in workspace.holistic("init", "photos", "--name", "own")
    assert "scored only at held-out clicks" in workspace.run()
    assert workspace.table("counts").pixels.sum() < 24 * 4 * 3 * 5
    labels = (
        holistic.load(tmp_path / "results/own/classic/model")
        .predict(root / "images/000.png")
        .labels
    )
    assert labels.max() < VOID
