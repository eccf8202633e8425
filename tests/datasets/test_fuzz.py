"""Any damaged label file gives a result or an `InputError`, under a cap on time and memory.

Set HOLISTIC_FUZZ to the number of mutations of each file for a longer search.
"""

import base64
import copy
import io
import json
import os
import random
import re
import subprocess
import sys
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenery import (
    brush,
    coco,
    cvat,
    isat,
    labelme,
    png,
    save_masks,
    save_photos,
    spans,
    studio_task,
    supervisely,
    via,
    views,
    write,
    yolo,
)

from holistic.datasets.layouts import recognise
from holistic.errors import InputError
from projects import read, rle

resource = pytest.importorskip("resource")
MUTATIONS = int(os.environ.get("HOLISTIC_FUZZ", 40))
MEMORY = 10**9
CPU_SECONDS = 20 + MUTATIONS // 2
VIEWS = views(2)
FIRST = VIEWS[0]
VALUES = [
    None,
    True,
    "",
    "x",
    "\ud800",
    "\0",
    "../..",
    "x" * 5000,
    -1,
    0,
    0.5,
    10**7,
    10**30,
    1e308,
]
VALUES += [float("nan"), [], {}, [[]], [0], [1, 2], [[1, 2]], ["a"], {"a": 1}, [10**6] * 6]
WORDS = [
    "",
    "-1",
    "0",
    "nan",
    "1e999",
    "9" * 5000,
    "99999999",
    "\0",
    '"',
    "\n",
    ",",
    "<",
    "é",
    "[]",
    "²",
]


def documents():
    """Valid files by name, and whether the data set has masks as well."""
    content = coco(VIEWS)
    content["annotations"][0] |= {"segmentation": rle(FIRST.mask == 1), "iscrowd": 1}
    content["annotations"][1] |= {"segmentation": {"size": [48, 72], "counts": [9, 47, 3400]}}
    content["annotations"][2] |= {"segmentation": [], "bbox": [1, 2, 3, 4]}
    shapes = [
        {"label": "a", "shape_type": kind, "points": [[3, 4], [9, 9]], "group_id": 1}
        | {"mask": base64.b64encode(png(FIRST.mask)).decode()}
        for kind in ("circle", "rectangle", "line", "point", "mask")
    ]
    xml = """<ellipse label="a" cx="30" cy="24" rx="20" ry="8" rotation="9" z_order="1"/>
        <box label="b" xtl="5" ytl="8" xbr="70" ybr="12"/><polyline label="c" points="4,4;7,40"/>
        <mask label="d" rle="1, 2, 2, 1" left="2" top="3" width="3" height="2"/>"""
    regions = [
        {"rle": brush(FIRST.mask == 2), "brushlabels": ["hut"]},
        {"x": 3, "y": 4, "width": 20, "height": 9, "rotation": 5, "rectanglelabels": ["pond"]},
    ]
    box = "<bndbox><xmin>3</xmin><ymin>4</ymin><xmax>30</xmax><ymax>25</ymax></bndbox>"
    drawn = {
        "coco.json": content,
        "view0.json": labelme(FIRST, shapes) | {"imageData": "AAAA"},
        "cvat.xml": cvat(VIEWS, xml, subset="train"),
        "tasks.json": [studio_task(FIRST, regions), studio_task(VIEWS[1])],
        "via.json": {"a": via(FIRST)},
        "isat/view0.json": isat(FIRST),
        "ann/view0.jpg.json": supervisely(FIRST),
        "labels/view0.txt": yolo(FIRST) + "1 0.5 0.5 0.1 0.1",
        "runs.csv": f"id,ClassId,EncodedPixels\nview0.jpg,1,{spans(FIRST.mask == 2)}\nview1,2,",
    }
    beside_masks = {
        "data.yaml": "path: x\ntrain: images/a\nval: [images]\nnames:\n  0: a\n  1: b",
        "classes.csv": "name,index,colour,object\na,0,#000000,no\nb,1,1 2 3,yes\nc,2,#ff0000,x",
        "labelmap.txt": "background:0,0,0::\na:1,2,3::\nb:4,5,6::",
        "classes.txt": "0 a\n1 b\n2 c",
        "classes.json": {
            "classes": [{"name": "a", "id": 1, "color": "#010203"}, {"name": "b", "id": 2}]
        },
        "splits.csv": "id,split,fold,group\nview0,train,0,a\nview1,test,1,b",
        "scenes.csv": "id,scene\nview0,a\nview1,b",
        "boxes.csv": "id,class,x,y,w,h,difficult\nview0,1,2,3,10,10,0",
        "val.txt": "images/view0.jpg masks/view0.png",
        "Annotations/view0.xml": f"<a><object><name>class_1</name>{box}</object></a>",
    }
    for suffix, kind in (("png", "u1"), ("gif", "u1"), ("tif", "f4"), ("jpg", "u1")):
        name = {"tif": "tiff", "jpg": "jpeg"}.get(suffix, suffix)
        Image.fromarray((FIRST.mask * 100).astype(kind)).save(file := io.BytesIO(), name)
        beside_masks[f"masks/view0.{suffix}"] = file.getvalue()
    np.save(file := io.BytesIO(), FIRST.mask.astype(np.int64))
    beside_masks["masks/view0.npy"] = file.getvalue()
    return [(*item, False) for item in drawn.items()] + [
        (*item, True) for item in beside_masks.items()
    ]


