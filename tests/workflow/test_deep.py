import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import holistic
from holistic.extras import can_run_a_backbone
from projects import SMALL, Workspace, figure, write_folders


@pytest.mark.skipif(not can_run_a_backbone(), reason="needs the deep extra")
def test_cross_validation_with_the_real_backbone(tmp_path):
    workspace = Workspace(tmp_path)
    write_folders(tmp_path / "photos", 24, split=False)
    (tmp_path / "photos/scenes.csv").unlink()
    workspace.configure(folds=2, backbone_side=168, **SMALL)
    assert "with deep features" in workspace.holistic("init", "photos", "--name", "own")
    assert pd.read_csv(tmp_path / "config/own.folds.csv").fold.value_counts().min() >= 10
    assert "in 2 folds" in workspace.run()
    log = (tmp_path / ".snakemake/holistic/last_run.log").read_text()
    assert log.index("(Rule: joint_model)") < log.index("split=fold")
    table = workspace.table("segmentation", "own/deep")
    assert figure(table, "full", "global") > 70
    assert set(table.std_over.dropna()) == {"folds"}
    model = tmp_path / "results/own/deep/model"
    assert len(json.loads((model / "model.json").read_text())["backbone"]["revision"]) == 40
    found = holistic.load(model).predict(tmp_path / "photos/images/000.png")
    assert found.classes[found.labels[0, 0]] == "sky"
    code = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import holistic;"
        f"print(holistic.load({str(model)!r}).predict('photos/images/000.png').labels.sum())"
    )
    light = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert int(light.stdout) == found.labels.sum()
    trained = holistic.train(tmp_path / "photos", folds=2, backbone_side=168, **SMALL)
    trained.save(tmp_path / "trained")
    assert (tmp_path / "trained/model.json").read_text() == (model / "model.json").read_text()

    write_folders(tmp_path / "photos", 28, split=False)  # It writes the first 24 again.
    (tmp_path / "photos/images/001.png").rename(tmp_path / "photos/images/renamed.png")
    (tmp_path / "photos/masks/001_mask.png").rename(tmp_path / "photos/masks/renamed.png")
    workspace.run("--until", "describe")
    log = (tmp_path / "results/own/deep/logs/describe/1of1.log").read_text()
    assert "Describing 4 photos; 24 are in the cache" in log


def test_without_the_extra_it_stops_with_the_install_command(copy, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules['torch'] = sys.modules['onnx'] = None\n"
    )
    copy.environment["PYTHONPATH"] = str(tmp_path)
    output = copy.run("--config", "features=deep", fails=True)
    assert "pip install" in output
    assert "Job stats" not in output


def test_classic_prediction_imports_neither_torch_nor_scikit_learn(built):
    code = (
        "import holistic, sys; model = holistic.load('results/own/classic/model');"
        "model.predict('photos/images/000.png');"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=built.folder, check=True)


def test_a_models_config_cannot_name_code_to_fetch(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    from holistic.features.backbone import Backbone

    monkeypatch.setattr("holistic.features.backbone.has_runtime", lambda: False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    config = transformers.Dinov2Config(hidden_size=12, num_hidden_layers=1, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(tmp_path)
    path = tmp_path / "config.json"
    path.write_text(path.read_text().replace("{", '{"attn_implementation": "some/kernel",', 1))
    (patches,) = Backbone(tmp_path)([np.zeros((28, 28, 3), np.uint8)], 28)
    assert patches.levels.shape == (2, 2, 12)
    path.write_text(path.read_text().replace("{", '{"quantization_config": {},', 1))
    with pytest.raises(ValueError, match="quantised"):
        Backbone(tmp_path)
