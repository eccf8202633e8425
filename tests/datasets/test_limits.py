"""Files past a stated limit are refused by name, in far less memory than reading them takes."""

import base64
import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from projects import save, write_json

resource = pytest.importorskip("resource")
SIDE = 40_000
PHOTO = np.zeros((40, 50, 3), np.uint8)
TRIANGLE = [0, 0, 30, 0, 0, 30]


@pytest.fixture(scope="module")
def huge_png():
    """A whole, valid file of 1.6 billion pixels."""
    Image.new("1", (1, 1)).save(file := io.BytesIO(), "png")

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", SIDE, SIDE, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(bytes(SIDE * (SIDE // 8 + 1)), 1))
    return file.getvalue()[:8] + header + pixels + chunk(b"IEND")


def refusal(folder):
    done = subprocess.run(
        [sys.executable, "-m", "holistic", "init", ".", "--name", "own"],
        cwd=folder,
        env=os.environ | {"HOLISTIC_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def write_coco(folder, annotations):
    content = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": k, "name": f"c{k}"} for k in range(len(annotations))],
        "annotations": [
            {"image_id": 1, "category_id": k, "segmentation": shape}
            for k, shape in enumerate(annotations)
        ],
    }
    save(folder / "a.png", PHOTO)
    write_json(folder / "labels.json", content)


def test_huge_photos_and_masks(tmp_path, huge_png):
    for name in ("images/a.png", "images/b.png", "images/c.png"):
        save(tmp_path / name, PHOTO)
        save(tmp_path / name.replace("images", "masks"), np.eye(40, 50, dtype=np.uint8))
    (tmp_path / "images/a.png").write_bytes(huge_png)
    (tmp_path / "masks/b.png").write_bytes(huge_png)
    save(tmp_path / "images/c.png", Image.new("1", (12000, 12000)))
    message = refusal(tmp_path)
    for name in ("images/a.png", "masks/b.png", "images/c.png"):
        assert f"{name}: has more than 128,000,000 pixels" in message


def test_a_huge_run_length_mask(tmp_path):
    write_coco(tmp_path, [{"size": [SIDE, SIDE], "counts": [5, SIDE**2 - 5]}])
    assert "labels.json: was drawn at 40000x40000" in refusal(tmp_path)


def test_a_huge_brush_stroke(tmp_path, huge_png):
    shape = {"label": "a", "shape_type": "mask", "points": [[0, 0], [9, 9]]}
    shape["mask"] = base64.b64encode(huge_png).decode()
    save(tmp_path / "a.png", PHOTO)
    write_json(tmp_path / "a.json", {"imageHeight": 40, "imageWidth": 50, "shapes": [shape]})
    assert "a.json: has more than 128,000,000 pixels" in refusal(tmp_path)


def test_too_many_categories(tmp_path):
    write_coco(tmp_path, [[TRIANGLE]] * 300)
    assert "labels.json: has 301 classes; the limit is 255" in refusal(tmp_path)


def test_a_photo_in_the_place_of_a_mask(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(900, 900, 3), dtype=np.uint8)
    for folder in ("images", "masks"):
        save(tmp_path / folder / "a.png", noise)
    assert "masks/a.png: has over 255 colours" in refusal(tmp_path)
