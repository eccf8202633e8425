"""`predict` adds to its folder, replaces only its own files, and is never its own truth."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from holistic.cli.main import app
from holistic.datasets.walking import IMAGE_SUFFIXES, walk
from holistic.pipeline.model import Model
from holistic.store.ledger import LEDGER
from projects import save

STORED = Path(__file__).parents[1] / "format_1"
JOINT, CASCADE = STORED / "joint_classic", STORED / "cascade_classic"
HARBOUR, STREET = STORED / "photos/harbour.png", STORED / "photos/street.png"
ANY_FILE = IMAGE_SUFFIXES | {".csv", ".json", ".parquet", ".txt", ".xml"}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(*arguments, model=JOINT, out="out", fails=False):
    words = map(str, ["predict", model, *arguments, "--out", out])
    result = CliRunner().invoke(app, list(words), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def put(source, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def names(table="presence"):
    """Each photo must be there once."""
    rows = pd.read_parquet(f"out/{table}.parquet")
    assert not rows.duplicated(list(rows.columns[:2])).any()
    return sorted(set(rows.image))


def coco_objects():
    content = json.loads(Path("out/coco.json").read_text())
    named = {category["id"]: category["name"] for category in content["categories"]}
    assert len({each["id"] for each in content["annotations"]}) == len(content["annotations"])
    return {
        image["file_name"]: [
            (named[each["category_id"]], each["segmentation"])
            for each in content["annotations"]
            if each["image_id"] == image["id"]
        ]
        for image in content["images"]
    }


def paint_a_pixel(path):
    picture = Image.open(path)
    picture.putpixel((0, 0), 3)
    picture.save(path)


@pytest.mark.parametrize(
    "name", ["classes.csv", "boxes.parquet", "coco.json", "street.labels.png", "street.json"]
)
def test_a_users_file_stops_it_before_any_work(name):
    Path("out").mkdir()
    Path("out", name).write_text("index,name\n0,mine\n")
    before = contents()
    message = predict(HARBOUR, STREET, "--coco", "--export", "labelme", fails=True)
    assert f"{name} is not a file that `predict` wrote" in message
    assert contents() == before


def test_a_corrected_file_is_not_replaced_but_other_photos_are_added():
    predict(HARBOUR)
    paint_a_pixel("out/harbour.labels.png")
    before = contents()
    assert "harbour.labels.png was changed after" in predict(STREET, HARBOUR, fails=True)
    assert contents() == before
    predict(STREET)
    assert names() == ["harbour.png", "street.png"]


def test_calls_add_up_and_a_photo_labelled_again_has_only_its_new_rows():
    predict(HARBOUR, STREET, "--coco", out="together")
    predict(put(STREET, "harbour.png"), "--coco")
    predict(STREET, "--coco")
    predict(put(HARBOUR, "harbour.png"), "--coco")
    for table in ("boxes", "presence", "scenes"):
        ours, expected = (
            pd.read_parquet(f"{out}/{table}.parquet").sort_values("image", kind="stable")
            for out in ("out", "together")
        )
        assert ours.to_numpy().tolist() == expected.to_numpy().tolist()
    objects = coco_objects()
    shutil.copy("together/coco.json", "out")
    assert objects == coco_objects()


def test_a_mistyped_input_changes_nothing():
    predict(HARBOUR, "--coco")
    before = contents()
    assert "stret.png: No such file" in predict("stret.png", "--coco", fails=True)
    assert contents() == before


def test_an_error_keeps_the_earlier_rows_and_those_done(monkeypatch):
    predict(HARBOUR)
    monkeypatch.setenv("HOLISTIC_THREADS", "1")
    model = Model.load(JOINT)
    answers = [model.predict(STREET)]
    monkeypatch.setattr(type(model.pipeline), "__call__", lambda *_: answers.pop())
    with pytest.raises(IndexError):
        predict(STREET, put(STREET, "third.png"))
    assert names() == ["harbour.png", "street.png"]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_loses_nothing_and_blocks_nothing():
    predict(HARBOUR, "--coco")
    for number in range(40):
        put(STREET, f"many/{number}.png")
    command = [sys.executable, "-m", "holistic", "predict", JOINT, "many", "--out", "out", "--coco"]
    run = subprocess.Popen(command)
    while not Path("out/1.labels.png").exists():
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.01)
    run.send_signal(signal.SIGKILL)
    run.wait()
    with Path("out", LEDGER).open("a") as ledger:
        ledger.write('\n{"file": "torn')
    assert names() == list(coco_objects()) == ["harbour.png"]
    assert walk(Path("out"), ANY_FILE) == []
    predict("many/1.png", "--coco")
    predict("many/1.png", "--coco")
    assert names() == sorted(coco_objects()) == ["1.png", "harbour.png"]


def test_a_folder_from_0_2_0_is_kept_whole_and_is_not_truth():
    shutil.copytree(STORED / "predictions", "out")
    assert walk(Path("out"), ANY_FILE) == []
    objects, rows = coco_objects(), pd.read_parquet("out/presence.parquet")
    predict(put(STREET, "new.png"), "--coco")
    assert pd.read_parquet("out/presence.parquet")[: len(rows)].equals(rows)
    assert coco_objects().items() > objects.items()
    predict(HARBOUR, "--coco")
    assert names() == sorted(coco_objects()) == ["harbour.png", "new.png", "street.png"]
    assert walk(Path("out"), ANY_FILE) == []
    paint_a_pixel("out/street.labels.png")
    assert walk(Path("out"), ANY_FILE) == [Path("out/street.labels.png")]
    assert "street.labels.png" in predict(STREET, fails=True)


def test_other_classes_need_another_folder_and_a_cascade_does_not():
    predict(HARBOUR)
    other = Model.load(JOINT)
    other.classes.append(other.classes.pop(0))
    other.save("other")
    before = contents()
    assert "other classes" in predict(STREET, model="other", fails=True)
    assert contents() == before
    predict(HARBOUR, model=CASCADE)
    predict(STREET, model=CASCADE)
    assert (names(), names("labels")) == (["harbour.png"], ["harbour.png", "street.png"])
    for path in Path("out").glob("[!.]*"):
        path.unlink()
    predict(put(STREET, "elsewhere/harbour.png"), model="other")
    assert names() == ["harbour.png"]


def test_predictions_are_listed_only_when_asked_for_or_handed_back():
    photos = [Path(put(photo, f"photos/{photo.name}")) for photo in (HARBOUR, STREET)]
    for _ in range(2):
        assert "2 of 2" in predict("photos", "--export", "yolo", "--coco", out="photos/predicted")
    assert walk(Path("photos"), ANY_FILE) == photos
    assert walk(Path("photos/predicted/labels"), ANY_FILE) == []
    assert len(walk(Path("photos/predicted"), {".png"}, predictions=True)) == 4
    paint_a_pixel("photos/predicted/street.labels.png")
    put("photos/predicted/harbour.labels.png", "photos")
    Path("photos").rename("moved")
    assert [path.as_posix() for path in walk(Path("moved")) if "labels" in path.name] == [
        "moved/harbour.labels.png",
        "moved/predicted/street.labels.png",
    ]


def test_a_second_model_is_not_taken_for_photos():
    assert "cascade_classic: is a second model" in predict(CASCADE, HARBOUR, fails=True)
    assert not Path("out").exists()


def test_photos_with_one_file_name_get_two_names():
    for folder in ("train", "valid", "later"):
        put(HARBOUR, f"{folder}/images/1.png")
    predict("train/images", "valid/images")
    assert names() == ["train/images/1.png", "valid/images/1.png"]
    predict("later/images")
    predict(put(STREET, "last/1.png"))
    expected = ["1.png", "last/1.png", "train/images/1.png", "valid/images/1.png"]
    assert names() == expected
    Path("last").rename("done")
    predict("done", "valid/images/1.png")
    assert names() == expected
    assert len(list(Path("out").rglob("*.labels.png"))) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_latin_1_names():
    for name in (b"caf\xe9.png", b"caf\xe8.png"):
        put(HARBOUR, Path("in", os.fsdecode(name)))
    out = os.fsdecode(b"\xe9t\xe9")
    tools = [f"--export={tool}" for tool in ("coco", "labelme", "cvat", "label-studio", "yolo")]
    for _ in range(2):
        predict("in", *tools, out=out)
    Path(out).rename("out")
    assert names() == sorted(coco_objects()) == ["caf\\xe8.png", "caf\\xe9.png"]
    assert Path("out", os.fsdecode(b"caf\xe9.labels.png")).exists()


def test_every_picture_is_labelled_or_named():
    save(Path("in/a.gif"), Image.open(HARBOUR))
    save(Path("in/b.tif"), np.asarray(Image.open(HARBOUR).convert("F")))
    put(HARBOUR, "in/c.heic")
    message = predict("in", fails=True)
    assert "c.heic: is a HEIF photo" in message
    assert "Labelled 2 of 3" in message
