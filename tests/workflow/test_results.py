import json
import re
import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

import holistic
from holistic.errors import InputError
from holistic.evaluation.joint_rows import LADDER
from holistic.evaluation.tables import COLUMNS
from holistic.store.parquet import read_metadata
from projects import SMALL, figure, save

MODEL = "results/own/classic/model"


def test_the_joint_model_helps(built):
    table = built.table("segmentation")
    assert list(table.columns) == list(COLUMNS)
    assert set(table.method) == {"pixel", "full"}
    assert set(table.source) == {"measured"}
    assert figure(table, "full", "average") > figure(table, "pixel", "average") > 30
    gains = built.table("gains").query(
        "method == 'full' and baseline == 'pixel' and metric == 'global'"
    )
    assert gains.value.item() == pytest.approx(
        figure(table, "full", "global") - figure(table, "pixel", "global")
    )
    assert gains.low.item() < gains.value.item() < gains.high.item()
    assert figure(built.table("detection"), "detector", "ap") > 20
    cascade = built.table("cascade", "pair/classic").query("task == 'depth'")
    assert figure(cascade, "sparse_ccm_feedback", "rmse") < figure(cascade, "chance", "rmse")


def test_ablations_add_the_papers_rows_and_figures(built, copy):
    copy.run("own", "own_ladder", "--config", "ablations=true")
    table = copy.table("segmentation")
    printed = table.query("variant == 'as_written'")
    assert {"x", "xyz", "xyzs", "xyzb", "full"} <= set(printed.method)
    gains = copy.table("gains").query("method == 'full'")
    assert "x, as_written" in set(gains[gains.variant == "as_written"].baseline)
    assert "rescorer" in set(gains[gains.variant.isna()].baseline)
    ladder = copy.table("ladder").query("metric == 'average'")
    assert list(ladder.variant.fillna("")) == [rung or "" for rung in LADDER]
    steps = copy.table("ladder_gains").query("metric == 'average'").value
    assert list(steps) == pytest.approx(list(np.diff(ladder.value)))
    assert ladder.value.iloc[-1] == figure(table, "full", "average")
    assert {"pixel_pooled", "unary", "x", "xyz", "xyzs", "xyzb", "best_possible"} < set(
        table.method
    )
    assert figure(table, "full", "average") == figure(
        built.table("segmentation"), "full", "average"
    )
    drawn = {path.stem for path in copy.folder.glob("results/own/classic/figures/*")}
    assert {"thresholds", "presence_tree", "scene_table", "shapes", "worst"} < drawn


def test_ablations_add_the_cascade_as_written_and_its_controls(built, copy):
    assert copy.pending("pair_ladder") == {"cascade_study": 4, "study_tables": 1, "pair_ladder": 1}
    assert copy.pending("pair", "--config", "ablations=true")["second_layer"] == 8
    copy.run("pair", "--config", "ablations=true")
    table, plain = (
        w.table("cascade", "pair/classic").query("task == 'depth'") for w in (copy, built)
    )
    assert figure(table, "sparse_ccm_feedback", "rmse") == figure(
        plain, "sparse_ccm_feedback", "rmse"
    )
    assert table.query("variant == 'as_written'").method.nunique() == 6
    gains = copy.table("gains", "pair/classic").query("method == 'sparse_ccm_feedback'")
    assert set(gains[gains.variant.isna()].baseline) == {
        "base",
        "all_features_kernel",
        "sparse_ccm_feedback, shuffled_helpers",
    }
    copy.run("pair")
    assert not list(copy.folder.glob("results/pair/**/as_written_*"))


def test_tables_say_what_they_do_not_count(copy):
    (copy.folder / "photos/masks/003_mask.png").unlink()
    scenes = pd.read_csv(copy.folder / "photos/scenes.csv", dtype=str)
    scenes[scenes.id != "012"].to_csv(copy.folder / "photos/scenes.csv", index=False)
    rows = (
        "id,class,left,top,right,bottom,difficult\n001,camel,5,5,70,70,no\n000,sheep,1,1,9,9,yes\n"
    )
    (copy.folder / "photos/boxes.csv").write_text(rows)
    config = yaml.safe_load((copy.folder / "config/config.yaml").read_text())
    config["datasets"]["own"]["boxes"] = "boxes.csv"
    copy.configure(**config)
    printed = copy.run("own")
    tables = copy.folder / "results/own/classic/tables"
    for table, remark in (
        ("segmentation", "not scored, for want of a mask label: 1."),
        ("segmentation", "1 of 11 photos have only void pixels"),
        ("scene", "1 of 11 photos have no scene label"),
        ("detection", "objects are marked difficult"),
    ):
        assert remark in (tables / f"{table}.md").read_text()
        assert remark in printed
    assert copy.table("counts").difficult.sum() == 1


def test_train_gives_the_workflows_model(built, tmp_path):
    holistic.train(built.folder / "photos", features="classic", **SMALL).save(tmp_path / "model")
    for name in ("model.parquet", "model.json"):
        assert (tmp_path / "model" / name).read_bytes() == (
            built.folder / MODEL / name
        ).read_bytes()


def test_predict_takes_one_photo_or_many(built):
    model = holistic.load(built.folder / MODEL)
    path = built.folder / "photos/images/003.png"
    photos = [path, str(path), path.read_bytes(), Image.open(path), np.asarray(Image.open(path))]
    answers = model.predict(photos)
    assert len(answers) == 5
    for photo, answer in zip(photos, answers, strict=True):
        assert (model.predict(photo).labels == answer.labels).all()
        assert (answer.boxes, answer.depth) == (answers[0].boxes, None)
    assert model.predict([]) == []


