import contextlib
import inspect
import os
import re
import shutil
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

import holistic
from holistic.config.project import Project
from holistic.jobs.recipes import Recipes
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.settings import Settings
from holistic.store.fingerprint import PACKAGE, WORKFLOW, code_fingerprint
from projects import SMALL, install, save

MODEL = "results/own/classic/model"
REPORTS = {"joint_report", "joint_table", "joint_model"}


def same_tables(first, second):
    for name, of in (
        ("segmentation", "own"),
        ("detection", "own"),
        ("gains", "own"),
        ("cascade", "pair"),
    ):
        tables = (workspace.table(name, f"{of}/classic") for workspace in (first, second))
        pd.testing.assert_frame_equal(*tables, atol=1e-6)


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_second_run_and_a_reordered_config_do_nothing(copy):
    path = copy.folder / "config/config.yaml"
    path.write_text(
        "# A comment.\n" + yaml.safe_dump(yaml.safe_load(path.read_text()), sort_keys=True)
    )
    assert copy.pending() == {}


def test_tau_reruns_only_the_models_with_a_scene(copy):
    assert copy.pending("--config", "crf={tau: 3}").keys() == {"fit_joint", "score", *REPORTS}
    before, after = (Recipes(Project({"crf": {"tau": tau}})) for tau in (None, 3))
    rows = ("x", "xyz", "xyzs", "xyzb", "full", "full.tau=20")
    changed = [
        r for r in rows if before.score("demo", "classic", r) != after.score("demo", "classic", r)
    ]
    assert changed == ["xyzs", "full"]


def test_lambda_recomputes_no_feature(copy):
    pending = copy.pending("--config", "cascade={lambda: 0.1}")
    assert set(pending) == {"second_layer", "cascade_report", "task_figures", "cascade_model"}


def test_code_edits_rerun_what_depends_on_them(copy, tmp_path):
    installed = install(tmp_path)
    copy.environment["PYTHONPATH"] = str(installed.parent)
    kernel = installed / "cascade/solvers.py"
    kernel.write_text("# A comment.\n" + kernel.read_text())
    assert copy.pending() == {}
    kernel.write_text(kernel.read_text() + "_EDITED = True\n")
    pending = copy.pending()
    assert "second_layer" in pending
    assert not {"task_features", "describe", "fit_evidence", "fit_joint"} & set(pending)
    stage = installed / "unaries/textonboost.py"
    stage.write_text(stage.read_text() + "_EDITED = True\n")
    pending = copy.pending()
    assert "fit_evidence" in pending
    assert not {"task_features", "describe"} & set(pending)


@pytest.mark.parametrize("features", FEATURE_SETS.values())
def test_a_feature_set_names_all_the_code_that_it_imports(features):
    imported = re.findall(r"from holistic\.([\w.]+) import", inspect.getsource(features))
    named = [PACKAGE / module for module in features.code.values()]
    for module in imported:
        path = PACKAGE / f"{module.replace('.', '/')}.py"
        assert code_fingerprint(*named, path) == code_fingerprint(*named), module


@pytest.mark.parametrize("change", ["edit", "add", "remove"])
def test_raw_changes_redo_only_their_shard(copy, change):
    photos = copy.folder / "photos"
    copy.configure(shard_size=20)
    copy.run("--until", "describe", "--", "own")
    if change == "edit":
        save(photos / "masks/001_mask.png", np.ones((120, 160), np.uint8))
    elif change == "add":
        shutil.copy(photos / "images/001.png", photos / "images/new.png")
        shutil.copy(photos / "masks/001_mask.png", photos / "masks/new.png")
    else:
        (photos / "masks/001_mask.png").unlink()
    assert copy.pending("own")["describe"] == 1


def leaves(settings, path=()):
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value


OTHER_VALUES = {
    "tau": 2,
    "loyalty": 2,
    "scale": 0.5,
    "side": 128,
    "steps": 7,
    "lambda": 0.5,
    "counts": "ones",
    "decode": "map",
    "taus": [2],
    "box_classes": [1],
    "objects": ["car"],
    "learning_curve": [9],
    "label_budgets": ["clicks"],
    "sweep": {"crf.l2": [2]},
}


