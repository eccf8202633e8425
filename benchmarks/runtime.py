"""Deep prediction beside the backbone in transformers, and pixel grids beside graph cuts.

The timings of prediction need the deep model of `voc2007`.
"""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from commands import command, predict_seconds
from timing import report, timed
from trials import Trials

import holistic
from holistic.crf import Graph, solve

_MODEL = Path("results/voc2007/deep/model")
_PHOTOS = 60


def _photos():
    return sorted(Path("data/voc2007").rglob("*.jpg"))[5::10][:_PHOTOS]


def prediction():
    import torch
    import transformers

    torch.set_num_threads(1)
    photos = _photos()
    model = holistic.load(_MODEL)
    images = [model.read(photo).image for photo in photos[::3]]
    ours, described = timed(lambda image: model.pipeline.features.describe([image])[0], images)
    sizes = [14 * np.array(own.patches.levels.shape[1::-1]) for own in described]
    inputs = [cv2.resize(image, size) for image, size in zip(images, sizes, strict=True)]
    peer = transformers.AutoModel.from_pretrained(_MODEL / "backbone", dtype=torch.float32)
    with torch.inference_mode():
        theirs, _ = timed(lambda x: peer(torch.tensor(x).permute(2, 0, 1)[None] / 255), inputs)
    report("the backbone", ours, "transformers in float32", theirs)
    first = min(predict_seconds(_MODEL, photos[:1]) for _ in range(2))
    one, two = (
        (predict_seconds(_MODEL, photos, threads) - first) / (len(photos) - 1) for threads in (1, 2)
    )
    report("predict, first answer", first)
    report("predict, each further photo", one, "that backbone alone", theirs)
    report("the same on two cores", two, "one core", one)


def precision():
    """What rounding to 8 bits costs a model that learned from float32, on validation photos."""
    for name in ("cwfid", "voc2007"):
        exact, rounded = (
            Trials(name, evaluate_on="validation", backbone_precision=own)
            for own in ("float32", "int8")
        )
        score = exact.score(model := exact.train(exact.training, {}))
        print(f"{name}: float32 {score}; int8 {rounded.score(model).over(score)}", flush=True)


def exported():
    """The time to write the ONNX file, and to run it on small and large photos."""
    import onnxruntime

    options, model = onnxruntime.SessionOptions(), holistic.load(_MODEL)
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        seconds, _ = timed(command("export", _MODEL, "--out", path), [0])
        report("export", seconds, note=f"({path.stat().st_size / 1e6:.0f} MB)")
        session = onnxruntime.InferenceSession(path, options)
    for zoom in (1, 4):
        images = [cv2.resize(_rgb(photo), None, fx=zoom, fy=zoom) for photo in _photos()[:8]]
        ours, _ = timed(lambda image: session.run(None, {"photo": image})[0].shape, images)
        theirs, _ = timed(lambda image: model.predict(image).scene, images)
        report(f"the ONNX file, photos enlarged {zoom} times", ours, "model.predict", theirs)


def _rgb(photo):
    return cv2.imread(str(photo), cv2.IMREAD_COLOR_RGB)


def videos():
    first = predict_seconds(_MODEL, _photos()[:1])
    for size in ((640, 360), (1920, 1080)):
        with tempfile.TemporaryDirectory() as folder:
            path, photos = Path(folder, "clip.mp4"), _photos()[:30]
            writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, size)
            for photo in photos:
                writer.write(cv2.resize(cv2.imread(str(photo)), size))
            writer.release()
            report(
                f"a frame of {size}", (predict_seconds(_MODEL, [path]) - first) / (len(photos) - 1)
            )


def suggestions():
    for name, folder in (("dubai", "data/dubai/train/images"), ("ecssd", "data/ecssd/images")):
        count, began = len(list(Path(folder).iterdir())), time.perf_counter()
        command("suggest", folder, "--count", 20)(0)
        report(
            f"suggest, for each of {count} photos of {name}", (time.perf_counter() - began) / count
        )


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
