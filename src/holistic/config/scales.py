"""The scale of a data set's dense head, which a run must know before it plans its jobs."""

import contextlib
import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.shards import entries_fingerprint
from holistic.datasets.sparse import filled, flooded, is_ample
from holistic.dense.scale import (
    Scale,
    Thinness,
    choose_scale,
    needs_detail,
    outline_sums,
    thinness_of,
    zoomed,
)
from holistic.errors import InputError
from holistic.parallel import thread_map
from holistic.pipeline.feature_sets import FeatureSet
from holistic.seeds import stable_hash
from holistic.settings import Settings
from holistic.store.atomic import write_text
from holistic.store.fingerprint import code_fingerprint, digest
from holistic.windows import Shape

_PHOTOS = 60
_SIDE = 160
"""The photo is read only to place its labels."""
_FLOODED_SIDE = 1344
_UNSEEN_BORDER = 3
"""Scribbles miss small things, so true borders are about so many times as long as theirs."""


def _measure(catalogue: Catalogue, entries: Sequence[Entry]) -> Thinness:
    def one(entry: Entry) -> tuple[bool, tuple[np.ndarray, Shape, bool]] | None:
        with contextlib.suppress(InputError):  # The job that reads it says what is wrong.
            photo = catalogue.load(entry, _SIDE)
            if (labels := catalogue.annotate(entry, photo)).mask is not None:
                if labels.is_partial and is_ample(labels.mask):
                    image = catalogue.load(entry, _FLOODED_SIDE).image
                    sums = outline_sums(flooded(labels.mask, image)) * [[1], [_UNSEEN_BORDER]]
                else:
                    mask = filled(labels.mask) if labels.is_partial else labels.mask
                    sums = outline_sums(mask, labels.instances)
                return labels.is_partial, (sums, photo.shape, bool(photo.layout))
        return None

    found = list(filter(None, thread_map(one, entries)))
    measured = [own for is_partial, own in found if not is_partial] or [own for _, own in found]
    return thinness_of(measured or [(outline_sums(np.zeros((1, 1), np.uint8)), (1, 1), False)])


def measured_thinness(
    catalogue: Catalogue, unused: Sequence[str], options: dict[str, object], cache: Path | None
) -> Thinness:
    """Of some photos with masks that are in none of the `unused` parts. The `cache` keeps it."""
    masked = [e for e in catalogue.entries if e.has("mask") and e.split not in unused]
    entries = sorted(masked, key=lambda e: (e.stands_in, stable_hash("scale", e.id)))[:_PHOTOS]
    known = [repr(catalogue.classes), json.dumps(options, sort_keys=True)]
    key = digest([code_fingerprint(Path(__file__).resolve()), entries_fingerprint(entries), *known])
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if cache:
            return Thinness(**json.loads(cache.read_bytes())[key])
    thinness = _measure(catalogue, entries)
    with contextlib.suppress(OSError):  # Reading results needs no right to write them.
        if cache:
            write_text(cache, json.dumps({key: dataclasses.asdict(thinness)}))
    return thinness


def scale_of(thinness: Thinness, settings: Settings, features: type[FeatureSet]) -> Scale | None:
    """The given scale, or else the chosen one. None if there is to be no head."""
    detail = settings.detail
    is_given = bool(detail.side or detail.scale)
    is_wanted = is_given or features.always_dense or needs_detail(thinness, settings.side)
    if detail.steps == 0 or not is_wanted:
        return None
    scale = Scale(detail.side, detail.scale) if is_given else choose_scale(thinness, settings.side)
    return zoomed(scale, thinness, settings.side) if features.has_backbone else scale
