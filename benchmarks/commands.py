"""Prediction through the library and the command line, and the cost of starting."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report, timed

import holistic
from holistic.config.project import has_deep_extra


def command(*arguments):
    line = [sys.executable, "-m", "holistic", *map(str, arguments)]
    return lambda _: subprocess.run(line, check=True, capture_output=True)


def interfaces():
    photos, model = (
        sorted(Path("data/msrc").rglob("*_s.bmp"))[::15],
        Path("results/msrc/classic/model"),
    )
    report("--help", timed(command("--help"), [0] * 5)[0])
    report("predict, library", timed(holistic.load(model).predict, photos)[0])
    with tempfile.TemporaryDirectory() as out:
        first, _ = timed(command("predict", model, photos[0], "--out", out), [0] * 2)
        whole, _ = timed(command("predict", model, *photos, "--out", out), [0])
    report("predict, first answer", first)
    report("predict, each further image", (whole - first) / (len(photos) - 1))
    report("a run with nothing to do", timed(command("run", "msrc"), [0] * 2)[0])
    if has_deep_extra() and (path := Path("results/msrc/deep/model")).exists():
        from holistic.features.backbone import Backbone

        deep, backbone = holistic.load(path), Backbone(path / "backbone")
        images = [deep.read(photo).image for photo in photos[:20]]
        forward, _ = timed(
            lambda image: backbone([image], deep.pipeline.deep.backbone_side), images
        )
        report("predict, deep", timed(deep.predict, images)[0], "the backbone alone", forward)
