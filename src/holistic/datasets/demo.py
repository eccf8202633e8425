"""Synthetic scenes with every kind of label.

Context matters in them: water looks like sky, sand like road, and a boat much like a car.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from holistic.boxes import Boxes, extent
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.photos import Photo
from holistic.sample import Category, working_image
from holistic.seeds import generator

_LOOKS = {  # Legend colour, typical colour, and grain across and down in pixels.
    "sky": ("#8ecae6", (135, 165, 200), (30, 14)),
    "grass": ("#52a447", (105, 135, 80), (2, 4)),
    "water": ("#1d5fa8", (120, 155, 185), (14, 4)),
    "road": ("#6c6c75", (135, 128, 118), (4, 3)),
    "sand": ("#e0c07a", (150, 138, 112), (5, 3)),
    "sheep": ("#f4f1de", (190, 180, 160), (3, 3)),
    "camel": ("#b5651d", (175, 155, 125), (4, 4)),
    "boat": ("#e63946", (150, 90, 90), (12, 9)),
    "car": ("#ffb703", (145, 95, 95), (12, 9)),
}
_OUTLINES = {  # On a grid of 20 by 20.
    "sheep": "0 4 3 0 6 4 17 3 20 8 18 13 18 20 15 20 14 14 9 14 8 20 5 20 4 9",
    "camel": "0 2 3 0 6 7 12 1 17 6 20 9 19 20 16 20 15 13 10 13 9 20 6 20 3 7",
    "boat": "0 9 6 9 7 0 14 0 15 9 20 9 17 20 4 20",
    "car": "0 9 4 8 7 0 15 0 17 8 20 9 20 16 18 16 16 20 13 16 7 16 4 20 2 16 0 16",
}
SCENES = {  # The ground, its object, and what is going on when there is one.
    "farm": ("grass", "sheep", "herding"),
    "desert": ("sand", "camel", "trekking"),
    "harbour": ("water", "boat", "sailing"),
    "street": ("road", "car", "driving"),
}
NAMES = list(_LOOKS)
CLASSES = [Category(i, name, _LOOKS[name][0], name in _OUTLINES) for i, name in enumerate(NAMES)]
HEIGHT, WIDTH = 120, 160


@dataclass(frozen=True)
class _Recipe:
    kinds: ClassVar = ("mask", "depth", "saliency")
    seed: int


def _surface(name: str, rng: np.random.Generator) -> np.ndarray:
    _, colour, grain = _LOOKS[name]
    across, down = np.array(grain) * rng.lognormal(0, 0.45, 2)
    coarse = rng.normal(0, 14, (int(HEIGHT / down) + 2, int(WIDTH / across) + 2))
    return cv2.resize(coarse, (WIDTH, HEIGHT))[..., None] + colour + rng.normal(0, 15, 3)


@functools.lru_cache(maxsize=8)
def render(name: str, scene: str, seed: int) -> tuple[np.ndarray, Annotation]:
    rng, (ground, thing, event) = generator(seed, "demo", name), SCENES[scene]
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    horizon = (
        rng.uniform(25, 60)
        + rng.normal(0, 0.1) * (x - WIDTH / 2)
        + 3 * np.sin(x / rng.uniform(9, 30))
    )
    mask = np.where(y < horizon, NAMES.index("sky"), NAMES.index(ground)).astype(np.uint8)
    if ground != "grass" and rng.random() < 0.4:
        mask[y > rng.uniform(85, 110) + rng.normal(0, 0.25) * (x - WIDTH / 2)] = NAMES.index(
            "grass"
        )
    image, rows = np.zeros((HEIGHT, WIDTH, 3)), []
    for label in np.unique(mask):
        image[mask == label] = _surface(NAMES[label], rng)[mask == label]
    depth = np.minimum(
        (250 if ground in ("water", "sand") else 150) / np.maximum(y - horizon, 1), 20
    )
    for centre in [[], [80], [42, 118]][rng.choice(3, p=[0.15, 0.55, 0.3])]:
        size = rng.uniform(52, 72) * np.array([1, rng.uniform(0.6, 0.75)])
        foot = rng.uniform(75, 115)
        outline = np.array(_OUTLINES[thing].split(), float).reshape(-1, 2) / 20 - (0.5, 1)
        outline = (outline + rng.normal(0, 0.025, outline.shape)) * size * (rng.choice([-1, 1]), 1)
        place = (centre + rng.uniform(-1, 1) * (40 if centre == 80 else 6), foot)
        region = cv2.fillPoly(np.zeros_like(mask), [(outline + place).astype(np.int32)], 1) > 0
        image[region], mask[region] = _surface(thing, rng)[region], NAMES.index(thing)
        depth[region] = depth[int(foot), int(place[0])]
        rows.append((*extent(region), NAMES.index(thing), False))
    image = cv2.GaussianBlur(image * rng.uniform(0.75, 1.2), (0, 0), 0.7) + rng.normal(
        0, 5, image.shape
    )
    return image.clip(0, 255).astype(np.uint8), Annotation(
        mask,
        Boxes.from_rows(rows),
        mask == NAMES.index(thing),
        depth[2::4, 2::4].astype(np.float32),
        event if rows else "resting",
    )


def _rendered(entry: Entry) -> tuple[np.ndarray, Annotation]:
    return render(entry.id, entry.scene, entry.inline.seed)


def catalogue(root: Path, options: Options) -> Catalogue:
    scenes, recipe = list(SCENES), _Recipe(options.get("seed", 0))
    splits = ("train", "train", "test", "train", "val", "test")
    return Catalogue(
        [
            Entry(
                f"{number:04d}",
                {},
                splits[number // 4 % 6],
                scene=scenes[number % 4],
                inline=recipe,
            )
            for number in range(options["count"])
        ],
        CLASSES,
        lambda entry, photo: _rendered(entry)[1],
        lambda entry, side: Photo(working_image(_rendered(entry)[0], side), (HEIGHT, WIDTH)),
        caption="The data is synthetic: these figures say nothing about photographs.",
    )
