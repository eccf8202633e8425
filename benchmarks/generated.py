"""Larger data sets made from the shared photos, written as a user would have them."""

import cv2
import numpy as np

from holistic.boxes import rescale
from holistic.config.project import Project
from holistic.datasets.ingest import read_sample
from holistic.parallel import thread_map
from holistic.seeds import generator
from holistic.store.atomic import write_text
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


def _view(sample, rng):
    """A random crop, mirrored and tinted, at the sample's size, with its mask and boxes."""
    height, width = sample.shape
    top, left, bottom, right = (rng.uniform(0, 0.2, 4) * np.tile(sample.shape, 2)).astype(int)
    way = rng.choice([-1, 1])
    crop = np.s_[top : height - bottom, left : width - right]
    image, mask = (each[crop][:, ::way] for each in (sample.image, sample.mask))
    image = (image * rng.uniform(0.85, 1.1, 3)).clip(0, 255).astype(np.uint8)
    corners = rescale(sample.boxes.corners - [left, top, left, top], mask.shape, sample.shape)
    if way < 0:
        corners[:, [0, 2]] = width - corners[:, [2, 0]]
    return *_resized(image, mask, (width, height)), corners.clip(0, [width, height] * 2)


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
            image, mask, _ = _view(sample, generator("view", entry.id, view))
            _write(folder, f"{entry.id}_{view}", image, mask)

    thread_map(write, catalogue.entries)
    views = [(f"{entry.id}_{view}", entry) for entry in catalogue.entries for view in range(times)]
    write_csv(
        folder / "splits.csv", [("id", "split", "group"), *((n, e.split, e.id) for n, e in views)]
    )
    write_csv(folder / "scenes.csv", [("id", "scene"), *((n, e.scene) for n, e in views)])
    _write_classes(folder, catalogue.classes)


def mostly_unlabelled(folder, count):
    """Sixty of MSRC's photos with masks, a third for testing, and `count` views of the others."""
    catalogue = Project().catalogue("msrc")
    samples = thread_map(lambda entry: read_sample(catalogue, entry, 320)[0], catalogue.entries)
    for number, sample in enumerate(samples[::10]):
        _write(folder / ("train" if number % 3 else "test"), sample.id, sample.image, sample.mask)
    del samples[::10]

    def write(number):
        image, *_ = _view(samples[number % len(samples)], generator("view", number))
        cv2.imwrite(str(folder / f"train/images/{number}.jpg"), image[..., ::-1])

    thread_map(write, range(count))
    _write_classes(folder, catalogue.classes)


def voc2010_sized(folder):
    """VOC2010's 964 + 964 masks and 10,103 boxed photos, as views of VOC2007's photos."""
    catalogue = Project().catalogue("voc2007")
    pools = {
        scored: [
            read_sample(catalogue, e, 500)[0]
            for e in catalogue.entries
            if (e.split == "test") == scored
        ]
        for scored in (False, True)
    }
    names = [f"{number:05d}" for number in range(10_103)]
    lists = {
        "Segmentation/train": names[:964],
        "Segmentation/val": names[964:1928],
        "Main/trainval": names,
    }
    for name, ids in lists.items():
        write_text(folder / f"ImageSets/{name}.txt", "\n".join(ids))
    for kind in ("JPEGImages", "SegmentationClass"):
        (folder / kind).mkdir()

    def write(name):
        pool = pools[964 <= int(name) < 1928]
        sample = pool[int(name) % len(pool)]
        image, mask, corners = _view(sample, generator("view", name))
        cv2.imwrite(str(folder / f"JPEGImages/{name}.jpg"), image[..., ::-1])
        if int(name) < 1928:
            cv2.imwrite(str(folder / f"SegmentationClass/{name}.png"), mask)
        objects = [
            f"<object><name>{catalogue.classes[label].name}</name><bndbox><xmin>{left + 1}</xmin>"
            f"<ymin>{top + 1}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
            for (left, top, right, bottom), label in zip(
                corners.astype(int), sample.boxes.label, strict=True
            )
            if min(right - left, bottom - top) > 2
        ]
        write_text(
            folder / f"Annotations/{name}.xml", f"<annotation>{''.join(objects)}</annotation>"
        )

    thread_map(write, names)
