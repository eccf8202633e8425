"""The first phase: photos read at the working size, and described by a feature set.

With a cache, neither step is repeated for a photo whose content and settings are the same.
"""

import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.ingest import Check, ingest
from holistic.datasets.photos import Photo
from holistic.features.patches import Description
from holistic.parallel import thread_count, thread_map
from holistic.pipeline.feature_sets import FeatureSet, code_of
from holistic.pipeline.tiles import Tile
from holistic.progress import track
from holistic.sample import Sample
from holistic.store.cache import PhotoCache
from holistic.store.fingerprint import PACKAGE, checksum, code_fingerprint

_PHOTOS_A_THREAD = 8


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Described:
    """Some photos' samples and descriptions by id, and a function that fetches one's `tiles`."""

    samples: Mapping[str, Sample]
    descriptions: Mapping[str, Description]
    tiles: Callable[[str], Sequence[Tile]] = lambda name: []


def _batches[Item](items: Sequence[Item]) -> list[Sequence[Item]]:
    size = _PHOTOS_A_THREAD * thread_count()
    return [items[start : start + size] for start in range(0, len(items), size)]


def _loading_through(cache: PhotoCache, catalogue: Catalogue) -> Catalogue:
    code = code_fingerprint(PACKAGE / "datasets/photos.py")

    def load(entry: Entry, side: int) -> Photo:
        try:
            key = cache.key(f"{code} {side}", checksum(entry.files["image"]))
        except KeyError, OSError:  # It is generated, or the reader will say what is wrong.
            return catalogue.load(entry, side)
        if (photo := cache.get(key, Photo)) is None:
            photo = catalogue.load(entry, side)
            if max(photo.shape) > side:  # A smaller photo's file is its own best copy.
                cache.put(key, photo)
        return photo

    return replace(catalogue, load=load)


def read_photos(
    catalogue: Catalogue, entries: Sequence[Entry], side: int, cache: PhotoCache | None = None
) -> tuple[dict[str, Sample], dict[str, Check]]:
    """The samples of the entries that can be read, and a check of every entry, by id."""
    catalogue = _loading_through(cache, catalogue) if cache else catalogue
    batches = [ingest(catalogue, batch, side) for batch in track(_batches(entries))]
    return (
        {sample.id: sample for samples, _ in batches for sample in samples},
        {check.id: check for _, checks in batches for check in checks},
    )


def compute_once[Record](
    compute: Callable[[Sequence[np.ndarray]], list[Record]],
    kind: type[Record],
    samples: Mapping[str, Sample],
    method: str | None,
    cache: PhotoCache | None,
) -> dict[str, Record]:
    """`compute` on the samples' images, less those that the cache has from the same `method`."""
    found: dict[str, Record] = {}
    keys = {}
    if cache and method:
        for name, sample in samples.items():
            keys[name] = cache.key(method, hashlib.sha256(sample.image_png).hexdigest())
            if (record := cache.get(keys[name], kind)) is not None:
                found[name] = record
    missing = [name for name in samples if name not in found]
    log.info("Describing %d photos; %d are in the cache", len(missing), len(found))
    for names in track(_batches(missing)):
        images = thread_map(lambda name: samples[name].image, names)
        for name, record in zip(names, compute(images), strict=True):
            found[name] = record
            if cache and method:
                cache.put(keys[name], record)
    return {name: found[name] for name in samples}


def method_of(features: FeatureSet, name: str) -> str | None:
    """All that a description depends on besides its photo; None if it is not worth keeping."""
    code = code_of(features, name)
    backbone = features.backbone.source if features.backbone else None
    return code and f"{name} {code} {backbone} {features.backbone_side}"


def describe_photos(
    features: FeatureSet, samples: Mapping[str, Sample], cache: PhotoCache | None = None
) -> Described:
    """The samples, with what the joint model's stages need of each."""
    method = method_of(features, "describe") if cache else None
    return Described(samples, compute_once(features.describe, Description, samples, method, cache))
