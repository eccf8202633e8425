"""Which photos of a checked data set train a joint model, and which are scored."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass

from holistic.boxes import Boxes
from holistic.datasets.catalogue import Catalogue
from holistic.datasets.ingest import Check
from holistic.datasets.splits import Splitter, refuse_problems
from holistic.datasets.task_splits import TaskSet
from holistic.folds import Role, members
from holistic.sample import Sample
from holistic.seeds import stable_hash
from holistic.settings import SplitSettings

ENOUGH_OBJECTS = 550
"""Of one class. Without any one fold, that still leaves the 400 that a part model learns from."""


@dataclass(frozen=True)
class SampleBoxes:
    """The part of a `Sample` that `needed_photos` reads, so that its pictures can stay on disk."""

    full_boxes: Boxes | None


def checked_set(
    name: str,
    catalogue: Catalogue,
    checks: Mapping[str, Check],
    kind: str,
    folds: int,
    settings: SplitSettings,
) -> TaskSet:
    """The data set, ready to split by labels of one `kind`. All its problems are raised at once."""
    refuse_problems(name, catalogue, checks)
    return TaskSet(
        name, catalogue.entries, Splitter(checks, kind, folds, settings.likeness, settings.seed)
    )


def assign_roles(
    name: str,
    catalogue: Catalogue,
    checks: Mapping[str, Check],
    split: str,
    settings: SplitSettings,
) -> dict[str, Role]:
    dataset = checked_set(name, catalogue, checks, "mask", settings.folds, settings)
    return dataset.splitter.roles(dataset.entries, split, unlabelled=catalogue.unlabelled)


def needed_photos(
    roles: Mapping[str, Role],
    boxes: Mapping[str, SampleBoxes | Sample],
    seed: int,
    detected: Container[int] | None = None,
) -> list[str]:
    """The training and unlabelled photos, and as many boxed ones as give each class enough.

    `detected` holds the positions of the classes that get detectors, if not all objects do.
    """

    def labels(name: str) -> list[int]:
        own = (boxes[name].full_boxes or Boxes()).label.tolist()
        return [label for label in own if detected is None or label in detected]

    needed = members(roles, "train")
    seen = Counter(label for name in needed for label in labels(name))
    for name in sorted(members(roles, "boxes"), key=lambda name: stable_hash(seed, "boxes", name)):
        if any(seen[label] < ENOUGH_OBJECTS for label in labels(name)):
            needed.append(name)
            seen.update(labels(name))
    return sorted(needed + members(roles, "unlabelled"))
