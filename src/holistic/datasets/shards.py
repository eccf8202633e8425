"""How a data set divides into jobs and splits, known from its listing alone."""

from collections.abc import Sequence

from holistic.datasets.catalogue import Catalogue, Entry
from holistic.seeds import stable_hash
from holistic.store.fingerprint import digest, files_fingerprint

SHARD_PATTERN = r"\d+of\d+"
SPLIT_PATTERN = r"(test|validation|fold\d+|all)(-\d+)?"


def used_entries(entries: Sequence[Entry], evaluate_on: str) -> list[Entry]:
    """Those that a run opens. A validation run leaves the test photos out."""
    return [entry for entry in entries if evaluate_on == "test" or entry.split != "test"]


def unlabelled_entries(catalogue: Catalogue, evaluate_on: str, most: int) -> list[Entry]:
    """At `most` so many photos that teach without a label. None is of a part that is scored."""
    scored = ("test",) if evaluate_on == "test" else ("test", "val")
    free = [e for e in catalogue.unlabelled if e.split not in scored and catalogue.classes]
    return sorted(free, key=lambda entry: stable_hash("unlabelled", entry.id))[:most]


def shard_entries(entries: Sequence[Entry], size: int) -> dict[str, list[Entry]]:
    """Shards such as `1of4`, by a hash of the id.

    The count is a power of two, so that it seldom changes as images are added.
    """
    count = 1 << (max(len(entries) - 1, 0) // size).bit_length()
    shards: dict[str, list[Entry]] = {}
    for entry in entries:
        shards.setdefault(f"{stable_hash(entry.id) % count + 1}of{count}", []).append(entry)
    return dict(sorted(shards.items()))


def entries_fingerprint(entries: Sequence[Entry]) -> str:
    """A hash of all that the entries' samples are made from."""
    labels = (
        repr((e.id, e.scene, e.inline, e.boxes, e.points, e.tags, e.stands_in)) for e in entries
    )
    return digest([files_fingerprint(path for e in entries for path in e.files.values()), *labels])


def splits_fingerprint(catalogue: Catalogue) -> str:
    """A hash of all that splitting takes from the listing."""
    entries = (*catalogue.entries, *catalogue.unlabelled)
    return digest([*(repr((e.id, e.split, e.fold, e.group)) for e in entries), *catalogue.problems])


def given_folds(entries: Sequence[Entry]) -> list[int]:
    return sorted({entry.fold for entry in entries if entry.fold is not None})


def scored_splits(entries: Sequence[Entry], folds: int, evaluate_on: str) -> list[str]:
    """The splits whose test images make the tables."""
    if evaluate_on == "validation":
        return ["validation"]
    if any(entry.split == "test" for entry in entries):
        return ["test"]
    return [f"fold{index}" for index in range(len(given_folds(entries)) or folds)]


def model_split(scored: Sequence[str]) -> str:
    """The split whose model is saved: the scored one, or with folds, a refit on everything."""
    return scored[0] if len(scored) == 1 else "all"
