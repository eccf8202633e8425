"""What weak labels give on the shared data sets, from `init` to a score, and what they cost."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from workflows import command, scratch

from holistic.pipeline.budgets import scribbles
from holistic.store.parquet import read_frame


def _mean_iou(folder, photos):
    command(folder, "init", photos, "--name", "mine")
    command(folder, "run", "--cores", 2)
    table = read_frame(folder / "results/mine/deep/tables/segmentation.parquet")
    return table.query("method == 'full' and metric == 'mean_iou' and label.isna()").value.item()


def scribbled():
    """Strokes on 5% of the training pixels. The test photos keep their masks."""
    for name in ("cwfid", "dubai"):
        with scratch(features="deep") as folder:
            photos, rng = (
                shutil.copytree(Path("data", name), folder / name),
                np.random.default_rng(0),
            )
            for path in sorted(photos.glob("train/masks/*")):
                Image.fromarray(scribbles(np.asarray(Image.open(path)), rng)).save(path)
            print(f"{name} from scribbles: mean IoU {_mean_iou(folder, photos):.1f}", flush=True)
