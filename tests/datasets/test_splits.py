import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from holistic.datasets.ingest import ingest
from holistic.datasets.splits import Splitter
from holistic.datasets.task_splits import TaskSet, object_roles, task_roles
from holistic.folds import members
from projects import Workspace, read, save, write_folders

OPTIONS = {"format": "folders", "masks": "masks", "classes": "classes.csv", "scenes": "scenes.csv"}


def splitter(root, kind="mask", **options):
    catalogue = read(root, **OPTIONS, **options)[0]
    checks = {check.id: check for check in ingest(catalogue, catalogue.entries, 320)[1]}
    return catalogue.entries, Splitter(checks, kind, 4, 0.8, 0)


def next_frame(root, name, new):
    """The same view, a pixel on and saved again."""
    photo = Image.open(root / f"images/{name}.png")
    photo.rotate(0, translate=(1, 0), fillcolor=photo.getpixel((0, 60))).save(
        root / f"images/{new}.jpg"
    )
    shutil.copy(root / f"masks/{name}_mask.png", root / f"masks/{new}.png")


def test_a_copy_of_a_test_image_does_not_train(tmp_path, caplog):
    write_folders(tmp_path / "own")
    next_frame(tmp_path / "own", "003", "again")
    entries, split = splitter(tmp_path / "own", splits="splits.csv")
    with caplog.at_level("INFO"):
        roles = split.roles(entries, "test")
    assert "again is left out of training: it is a copy, or nearly, of 003" in caplog.text
    assert len(members(roles, "train")) == 24


def test_folds_are_stratified_and_keep_groups_and_frames_together(tmp_path):
    write_folders(tmp_path / "own", 48)
    next_frame(tmp_path / "own", "005", "again")
    (tmp_path / "own/splits.csv").write_text("id,group\n000,a\n001,a\n002,a\n")
    entries, split = splitter(tmp_path / "own", splits="splits.csv")
    scored = []
    for fold in range(4):
        roles = split.roles(entries, f"fold{fold}")
        assert roles["000"] == roles["001"] == roles["002"]
        assert roles["005"] == roles["again"]
        assert {split.checks[name].scene for name in members(roles, "test")} >= {
            "farm",
            "desert",
            "harbour",
            "street",
        }
        scored += members(roles, "test")
    assert sorted(scored) == [entry.id for entry in entries]


def test_no_task_trains_on_the_targets_test_images(tmp_path):
    write_folders(tmp_path / "own", 48)
    entries, split = splitter(tmp_path / "own", "scene")
    sets = {
        task: TaskSet(name, entries, split)
        for task, name in (("a", "one"), ("b", "one"), ("c", "copy"))
    }
    roles = task_roles(sets, "a", "fold1")
    scored = {role.id for role in roles if role.role.part == "test"}
    assert len(scored) == pytest.approx(12, abs=2)
    assert len(roles) == 48 + 2 * (48 - len(scored))
    assert not scored & {role.id for role in roles if role.role.part == "train"}


def test_object_detectors_avoid_the_photos_that_a_validation_run_scores(tmp_path):
    write_folders(tmp_path / "own", 48)
    entries, split = splitter(tmp_path / "own", splits="splits.csv")
    sets = {task: TaskSet("own", entries, split) for task in ("event", "objects")}
    scored = set(members(split.roles(entries, "validation"), "test"))
    assert scored <= set(members(object_roles(sets, validating=False), "train"))
    assert not scored & set(members(object_roles(sets, validating=True), "train"))


def test_init_records_folds_that_new_photos_do_not_move(tmp_path):
    write_folders(tmp_path / "own", 24, split=False)
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text("seed: 0  # Mine.\n")
    workspace = Workspace(tmp_path)
    assert "camel (object)" in workspace.holistic("init", "own", "--name", "own")
    assert "# Mine." in (tmp_path / "config/config.yaml").read_text()
    assert "is taken" in workspace.holistic("init", "own", "--name", "own", fails=True)
    recorded = tmp_path / "config/own.folds.csv"
    write_folders(tmp_path / "own", 32, split=False)
    entries, split = splitter(tmp_path / "own", recorded_folds=str(recorded))
    assert split.outer_folds(entries)[:24].tolist() == pd.read_csv(recorded).fold.tolist()


def test_unlike_photos_through_one_lens_all_train(tmp_path):
    write_folders(tmp_path / "own")
    rows, columns = np.ogrid[-60:60, -80:80]
    for path in tmp_path.glob("own/images/*.png"):
        pale = 150 + np.asarray(Image.open(path)) // 3
        save(path, pale * (rows**2 + columns**2 < 55**2)[..., None])
    next_frame(tmp_path / "own", "003", "again")
    entries, split = splitter(tmp_path / "own", splits="splits.csv")
    trained = members(split.roles(entries, "test"), "train")
    assert trained == [f"{number:03d}" for number in range(36) if number % 3]