def test_every_setting_changes_a_recipe():
    """A setting that is in no recipe would leave results stale, or do nothing."""
    assert not re.search(
        r"snakemake\.config", "".join(p.read_text() for p in WORKFLOW.rglob("*.py"))
    )

    def recipes(config):
        made = Recipes(Project(config))
        return [
            made.joint_report("demo", "classic"),
            made.second_layer("demo_cascade", "classic", "sparse_ccm_feedback"),
            made.learning_curve("demo"),
            made.joint_labels("demo", "classic"),
        ]

    before = recipes({})
    for path, value in leaves(Project().settings("demo", "classic").model_dump()):
        if path[-1] in OTHER_VALUES:
            change = OTHER_VALUES[path[-1]]
        elif isinstance(value, bool):
            change = not value
        else:
            change = (
                value * 0.9 if isinstance(value, float) else value - 1 if value > 2 else value + 1
            )
        for key in reversed(path):
            change = {key: change}
        assert recipes(change) != before, path
    assert set(OTHER_VALUES) <= {path[-1] for path, _ in leaves(Settings().model_dump())}


def test_results_know_their_settings_without_snakemakes_records(copy):
    shutil.rmtree(copy.folder / ".snakemake")
    assert copy.pending() == {}
    assert {"fit_evidence", "first_layer"} <= set(copy.pending("--config", "seed=1"))
    assert "fit_evidence" not in copy.pending("--config", "crf={l2: 2}")
    # As after a run that was killed: a step is gone, and what followed it is still there.
    (copy.folder / "results/own/classic/steps/test/crf/full.parquet").unlink()
    assert {"fit_joint", "score", "joint_table"} <= set(copy.pending("--config", "crf={l2: 2}"))
    (copy.folder / "photos/images/001.png").unlink()
    assert {"describe", "fit_evidence", "joint_model"} <= set(copy.pending())


def test_outdated_results_are_rebuilt_even_if_they_are_dated_ahead(built, copy):
    shutil.rmtree(copy.folder / ".snakemake")
    for path in copy.folder.glob("results/**/*"):
        os.utime(path, (time.time() + 3600,) * 2)
    copy.run(MODEL, "--config", "crf={l2: 2}")
    assert holistic.load(copy.folder / MODEL).pipeline.joint.crf.weights.tolist() != (
        holistic.load(built.folder / MODEL).pipeline.joint.crf.weights.tolist()
    )


def test_a_model_that_was_removed_or_replaced_is_saved_again(built, copy):
    shutil.rmtree(copy.folder / MODEL)
    shutil.copytree(copy.folder / "results/pair/classic/model", copy.folder / MODEL)
    shutil.rmtree(copy.folder / "results/pair/classic/model")
    assert copy.pending() == {"joint_model": 1, "cascade_model": 1}
    copy.run(MODEL)
    assert files_of(copy.folder / MODEL) == files_of(built.folder / MODEL)


def test_a_retraining_that_cannot_write_leaves_the_last_model(built, copy):
    resource = pytest.importorskip("resource")
    copy.configure(crf={"l2": 2})
    copy.before_start = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
    assert "model.log" in copy.run(MODEL, fails=True)
    assert files_of(copy.folder / MODEL) == files_of(built.folder / MODEL)
    copy.before_start = None
    copy.run(MODEL)
    assert holistic.load(copy.folder / MODEL).settings["crf"]["l2"] == 2


def test_test_images_inform_nothing_and_a_killed_rebuild_equals_a_clean_one(built, copy):
    rng = np.random.default_rng(0)
    for name in (f"{number:03d}" for number in range(0, 36, 3)):
        save(
            copy.folder / f"photos/images/{name}.png",
            rng.integers(256, size=(90, 70, 3), dtype=np.uint8),
        )
        save(
            copy.folder / f"photos/masks/{name}_mask.png",
            2 * rng.integers(9, size=(90, 70), dtype=np.uint8) + 1,
        )
        save(
            copy.folder / f"photos/depth/{name}.png",
            rng.integers(1, 9000, (30, 40), dtype=np.uint16),
        )
    scenes = pd.read_csv(copy.folder / "photos/scenes.csv", dtype=str)
    scenes.loc[::3, "scene"] = "noise"
    scenes.to_csv(copy.folder / "photos/scenes.csv", index=False)
    models = [f"results/{name}/classic/model" for name in ("own", "pair")]
    copy.run(*models)
    for model in models:
        assert files_of(copy.folder / model) == files_of(built.folder / model)

    shutil.copytree(built.folder / "photos", copy.folder / "photos", dirs_exist_ok=True)
    copy.configure(shard_size=20)
    raw = {path: path.stat().st_mtime_ns for path in copy.folder.glob("photos/**/*")}
    for seconds in rng.uniform(2, 6, 3):
        run = copy.start("run", "--cores", 1)
        time.sleep(seconds)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        assert holistic.load(copy.folder / MODEL).kind == "joint"
        copy.run("--unlock")
    copy.run()
    same_tables(built, copy)
    shards = {path.stem for path in copy.folder.glob("results/own/**/*of*.parquet")}
    assert shards == {"1of2", "2of2"}
    assert raw == {path: path.stat().st_mtime_ns for path in copy.folder.glob("photos/**/*")}


