"""Counts of touching discs and rods, and what instances cost in training and prediction."""

import tempfile
import time
from pathlib import Path

import numpy as np

import holistic
from cells import photographed, scattered, write_cells

_SIZES = ((200, 512), (2000, 1620))
"""Objects, and the side of a picture that holds them as densely."""


def _busy(function, *arguments, **options):
    began = time.process_time()
    return function(*arguments, **options), time.process_time() - began


def cells():
    rng = np.random.default_rng(3)
    truths = [scattered(count, rng) for count in rng.integers(20, 301, 20)]
    photos = [photographed(numbers, rng) for numbers in truths]
    with tempfile.TemporaryDirectory() as folder:
        write_cells(Path(folder), {"train": 30}, seed=2)
        settings = {"features": "deep", "mask_values": "instances"}
        for name, more in (("without instances", {"objects": []}), ("with instances", {})):
            model, training = _busy(holistic.train, folder, **settings, **more)
            model.predict(photos[0])
            found, seconds = _busy(model.predict, photos)
            print(f"{name}: training {training:.0f} s, {seconds / len(photos):.2f} s a photo")
    true = np.array([numbers.max() for numbers in truths], int)
    errors = np.abs([len(each.objects) for each in found] - true)
    print(f"counts are off by {errors.sum() / true.sum():.1%}, at worst {max(errors / true):.1%}")
    for count, side in _SIZES:
        numbers = scattered(count, rng, (side, side))
        answer, seconds = _busy(model.predict, photographed(numbers, rng))
        print(
            f"{numbers.max()} objects: {len(answer.objects)} found in {seconds:.1f} s", flush=True
        )
