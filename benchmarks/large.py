"""Time and memory of `holistic predict` on mosaics. It needs the deep model of `dubai`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import tifffile

_TILE = 512
_MODEL = Path("results/dubai/deep/model")


def _write_mosaic(path, side):
    photos = [
        cv2.imread(str(p))[..., ::-1] for p in sorted(Path("data/dubai/test/images").iterdir())
    ]
    parts = [np.ascontiguousarray(p[:_TILE, :_TILE]) for p in photos if min(p.shape[:2]) >= _TILE]
    across = -(-side // _TILE)
    tiles = (parts[number % len(parts)] for number in range(across**2))
    if path.suffix == ".tif":
        shape, tile = (side, side, 3), (_TILE, _TILE)
        tifffile.imwrite(path, tiles, shape=shape, dtype="u1", tile=tile, compression="jpeg")
    else:
        rows = [np.hstack([next(tiles) for _ in range(across)]) for _ in range(across)]
        cv2.imwrite(str(path), np.vstack(rows)[:side, :side, ::-1])


def label(model, side, suffix):
    with tempfile.TemporaryDirectory() as folder:
        _write_mosaic(path := Path(folder, f"mosaic{suffix}"), side)
        command = [
            sys.executable,
            "-m",
            "holistic",
            "predict",
            model,
            path,
            "--out",
            f"{folder}/out",
        ]
        environment = {key: value for key, value in os.environ.items() if key != "HOLISTIC_THREADS"}
        began = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if status:
        raise RuntimeError(f"predict failed on {side}x{side}")
    busy = usage.ru_utime + usage.ru_stime
    print(
        f"{side}x{side} {suffix}: {seconds:.0f} s, {busy:.0f} s of CPU, "
        f"{usage.ru_maxrss / 1024:.0f} MB",
        flush=True,
    )


def mosaics():
    for side, suffix in ((2500, ".tif"), (5000, ".tif"), (10_000, ".tif"), (10_000, ".jpg")):
        label(_MODEL, side, suffix)


def gigapixel():
    label(_MODEL, 2**15, ".tif")
