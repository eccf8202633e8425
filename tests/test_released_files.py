"""What users stored with a released version opens, and gives the answers that it gave then."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import holistic
from holistic.config.files import read_yaml
from holistic.config.project import Project
from holistic.errors import InputError
from holistic.extras import can_run_a_backbone
from holistic.joint import weights
from projects import Workspace

STORED = Path(__file__).with_name("format_1")
deep = pytest.mark.skipif(not can_run_a_backbone(), reason="needs the deep extra")
KINDS = [
    "joint_classic",
    "cascade_classic",
    pytest.param("joint_deep", marks=deep),
    pytest.param("cascade_deep", marks=deep),
]


def assert_recorded_answers(model, kind):
    # The backbone runs in bfloat16 on some processors, and in float32 on others. OpenCV's
    # versions round differently too.
    slack = 0.05 if "deep" in kind else 0.01
    for photo, recorded in json.loads((STORED / f"{kind}.json").read_text()).items():
        found = asdict(model.predict(STORED / "photos" / photo))
        for name, expected in recorded.items():
            if name == "labels":
                assert (found[name][::4, ::4] != expected).mean() <= slack
            elif name in ("depth", "saliency"):
                error = np.abs(found[name][::4, ::4] - expected).mean()
                assert error <= slack * max(np.mean(expected), 1)
            elif name in ("boxes", "candidates"):
                ours, theirs = (
                    [box for box in boxes if box["probability"] > 0.2 or "classic" in kind]
                    for boxes in (found[name], expected)
                )
                limit = 8 if "deep" in kind else slack
                assert ours == [pytest.approx(box, abs=limit) for box in theirs]
            elif name in ("presence", "scenes"):
                assert found[name] == pytest.approx(expected, abs=2 * slack)
            elif name == "scene" and recorded.get("scenes"):  # The best two may nearly tie.
                assert recorded["scenes"][found[name]] >= recorded["scenes"][expected] - slack
            else:
                assert json.loads(json.dumps(found[name])) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_format_1_models_give_their_recorded_answers_and_save_again(kind, tmp_path):
    model = holistic.load(STORED / kind)
    assert_recorded_answers(model, kind)
    model.save(tmp_path / "again")
    assert_recorded_answers(holistic.load(tmp_path / "again"), kind)


def test_saved_weights_are_found_by_name(monkeypatch):
    reordered = dict(reversed(weights._WEIGHTS.items()))
    monkeypatch.setattr(weights, "_WEIGHTS", {"added": weights._Weight(3.0)} | reordered)
    assert_recorded_answers(holistic.load(STORED / "joint_classic"), "joint_classic")


@pytest.mark.parametrize("kind", KINDS)
def test_damage_anywhere_in_a_saved_model_is_refused_by_name(kind, tmp_path):
    holistic.load(STORED / kind).save(tmp_path / "model")
    rng = np.random.default_rng(0)
    for path in tmp_path.glob("model/**/*.*"):
        whole = path.read_bytes()
        for start in rng.integers(len(whole), size=10) if path.name != "model.json" else ():
            if any(whole[start : start + 16]):
                path.write_bytes(whole[:start] + bytes(16) + whole[start + 16 :])
                with pytest.raises(InputError, match=f"{path.name}: is missing or damaged"):
                    holistic.load(tmp_path / "model")
        path.unlink()
        with pytest.raises(InputError, match=path.name):
            holistic.load(tmp_path / "model")
        path.write_bytes(whole)


def test_a_damaged_format_1_model_raises_no_other_error(tmp_path):
    path = shutil.copytree(STORED / "joint_classic", tmp_path / "model") / "model.parquet"
    whole, refused = path.read_bytes(), 0
    for start in np.random.default_rng(0).integers(len(whole) - 60_000, len(whole), 30):
        path.write_bytes(whole[:start] + bytes(16) + whole[start + 16 :])
        try:
            holistic.load(path.parent)
        except InputError:
            refused += 1
    assert refused


def test_saving_replaces_only_a_model_and_keeps_the_users_notes(tmp_path):
    model = holistic.load(STORED / "joint_classic")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not a model"):
        model.save(tmp_path)
    folder = shutil.copytree(STORED / "cascade_deep", tmp_path / "model")
    shutil.copy(tmp_path / "notes.txt", folder)
    model.save(folder)
    assert sorted(path.name for path in tmp_path.rglob("*")) == sorted(
        ["model", "model.json", "model.parquet", "notes.txt", "notes.txt"]
    )
    assert holistic.load(folder).kind == "joint"


def test_a_released_config_and_table_open(tmp_path):
    settings = Project(read_yaml(STORED / "config.yaml")).settings("demo", "classic")
    assert (settings.scenes.atoms, settings.rows.taus) == (8, [20])
    assert "full" in set(pd.read_parquet(STORED / "scene.parquet").method)
    assert "the model or baseline" in Workspace(tmp_path).holistic(
        "inspect", STORED / "scene.parquet"
    )
