"""Prediction through the library and the command line, and the cost of starting."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from timing import report, timed

import holistic


def command(*arguments):
    line = [sys.executable, "-m", "holistic", *map(str, arguments)]
    return lambda _: subprocess.run(line, check=True, capture_output=True)


def predict_seconds(model, files, threads=1):
    """Of the command, into a new folder, where it can skip nothing."""
    environment = os.environ | {"HOLISTIC_THREADS": str(threads)}
    with tempfile.TemporaryDirectory() as out:
        line = [sys.executable, "-m", "holistic", "predict", model, *files, "--out", out]
        began = time.perf_counter()
        subprocess.run(line, check=True, capture_output=True, env=environment)
        return time.perf_counter() - began


def predictions(name, model, photos):
    report(f"predict, {name}, library", timed(holistic.load(model).predict, photos)[0])
    first = min(predict_seconds(model, photos[:1]) for _ in range(3))
    further = (predict_seconds(model, photos) - first) / (len(photos) - 1)
    report(f"predict, {name}, first answer", first)
    report(f"predict, {name}, each further image", further)


def interfaces():
    photos = sorted(Path("data/msrc").rglob("*_s.bmp"))[::15]
    model = Path("results/msrc/classic/model")
    report("--help", timed(command("--help"), [0] * 5)[0])
    report("a run with nothing to do", timed(command("run", "msrc"), [0] * 2)[0])
    predictions("320x213", model, photos)
    with tempfile.TemporaryDirectory() as folder:
        large = [Path(folder, f"{photo.stem}.jpg") for photo in photos]
        for photo, path in zip(photos, large, strict=True):
            cv2.imwrite(str(path), cv2.resize(cv2.imread(str(photo)), None, fx=3.16, fy=3.16))
        predictions("ten times the pixels", model, large)
    if (path := Path("results/ccm_alt/classic/model")).exists():
        predictions("cascade", path, photos)
