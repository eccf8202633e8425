"""Going on where a call stopped, videos, and the ONNX export."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import holistic
from holistic.cli.main import app
from holistic.extras import has_runtime
from holistic.pipeline import joint, pixels
from projects import SMALL, save, scenes, write_folders

STORED = Path(__file__).parents[1] / "format_1"
JOINT = STORED / "joint_classic"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words, fails=False):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def predict(*arguments, out="out", **options):
    return command("predict", JOINT, *arguments, "--out", out, **options)


def write_photos(count):
    for name, _, image, _ in scenes(count):
        save(Path(f"photos/{name}.png"), image)


def test_only_what_is_new_changed_or_lost_is_labelled_again():
    write_photos(3)
    predict("photos")
    write_photos(5)
    assert "5 of 5 images into out; 3 were done before" in predict("photos")
    Path("photos/000.png").write_bytes(Path("photos/001.png").read_bytes())
    Path("out/002.labels.png").unlink()
    assert "3 were done before" in predict("photos")
    assert "done before" not in predict("photos", "--coco")
    Path("out/objects.parquet").unlink()
    predict("photos/000.png", "--coco")
    assert "1 were done before" in predict("photos", "--coco")
    predict("photos", out="clean")
    for name in ("objects", "presence"):
        ours, clean = (pd.read_parquet(f"{out}/{name}.parquet") for out in ("out", "clean"))
        assert ours.equals(clean)


def test_other_code_labels_all_photos_again(monkeypatch):
    write_photos(1)
    Path("code").mkdir()
    monkeypatch.setattr("holistic.report.batches.PACKAGE", Path("code"))
    for text, is_skipped in (("a = 1", False), ("a = 1", True), ("a = 2", False)):
        Path("code/module.py").write_text(text)
        assert ("done before" in predict("photos")) == is_skipped


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_call_is_resumed_with_the_rows_of_a_whole_one():
    write_photos(40)
    run = subprocess.Popen(
        [sys.executable, "-m", "holistic", "predict", JOINT, "photos", "--out", "out"]
    )
    while not Path("out/010.labels.png").exists():
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.01)
    run.send_signal(signal.SIGKILL)
    run.wait()
    assert not Path("out/counts.csv").exists()
    assert "were done before" in predict("photos")
    predict("photos", out="clean")
    ours, clean = (
        sorted(Path(f"{out}/counts.csv").read_text().splitlines()) for out in ("out", "clean")
    )
    assert ours == clean


def test_a_video_gives_each_frames_counts_and_an_overlay():
    frames = [image for *_, image, _ in scenes(5)]
    writer = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"FFV1"), 10, (160, 120))
    for frame in frames:
        writer.write(frame[..., ::-1].copy())
    writer.release()
    Path("broken.mp4").write_text("no video")
    assert "broken.mp4: is not a video" in predict("clip.avi", "broken.mp4", fails=True)
    counts = pd.read_csv("out/clip.counts.csv")
    assert counts.seconds.tolist() == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert counts.filter(like="_count").to_numpy().tolist() == [
        list(found.counts.values()) for found in holistic.load(JOINT).predict(frames)
    ]
    assert counts.filter(like="_count").to_numpy().any()
    assert cv2.VideoCapture("out/clip.overlay.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 5
    assert "1 were done before" in predict("clip.avi")


@pytest.mark.skipif(not has_runtime(), reason="needs the light extra")
@pytest.mark.parametrize("detail", [{"side": 160}, {"scale": 1}])
def test_the_export_gives_the_pixel_models_probabilities_at_any_size(detail, monkeypatch):
    import onnx
    import onnxruntime

    write_folders(Path("photos"), 14, split=False)
    settings = SMALL | {"detail": detail | {"steps": 40}, "side": 160, "backbone_side": 154}
    holistic.train(
        "photos", features="deep", backbone=str(STORED / "joint_deep/backbone"), **settings
    ).save("model")
    command("export", "model", "--out", "model.onnx")
    onnx.checker.check_model("model.onnx")
    model, session = holistic.load("model"), onnxruntime.InferenceSession("model.onnx")
    about = session.get_modelmeta().custom_metadata_map
    assert json.loads(about["classes"]) == [category.name for category in model.classes]

    def without_crf(crf, dense, seen, tiling):
        own = pixels._probabilities(dense, seen, tiling, None, crf.shift.own_sharpness)
        return own, crf.infer(seen.evidence)

    monkeypatch.setattr(joint, "decode", without_crf)
    *_, image, _ = next(scenes(1))
    for photo, slack in (
        (image, 0.03),
        (cv2.resize(image, (97, 171)), 0.05),
        (np.tile(image, (1, 4, 1)), 0.1),
    ):
        (found,) = session.run(["probabilities"], {"photo": photo})
        assert np.abs(found - model.predict(photo).probabilities).sum(axis=2).mean() / 2 < slack
    assert session.run(None, {"photo": image[:1, :3]})[0].shape == (1, 3, len(model.classes))


def test_a_classic_model_is_not_exported():
    cause = "only a joint model with `deep`" if has_runtime() else "pip install"
    assert cause in command("export", JOINT, "--out", "model.onnx", fails=True)
    assert not Path("model.onnx").exists()
