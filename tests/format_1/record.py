"""How the files here were made. It ran once, with holistic 0.2.0 (commit fbf1a4c) installed.

They stand for what users have stored, so they are never made again with later code.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

import holistic
from holistic.datasets.demo import render

HERE = Path(__file__).parent.resolve()
CONFIG = """\
backbone: backbone
backbone_side: 168
backbone_cascade_side: 84
unaries: {words: 6, rounds: 60, cells: 4000, steps: 200}
segments: {count: 16, supersegments: 6}
scenes: {atoms: 8}
detection: {components: 1, rounds: 1, steps: 100}
cascade: {rounds: 1}
datasets:
  demo: {count: 48}
"""


def holistic_command(folder, *arguments):
    subprocess.run([sys.executable, "-m", "holistic", *map(str, arguments)], cwd=folder, check=True)


def answer(found):
    """Maps are kept at every fourth pixel."""
    return {
        name: np.round(value[::4, ::4].astype(float), 3).tolist()
        if isinstance(value, np.ndarray)
        else value
        for name, value in asdict(found).items()
    }


photos = [HERE / f"photos/{scene}.png" for scene in ("harbour", "street")]
for photo in photos:
    photo.parent.mkdir(exist_ok=True)
    Image.fromarray(render("recorded", photo.stem, 0)[0]).save(photo)

with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    torch.manual_seed(0)
    tiny = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=56
    )
    transformers.Dinov2Model(tiny).save_pretrained(work / "backbone")
    (work / "config").mkdir()
    for folder in (work / "config", HERE):
        (folder / "config.yaml").write_text(CONFIG)
    for features in ("classic", "deep"):
        built = {
            f"joint_{features}": f"results/demo/{features}/model",
            f"cascade_{features}": f"results/demo_cascade/{features}/model",
        }
        table = "results/demo/classic/tables/scene.parquet"
        holistic_command(work, "run", *built.values(), table, "--config", f"features={features}")
        for kind, path in built.items():
            model = holistic.load(shutil.copytree(work / path, HERE / kind))
            answers = {photo.name: answer(model.predict(photo)) for photo in photos}
            (HERE / f"{kind}.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")
    shutil.copy(work / table, HERE)
    holistic_command(HERE, "predict", "joint_classic", "photos", "--out", "predictions", "--coco")