@pytest.mark.parametrize("rule", ["score", "joint_model"])
def test_a_killed_job_leaves_the_model_and_nothing_that_counts_as_done(built, copy, rule):
    copy.configure(crf={"decode": "map"})
    run = copy.start("run", "--cores", 1, "own")
    jobs = []
    while not jobs:
        assert run.poll() is None
        time.sleep(0.02)
        with contextlib.suppress(psutil.Error):
            children = psutil.Process(run.pid).children(recursive=True)
            jobs = [job for job in children if f"{rule}.py" in "".join(job.cmdline())]
    jobs[-1].kill()
    assert run.wait() != 0
    assert holistic.load(copy.folder / MODEL).kind == "joint"
    assert rule in copy.pending("own")
    shutil.rmtree(copy.folder / ".snakemake")
    assert rule in copy.pending("own")


def test_a_sweep_shares_upstream_work_and_goes_with_its_key(copy):
    copy.configure(sweep={"crf.tau": [1, 3], "cascade.lambda": [0.01, 10]})
    assert not {"fit_evidence", "observe", "first_layer", "joint_model"} & set(copy.pending())
    copy.run()
    assert set(copy.table("sweep").variant) == {"tau=1", "tau=3"}
    kept = copy.table("sweep", "pair/classic").query("metric == 'inputs_kept' and task == 'depth'")
    assert kept.value.iloc[0] > kept.value.iloc[1] == 1

    copy.configure(sweep={})
    results = copy.folder / "results/own/classic"
    shutil.copytree(results / "steps/test", results / "steps/fold0")
    shutil.copy(
        results / "steps/test/unary/test.parquet", results / "steps/test/unary/1of2.parquet"
    )
    (results / "tables/notes.md").write_text("mine")
    copy.run()
    assert not list(copy.folder.glob("results/*/classic/tables/sweep.*"))
    assert not [*results.glob("steps/fold0"), *results.glob("steps/test/unary/1of2*")]
    assert (results / "tables/notes.md").exists()
    assert (results / "tables/detection.md").exists()


def test_validation_reads_no_test_image_and_leaves_the_test_results(copy):
    photo = copy.folder / "photos/images/000.png"
    aside = shutil.move(photo, copy.folder / "aside.png")
    photo.write_text("no photo")
    assert "results/own/classic/validation" in copy.run("own", "--config", "evaluate_on=validation")
    assert (
        "Scored on validation"
        in (copy.folder / "results/own/classic/validation/tables/segmentation.md").read_text()
    )
    shutil.move(aside, photo)
    assert copy.pending() == {}


def test_bad_files_stop_the_run_in_one_list(copy):
    (copy.folder / "photos/images/001.png").write_text("no photo")
    save(copy.folder / "photos/masks/003_mask.png", np.ones((5, 6), np.uint8))
    output = copy.run("own", fails=True)
    assert re.search(r"001.png: .*\n.*003_mask.png: is 6x5, but its photo is 160x120", output)
    assert len(output.splitlines()) < 8
    assert (
        "Traceback" in (copy.folder / "results/own/classic/logs/test/fit_evidence.log").read_text()
    )


def test_bad_settings_stop_before_any_job(copy):
    assert "did you mean features" in copy.run("--config", "featurs=deep", fails=True)
    assert "data/msrc: the folder" in copy.run("msrc", fails=True)
    (copy.folder / "more.yaml").write_text("crf: {l2: 2}\ncrf: {tau: 2}\n")
    assert 'duplicate key "crf"' in copy.run("--configfile", "more.yaml", fails=True)
    copy.configure(segments=SMALL["segments"] | {"count": 300})
    assert "segments.count: 300 should be less than or equal to 255" in copy.run(fails=True)
