"""Data sets written as users have them, and the workflow run on them."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import yaml
from PIL import Image
from pycocotools import mask as coco

from holistic.config.project import Project
from holistic.datasets import demo
from holistic.datasets.ingest import ingest
from holistic.store.fingerprint import PACKAGE, WORKFLOW

SMALL = {
    "unaries": {"words": 12, "rounds": 40, "cells": 4000, "steps": 200},
    "detail": {"steps": 60},
    "segments": {"count": 16, "supersegments": 6},
    "scenes": {"atoms": 32},
    "detection": {"components": 1, "rounds": 1, "steps": 100},
    "cascade": {"rounds": 2},
}


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)


def scenes(count):
    for number in range(count):
        scene = list(demo.SCENES)[number % 4]
        yield f"{number:03d}", scene, *demo.render(str(number), scene, 1)


def write_folders(root, count=36, split=True):
    """Every third image is a test image. Class indices have gaps, two masks are all void, and one
    class appears only in a test image.
    """
    rows = []
    for name, scene, image, labels in scenes(count):
        save(root / f"images/{name}.png", image)
        mask = 2 * labels.mask + 1
        mask[: 20 * (name == "009"), 140:] = 19
        mask[: 120 * (name in ("004", "006"))] = 255
        save(root / f"masks/{name}_mask.png", mask)
        save(root / f"depth/{name}.png", (1000 * labels.depth).astype(np.uint16))
        rows.append((name, scene, "test" if int(name) % 3 == 0 else "train"))
    table = pd.DataFrame(rows, columns=["id", "scene", "split"])
    table[["id", "scene"]].to_csv(root / "scenes.csv", index=False)
    if split:
        table[["id", "split"]].to_csv(root / "splits.csv", index=False)
    lines = [f"{c.name},{2 * c.index + 1},{c.is_object}\n" for c in demo.CLASSES]
    (root / "classes.csv").write_text("name,index,object\n" + "".join(lines) + "kite,19,yes")


def rle(region):
    encoded = coco.encode(np.asfortranarray(region, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def read(root, **options):
    """The catalogue, its samples by id, and all problems."""
    config = {
        "results_dir": str(root.parent / "results"),
        "datasets": {"own": {"path": str(root), **options}},
    }
    catalogue = Project(config).catalogue("own")
    samples, checks = ingest(catalogue, catalogue.entries, 320)
    problems = catalogue.problems + [check.problem for check in checks if check.problem]
    return catalogue, {sample.id: sample for sample in samples}, problems


def named(catalogue, sample):
    """A sample's mask as class names."""
    names = np.full(256, "void", object)
    names[: len(catalogue.classes)] = [category.name for category in catalogue.classes]
    return names[sample.full_mask]


def install(folder):
    """A copy of the package as a wheel lays it out, with new file times and no compiled kernels."""
    package = folder / "site/holistic"
    options = {"copy_function": shutil.copy, "ignore": shutil.ignore_patterns("__pycache__")}
    shutil.copytree(PACKAGE, package, **options)
    shutil.copytree(WORKFLOW, package / "workflow", dirs_exist_ok=True, **options)
    return package


class Workspace:
    """A user's working folder."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = dict(os.environ)
        self.before_start = None

    def command(self, *arguments):
        return [sys.executable, "-m", "holistic", *map(str, arguments)]

    def holistic(self, *arguments, fails=False):
        done = subprocess.run(
            self.command(*arguments),
            cwd=self.folder,
            env=self.environment,
            text=True,
            preexec_fn=self.before_start,
            capture_output=True,
        )
        assert (done.returncode != 0) == fails, (done.stdout + done.stderr)[-4000:]
        return done.stdout + done.stderr

    def start(self, *arguments):
        """In the background, as a process group of its own."""
        return subprocess.Popen(
            self.command(*arguments),
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def run(self, *arguments, fails=False):
        return self.holistic("run", *arguments, fails=fails)

    def pending(self, *arguments):
        """How many jobs of each rule a run would start, less the named targets."""
        rules = Counter(
            re.findall(r"^(?:local)?rule (\w+):", self.run("-n", *arguments), re.MULTILINE)
        )
        return {
            rule: count
            for rule, count in rules.items()
            if rule not in ("all", "own", "pair", "ranges")
        }

    def configure(self, **changes):
        path = self.folder / "config/config.yaml"
        path.parent.mkdir(exist_ok=True)
        config = yaml.safe_load(path.read_text()) if path.exists() else {}
        path.write_text(yaml.safe_dump(config | changes, sort_keys=False))

    def table(self, name, of="own/classic"):
        return pd.read_parquet(self.folder / f"results/{of}/tables/{name}.parquet")

    def copy(self, folder):
        return Workspace(shutil.copytree(self.folder, folder))


def figure(table, method, metric):
    rows = table[
        (table.method == method)
        & (table.metric == metric)
        & table.label.isna()
        & table.variant.isna()
    ]
    return rows.value.item()
