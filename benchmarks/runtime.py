"""Deep prediction beside the backbone in transformers, and pixel grids beside graph cuts.

The first needs the deep model of `voc2007`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from timing import report, timed

import holistic
from holistic.crf import Graph, solve

_MODEL = Path("results/voc2007/deep/model")
_PHOTOS = 60


def _predict(photos, threads):
    """Seconds of the command, into a new folder."""
    environment = os.environ | {"HOLISTIC_THREADS": str(threads)}
    with tempfile.TemporaryDirectory() as out:
        line = [sys.executable, "-m", "holistic", "predict", _MODEL, *photos, "--out", out]
        began = time.perf_counter()
        subprocess.run(line, check=True, capture_output=True, env=environment)
        return time.perf_counter() - began


def prediction():
    import torch
    import transformers

    torch.set_num_threads(1)
    photos = sorted(Path("data/voc2007").rglob("*.jpg"))[5::10][:_PHOTOS]
    model = holistic.load(_MODEL)
    images = [model.read(photo).image for photo in photos[::3]]
    ours, described = timed(lambda image: model.pipeline.features.describe([image])[0], images)
    sizes = [14 * np.array(own.patches.levels.shape[1::-1]) for own in described]
    inputs = [cv2.resize(image, size) for image, size in zip(images, sizes, strict=True)]
    peer = transformers.AutoModel.from_pretrained(_MODEL / "backbone", dtype=torch.float32)
    with torch.inference_mode():
        theirs, _ = timed(lambda x: peer(torch.tensor(x).permute(2, 0, 1)[None] / 255), inputs)
    report("the backbone", ours, "transformers in float32", theirs)
    first = min(_predict(photos[:1], 1) for _ in range(2))
    one, two = ((_predict(photos, threads) - first) / (len(photos) - 1) for threads in (1, 2))
    report("predict, first answer", first)
    report("predict, each further photo", one, "that backbone alone", theirs)
    report("the same on two cores", two, "one core", one)


def potts_grid(side=300, labels=21, strength=1.0):
    """Noisy scores of square regions, and the edges between neighbours."""
    rng = np.random.default_rng(0)
    truth = rng.integers(labels, size=(10, 10)).repeat(side // 10, 0).repeat(side // 10, 1)
    scores = 2 * np.eye(labels)[truth.ravel()] + rng.normal(size=(side * side, labels))
    index = np.arange(side * side).reshape(side, side)
    pairs = (index[:, :-1], index[:, 1:]), (index[:-1], index[1:])
    edges = np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in pairs])
    return scores, edges, strength * np.eye(labels)


def grid():
    import gco

    scores, edges, table = potts_grid()
    graph = Graph(scores, edges, [table] * len(edges))
    ours, (found,) = timed(solve, [graph])
    costs = np.ones(len(edges)), scores.max() - scores, table.max() - table
    theirs, (labels,) = timed(lambda _: gco.cut_general_graph(edges, *costs), [0])
    note = f"scores {found.score:.1f} (bound {found.bound:.1f}) and {graph.score(labels):.1f}"
    report("solve, 300x300 Potts grid", ours, "gco's expansion moves", theirs, note)
