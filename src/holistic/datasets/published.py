"""Whether a data set holds the images that a paper's figures were measured on."""

from collections import Counter
from collections.abc import Mapping, Sequence

from holistic.datasets.catalogue import Entry
from holistic.datasets.ingest import Check

_MSRC = {"train": 276, "val": 59, "test": 256}
_IMAGES: dict[str, dict] = {
    "msrc": _MSRC,
    "msrc_clean": _MSRC,
    "voc2010": {"train": 964, "test": 964},
    "scene8": {None: 2688},
    "uiuc_sports": {None: 1579},
    "make3d": {None: 400},
    "achanta": {None: 1000},
}


def is_published(name: str, entries: Sequence[Entry], checks: Mapping[str, Check]) -> bool:
    """`checks` holds what was read of each of the `entries`."""
    splits = Counter(e.split for e in entries if e.split != "boxes" and e.id in checks)
    return splits == _IMAGES.get(name)
