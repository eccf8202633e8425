"""`holistic init` on many large photos: `python benchmarks/reading.py [COUNT]`.

The target is 10,000 photos of one megapixel in 2 minutes on two cores.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from holistic.config.files import read_yaml
from holistic.config.project import Project
from holistic.parallel import thread_map

_HEIGHT = 864
_WIDTH = 1152
_SHAPES = 6
_CORES = 2


def _write_photo(folder, number, grain):
    """A JPEG of about 250 kB, as a camera's is at this size, with its mask. Returns its shapes."""
    random = np.random.default_rng(number)
    photo = cv2.resize(random.integers(30, 200, (18, 24, 3), np.uint8), (_WIDTH, _HEIGHT)) + grain
    mask, annotations = np.zeros((_HEIGHT, _WIDTH), np.uint8), []
    for label in random.integers(1, 4, _SHAPES).tolist():
        centre, radii = random.integers(100, 760, 2).tolist(), random.integers(30, 150, 2).tolist()
        outline = cv2.ellipse2Poly(centre, radii, 30, 0, 360, 10)
        cv2.fillPoly(mask, [outline], label)
        shape = [outline.ravel().tolist()]
        annotations.append({"image_id": number, "category_id": label, "segmentation": shape})
    cv2.imwrite(f"{folder}/masked/images/{number}.jpg", photo, (cv2.IMWRITE_JPEG_QUALITY, 88))
    cv2.imwrite(f"{folder}/masked/masks/{number}.png", mask)
    return annotations


def write_sets(folder, count):
    """The same photos with masks in `masked`, and with COCO polygons in `coco`."""
    for name in ("masked/images", "masked/masks", "coco"):
        (folder / name).mkdir(parents=True)
    grain = np.random.default_rng(0).integers(0, 24, (_HEIGHT, _WIDTH, 1), np.uint8).repeat(3, 2)
    shapes = thread_map(lambda number: _write_photo(folder, number, grain), range(count))
    (folder / "coco/images").symlink_to(folder / "masked/images")
    content = {
        "images": [{"id": number, "file_name": f"{number}.jpg"} for number in range(count)],
        "categories": [{"id": label, "name": f"shape {label}"} for label in (1, 2, 3)],
        "annotations": [annotation for own in shapes for annotation in own],
    }
    (folder / "coco/labels.json").write_text(json.dumps(content))


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def checking(count=10_000):
    """Wall and CPU seconds of `init`, and of the listing that each later run makes."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_sets(folder, count)
        for name in ("masked", "coco"):
            began, used = time.perf_counter(), _children_seconds()
            subprocess.run(
                [sys.executable, "-m", "holistic", "init", folder / name, "--name", name],
                cwd=folder,
                env=os.environ | {"HOLISTIC_THREADS": str(_CORES)},
                check=True,
                stdout=subprocess.DEVNULL,
            )
            wall, used = time.perf_counter() - began, _children_seconds() - used
            entry = read_yaml(folder / "config/config.yaml")["datasets"][name]
            entry["recorded_folds"] = str(folder / entry["recorded_folds"])
            began = time.process_time()
            config = {"results_dir": str(folder / "results"), "datasets": {name: entry}}
            Project(config).catalogue(name)
            listing = time.process_time() - began
            print(
                f"init, {count} photos, {name}: {wall:.1f} s on {_CORES} cores, "
                f"{used:.1f} s of CPU; listing them again: {listing:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    checking(*map(int, sys.argv[1:]))