def changed_tree(content, chance):
    """A copy with one value replaced or removed. Each key is as likely as a whole list."""
    parent = tree = [copy.deepcopy(content)]
    key = 0
    while isinstance(node := parent[key], dict | list) and node and chance.random() < 0.85:
        parent, key = (
            node,
            chance.choice(list(node) if isinstance(node, dict) else range(len(node))),
        )
    if chance.random() < 0.2 and parent is not tree:
        del parent[key]
    elif isinstance(node, str) and chance.random() < 0.5:
        parent[key] = changed_bytes(node.encode(), chance).decode("latin-1")
    else:
        parent[key] = chance.choice(VALUES)
    return tree[0]


def changed_bytes(data, chance):
    at = chance.randrange(min(len(data), chance.choice([130, len(data)])))
    return data[:at] + chance.choice([b"", chance.randbytes(chance.randint(1, 3)) + data[at + 1 :]])


def mutated(content, chance):
    if isinstance(content, dict | list) and chance.random() < 0.9:
        return json.dumps(changed_tree(content, chance)).encode()
    if isinstance(content, str) and chance.random() < 0.8:
        pieces = re.split(r"([\w.]+)", content)
        pieces[chance.randrange(len(pieces))] = chance.choice(WORDS)
        return "".join(pieces).encode()
    return changed_bytes(encoded(content), chance)


def encoded(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def attempt(root):
    entry = recognise(root)
    return read(root, **{key: value for key, value in entry.items() if key != "path"})


def fuzz(folder):
    """Prints each failure that is not an `InputError`."""
    warnings.simplefilter("ignore")
    for number, (name, content, has_masks) in enumerate(documents()):
        root = folder / str(number) / "own"
        save_photos(root, VIEWS)
        save_masks(root, (VIEWS[1:] if name.startswith("masks") else VIEWS) * has_masks)
        if name == "data.yaml":
            write(root / "labels/view1.txt", yolo(FIRST))
            (root / "masks/view1.png").unlink()
            (root / "masks/view0.png").unlink()
        write(root / name, "")
        (root / name).write_bytes(encoded(content))
        assert attempt(root)[2] == [], name
        chance = random.Random(zlib.crc32(name.encode()))
        for _ in range(MUTATIONS):
            (root / name).write_bytes(data := mutated(content, chance))
            try:
                with suppress(InputError):
                    attempt(root)
            except Exception as error:
                print(f"{name}: {error!r:.200} from {data!r:.300}")


def test_damaged_files(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    threads = dict.fromkeys(("HOLISTIC_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    done = subprocess.run(
        [sys.executable, __file__, tmp_path],
        env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(paths)},
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]))