def test_tables_record_how_they_were_made(built):
    about = read_metadata(built.folder / "results/own/classic/tables/scene.parquet")
    assert about["version"].startswith("0.")
    assert about["settings"]["config"]["segments"]["count"] == 16
    assert {"seed", "data"} <= set(about["settings"])


def test_every_parquet_file_opens_in_pandas_and_duckdb(built):
    paths = list(built.folder.glob("results/**/*.parquet"))
    assert len(paths) > 40
    for path in paths:
        assert len(pd.read_parquet(path)) == len(duckdb.read_parquet(str(path)).arrow().read_all())
        about, frame = read_metadata(path), pd.read_parquet(path)
        described = {*about.get("columns", {}), *re.findall(r"`(\w+)`", about["about"])}
        assert set(frame) <= described | {"id", "classes", "label_names"}, path


def test_predict_and_evaluate_reproduce_the_full_row(built, tmp_path):
    built.holistic("predict", MODEL, "photos/images", "--out", tmp_path / "labels", "--coco")
    assert pd.read_csv(tmp_path / "labels/classes.csv")["index"].tolist() == list(range(1, 20, 2))
    assert len(COCO(tmp_path / "labels/coco.json").imgs) == 36
    expected = figure(built.table("segmentation"), "full", "average")
    for source, method in ((tmp_path / "labels", "labels"), (MODEL, "full")):
        built.holistic("evaluate", source, "own", "--out", tmp_path / method)
        table = pd.read_parquet(tmp_path / method / "segmentation.parquet")
        assert figure(table, method, "average") == pytest.approx(expected)
    for name, metric in (("detection", "ap"), ("scene", "accuracy")):
        table = pd.read_parquet(tmp_path / f"full/{name}.parquet")
        assert figure(table, "full", metric) == pytest.approx(
            figure(built.table(name), "full", metric)
        )


def test_predict_mirrors_folders_and_goes_on_past_a_bad_file(built, tmp_path):
    photo = Image.open(built.folder / "photos/images/000.png")
    save(tmp_path / "in/été/a.b.JPG", photo.resize((1600, 1200)))
    save(tmp_path / "in/same.png", photo.convert("L"))
    save(tmp_path / "in/same.bmp", photo.resize((3, 2)))
    save(tmp_path / "in/flat.png", np.zeros((40, 900, 3), np.uint8))
    (tmp_path / "in/broken.jpg").write_text("no photo")
    moved = shutil.copytree(built.folder / MODEL, tmp_path / "moved")
    output = built.holistic(
        "predict", moved, tmp_path / "in", "--out", tmp_path / "out", fails=True
    )
    assert "broken.jpg: cannot be decoded" in output
    labels = Image.open(tmp_path / "out/été/a.b.labels.png")
    assert (labels.mode, labels.size) == ("P", (1600, 1200))
    assert len(list(tmp_path.glob("out/same*.labels.png"))) == 2
    assert pd.read_parquet(tmp_path / "out/presence.parquet").image.nunique() == 4


def test_a_cascade_predicts_at_the_photos_size(built, tmp_path):
    built.holistic(
        "predict", "results/pair/classic/model", "photos/images/003.png", "--out", tmp_path
    )
    found = holistic.load(built.folder / "results/pair/classic/model").predict(
        built.folder / "photos/images/003.png"
    )
    assert np.asarray(Image.open(tmp_path / "003.depth.tif")) == pytest.approx(
        found.depth, rel=1e-4
    )
    assert found.depth.shape == (120, 160)
    assert found.depth[:10].mean() > 2 * found.depth[-10:].mean()
    assert pd.read_parquet(tmp_path / "labels.parquet").scene.item() == found.scene


def test_damaged_and_newer_models_are_refused(built, tmp_path):
    model = shutil.copytree(built.folder / MODEL, tmp_path / "model")
    (model / "model.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="damaged"):
        holistic.load(model)
    (model / "model.json").write_text(json.dumps({"format": 99, "kind": "joint"}))
    with pytest.raises(InputError, match="later version"):
        holistic.load(model)


def test_saving_replaces_only_a_model(built, tmp_path):
    model = holistic.load(built.folder / MODEL)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/model.json").write_text('{"modelTopology": {}}')
    with pytest.raises(InputError, match="is not a model"):
        model.save(tmp_path / "other")
    assert "modelTopology" in (tmp_path / "other/model.json").read_text()
    model.save(tmp_path / "ours")
    (tmp_path / "ours/backbone").mkdir()
    (tmp_path / "ours/backbone/notes.txt").write_text("mine")
    model.save(tmp_path / "ours")
    assert (tmp_path / "ours/backbone/notes.txt").read_text() == "mine"


def test_inspect(built, tmp_path):
    text = built.holistic("inspect", "results/own/classic/steps/test/segments/test.parquet")
    assert "super-segments" in text
    assert "array (120, 160)" in text
    assert "camel" in built.holistic("inspect", MODEL)
    text = built.holistic(
        "inspect", "results/own/classic", "--image", "003", "--out", tmp_path / "a.png"
    )
    assert "class presence: " in text
    assert Image.open(tmp_path / "a.png").width > 600


def test_the_report_holds_tables_and_figures(copy):
    copy.run("--report", "report.html")
    page = (copy.folder / "report.html").read_text()
    assert "segmentation.html" in page
    assert "task_graph.png" in page
    assert "What to try next" in page.partition("workflow_desc")[2][:20_000]
