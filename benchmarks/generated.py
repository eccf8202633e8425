"""Larger data sets made from MSRC's photos, written as a user would have them."""

import cv2
import numpy as np

from holistic.config.project import Project
from holistic.datasets.ingest import read_sample
from holistic.parallel import thread_map
from holistic.seeds import generator
from holistic.store.sheets import write_csv


def _write(folder, name, image, mask):
    for kind, suffix, pixels in (("images", "jpg", image[..., ::-1]), ("masks", "png", mask)):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / kind / f"{name}.{suffix}"), pixels)


def _write_classes(folder, classes):
    rows = [(category.name, category.index, category.is_object) for category in classes]
    write_csv(folder / "classes.csv", [("name", "index", "object"), *rows])


def _resized(image, mask, size):
    return cv2.resize(image, size), cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST)


def enlarged(folder, count):
    """Photos and masks blown up to twelve megapixels, without a split."""
    catalogue = Project().catalogue("msrc")

    def write(entry):
        sample, _ = read_sample(catalogue, entry, 320)
        _write(folder, entry.id, *_resized(sample.image, sample.mask, (4242, 2829)))

    thread_map(write, catalogue.entries[::2][:count])
    _write_classes(folder, catalogue.classes)


def multiplied(folder, times):
    """So many views of each photo, cropped, mirrored and tinted at random, in MSRC's split."""
    catalogue = Project().catalogue("msrc")

    def write(entry):
        sample, _ = read_sample(catalogue, entry, 320)
        for view in range(times):
            rng = generator("view", entry.id, view)
            top, left, bottom, right = (rng.uniform(0, 0.15, 4) * np.tile(sample.shape, 2)).astype(
                int
            )
            crop = np.s_[top : -1 - bottom, left : -1 - right]
            image, mask = (a[crop][:, :: (-1) ** view] for a in (sample.image, sample.mask))
            image = (image * rng.uniform(0.85, 1.1, 3)).clip(0, 255).astype(np.uint8)
            _write(folder, f"{entry.id}_{view}", *_resized(image, mask, sample.shape[::-1]))

    thread_map(write, catalogue.entries)
    views = [(f"{entry.id}_{view}", entry) for entry in catalogue.entries for view in range(times)]
    write_csv(
        folder / "splits.csv", [("id", "split", "group"), *((n, e.split, e.id) for n, e in views)]
    )
    write_csv(folder / "scenes.csv", [("id", "scene"), *((n, e.scene) for n, e in views)])
    _write_classes(folder, catalogue.classes)
