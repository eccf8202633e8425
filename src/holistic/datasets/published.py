"""Whether a data set holds the images that a paper's figures were measured on."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

from holistic.datasets.catalogue import Entry
from holistic.datasets.ingest import Check

_DIGESTS = {
    "msrc": "d45cc6ceae0aef92",
    "msrc_clean": "f10df4bc20cc9a6b",
    "scene8": "b424873724e6872d",
    "uiuc_sports": "be125505436d2079",
}
"""`labels_digest` of the real sets. It ignores the photos' pixels, which mirrors save again."""
_COUNTS: dict[str, dict[str | None, int]] = {
    "voc2010": {"train": 964, "test": 964},
    "make3d": {None: 400},
    "achanta": {None: 1000},
}
"""The images in each split of the sets for which we have no digest."""


def labels_digest(entries: Sequence[Entry], checks: Mapping[str, Check]) -> str:
    """A hash of each image's name, split, scene and pixels of each class, wherever it lies."""
    rows = []
    for entry in entries:
        pixels = checks[entry.id].pixels
        counts = None if pixels is None else pixels.tolist()
        name = entry.id.rpartition("/")[2]
        rows.append(repr((name, entry.split, entry.fold, entry.group, entry.scene, counts)))
    return hashlib.sha256("\n".join(sorted(rows)).encode()).hexdigest()[:16]


def is_published(name: str, entries: Sequence[Entry], checks: Mapping[str, Check]) -> bool:
    """`checks` holds what was read of each of the `entries`."""
    scored = [entry for entry in entries if entry.split != "boxes"]
    if any(entry.id not in checks or checks[entry.id].problem for entry in scored):
        return False
    if name in _DIGESTS:
        return labels_digest(scored, checks) == _DIGESTS[name]
    return Counter(entry.split for entry in scored) == _COUNTS.get(name)
