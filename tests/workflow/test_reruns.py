import contextlib
import os
import re
import shutil
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest
import yaml

from holistic.config.settings import WORKFLOW, defaults
from holistic.store.fingerprint import PACKAGE
from projects import SMALL, install, save

REPORTS = {"curves", "joint_table", "joint_figures", "joint_model"}


def same_tables(first, second):
    for name, of in (
        ("segmentation", "own"),
        ("detection", "own"),
        ("gains", "own"),
        ("cascade", "pair"),
    ):
        tables = (workspace.table(name, f"{of}/classic") for workspace in (first, second))
        pd.testing.assert_frame_equal(*tables, atol=1e-6)


def test_a_second_run_and_a_reordered_config_do_nothing(copy):
    path = copy.folder / "config/config.yaml"
    path.write_text(
        "# A comment.\n" + yaml.safe_dump(yaml.safe_load(path.read_text()), sort_keys=True)
    )
    assert copy.pending() == {}


def test_tau_reruns_only_the_models_with_a_scene(copy):
    pending = copy.pending("--config", "crf={tau: 3}")
    assert set(pending) == {"crf", "joint_outcomes", *REPORTS}
    assert pending["crf"] == 2


def test_lambda_recomputes_no_feature(copy):
    pending = copy.pending("--config", "cascade={lambda: 0.1}")
    assert set(pending) == {
        "second_layer",
        "cascade_table",
        "cascade_figures",
        "task_figures",
        "cascade_model",
    }


def test_code_edits_rerun_what_depends_on_them(copy, tmp_path):
    installed = install(tmp_path)
    copy.environment["PYTHONPATH"] = str(installed.parent)
    kernel = installed / "cascade/solvers.py"
    kernel.write_text("# A comment.\n" + kernel.read_text())
    assert copy.pending() == {}
    kernel.write_text(kernel.read_text().replace("range(50)", "range(51)"))
    pending = copy.pending()
    assert "second_layer" in pending
    assert not {"task_features", "ingest", "crf", "joint_table"} & set(pending)


@pytest.mark.parametrize("change", ["edit", "add", "remove"])
def test_raw_changes_redo_only_their_shard(copy, change):
    photos = copy.folder / "photos"
    if change == "edit":
        save(photos / "masks/001_mask.png", np.ones((120, 160), np.uint8))
    elif change == "add":
        shutil.copy(photos / "images/001.png", photos / "images/new.png")
        shutil.copy(photos / "masks/001_mask.png", photos / "masks/new.png")
    else:
        (photos / "masks/001_mask.png").unlink()
    pending = copy.pending("own")
    assert pending["ingest"] == 1
    assert "joint_table" in pending


def test_every_setting_reaches_a_rule():
    rules = "".join(path.read_text() for path in WORKFLOW.glob("rules/*.smk"))
    code = rules + (PACKAGE / "config/project.py").read_text()
    assert not re.search(
        r"snakemake\.config", "".join(p.read_text() for p in WORKFLOW.rglob("*.py"))
    )
    for key, value in defaults().items():
        whole = key in ("segments", "crf", "rows", "cascade", "deep", "datasets", "cascades")
        for name in (
            [f"{key}.{k}" for k in value]
            if isinstance(value, dict) and value and not whole
            else [key]
        ):
            assert f'"{name}"' in code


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
        assert (copy.folder / model / "model.json").read_text() == (
            built.folder / model / "model.json"
        ).read_text()
        before, after = (pq.read_table(w.folder / model / "model.parquet") for w in (built, copy))
        assert before.equals(after)

    shutil.copytree(built.folder / "photos", copy.folder / "photos", dirs_exist_ok=True)
    copy.configure(shard_size=20)
    raw = {path: path.stat().st_mtime_ns for path in copy.folder.glob("photos/**/*")}
    for seconds in rng.uniform(3, 7, 3):
        run = copy.start("run", "--cores", 1)
        time.sleep(seconds)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        copy.run("--unlock")
    copy.run()
    same_tables(built, copy)
    shards = {path.stem for path in copy.folder.glob("results/own/**/train-*.parquet")}
    assert shards == {"train-1of2", "train-2of2"}
    assert raw == {path: path.stat().st_mtime_ns for path in copy.folder.glob("photos/**/*")}


def test_a_killed_job_leaves_nothing_that_counts_as_done(built, copy):
    run = copy.start("run", "--cores", 1, "--forcerun", "joint_outcomes", "--", "own")
    jobs = []
    while not jobs:
        assert run.poll() is None
        time.sleep(0.02)
        with contextlib.suppress(psutil.Error):
            children = psutil.Process(run.pid).children(recursive=True)
            jobs = [job for job in children if "joint_outcomes.py" in "".join(job.cmdline())]
    jobs[-1].kill()
    assert run.wait() != 0
    assert {"joint_outcomes", "joint_table"} <= set(copy.pending("own"))
    copy.run("own")
    same_tables(built, copy)
    assert copy.pending() == {}


def test_results_of_labels_that_are_gone_are_removed(copy):
    config = yaml.safe_load((copy.folder / "config/config.yaml").read_text())
    del config["datasets"]["own"]["scenes"]
    (copy.folder / "photos/scenes.csv").unlink()
    copy.configure(datasets=config["datasets"])
    results = copy.folder / "results/own/classic"
    shutil.copytree(results / "steps/test", results / "steps/fold0")
    copy.run("own", "--touch", "--forceall")
    assert not [*results.glob("tables/scene.*"), *results.glob("steps/fold0")]
    assert (results / "tables/detection.md").exists()


def test_a_sweep_shares_upstream_work(copy):
    copy.configure(sweep={"crf.tau": [1, 3], "cascade.lambda": [0.01, 10]})
    assert set(copy.pending()) == {
        "crf",
        "joint_outcomes",
        "joint_table",
        "second_layer",
        "cascade_table",
    }
    copy.run()
    assert set(copy.table("sweep").variant) == {"tau=1", "tau=3"}
    kept = copy.table("sweep", "pair/classic").query("metric == 'inputs_kept' and task == 'depth'")
    assert kept.value.iloc[0] > kept.value.iloc[1] == 1


def test_validation_reads_no_test_image(copy):
    (copy.folder / "photos/images/000.png").write_text("no photo")
    copy.run(
        "results/own/classic/steps/validation/roles.parquet", "--config", "evaluate_on=validation"
    )
    planned = copy.run("-n", "--config", "evaluate_on=validation")
    assert "validation/tables/segmentation.md" in planned
    assert "test-1of1" not in planned


def test_bad_files_stop_the_run_in_one_list(copy):
    (copy.folder / "photos/images/001.png").write_text("no photo")
    save(copy.folder / "photos/masks/003_mask.png", np.ones((5, 6), np.uint8))
    output = copy.run("own", fails=True)
    assert re.search(
        r"001.png: cannot be decoded.*\n.*003_mask.png: is 6x5, but its photo is 160x120", output
    )
    assert "rule vocabulary" not in output
    assert "Traceback" in (copy.folder / "results/own/classic/logs/test/roles.log").read_text()


def test_bad_settings_stop_before_any_job(copy):
    assert "did you mean features" in copy.run("--config", "featurs=deep", fails=True)
    assert "data/msrc: the folder" in copy.run("msrc", fails=True)
    copy.configure(segments=SMALL["segments"] | {"count": 300})
    assert "segments.count: 300 is greater" in copy.run(fails=True)
