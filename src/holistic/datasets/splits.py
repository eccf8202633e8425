"""Who trains and who is scored in each split, with copies and groups kept on one side.

Splits are `test`, `validation`, `fold<k>` and `all`. `test-50` trains on only 50 of the images.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.copies import clusters, originals
from holistic.datasets.files import some
from holistic.datasets.ingest import Check
from holistic.datasets.shards import given_folds
from holistic.errors import InputError, refuse
from holistic.folds import INNER_FOLDS, Role
from holistic.seeds import stable_hash

log = logging.getLogger(__name__)


def refuse_problems(name: str, catalogue: Catalogue, checks: Mapping[str, Check]) -> None:
    for note in catalogue.notes:
        log.info("%s: %s", name, note)
    unlabelled = {entry.id for entry in catalogue.unlabelled}
    found = (check.problem for check in checks.values() if check.id not in unlabelled)
    problems = [*catalogue.problems, *filter(None, found)]
    refuse(f"The data set {name} cannot be used", problems)


def _teaches(entry: Entry) -> bool:
    """Whether it has a label that a joint model learns from, other than a mask."""
    return entry.is_weak or entry.has("scene") or entry.split == "boxes"


@dataclass(frozen=True)
class Splitter:
    """Splits for the images that have labels of one `kind`, such as `mask` or `depth`."""

    checks: Mapping[str, Check]
    kind: str
    folds: int
    likeness: float
    seed: int

    def _is_read(self, entry: Entry) -> bool:
        return entry.id in self.checks and not self.checks[entry.id].problem

    def _thumbnails(self, entries: Sequence[Entry]) -> list[np.ndarray | None]:
        return [self.checks[entry.id].thumbnail for entry in entries]

    def _clusters(self, entries: Sequence[Entry]) -> np.ndarray:
        return clusters(self._thumbnails(entries), [e.group for e in entries], self.likeness)

    def _strata(self, entries: Sequence[Entry]) -> np.ndarray:
        """Which labels each image has, with one more that all have."""
        checks = [self.checks[entry.id] for entry in entries]
        names = [(check.event if self.kind == "event" else check.scene) or "" for check in checks]
        columns = [np.ones(len(checks)), np.array(names)[:, None] == np.unique(names)]
        if self.kind == "mask":
            classes = max(len(check.pixels) for check in checks if check.pixels is not None)
            columns.append(
                [np.zeros(classes) if c.pixels is None else c.pixels > 0 for c in checks]
            )
        return np.column_stack(columns).astype(float)

    def stratify(
        self, entries: Sequence[Entry], count: int, given: np.ndarray | None = None
    ) -> np.ndarray:
        """A fold for each image. Whole clusters, those with rare labels first, go where their
        labels are scarcest. Images with a `given` fold keep it, and draw their clusters along.
        """
        cluster, strata = self._clusters(entries), self._strata(entries)
        if (distinct := cluster.max() + 1) < count:
            raise InputError(
                f"{len(entries)} images ({some([e.id for e in entries], 3)}) are too few: copies "
                f"and groups leave {distinct} apart, and {count} folds are needed"
            )
        fold = np.full(len(entries), -1) if given is None else given.copy()
        strata /= np.maximum(strata.sum(axis=0), 1)
        held = (fold == np.arange(count)[:, None]) @ strata
        groups = np.split(np.argsort(cluster, kind="stable"), np.cumsum(np.bincount(cluster))[:-1])
        groups.sort(
            key=lambda g: (-strata[g].sum(axis=0).max(), stable_hash(self.seed, entries[g[0]].id))
        )
        for group in groups:
            if len(new := group[fold[group] < 0]):
                share = strata[new].sum(axis=0)
                fold[new] = chosen = (
                    fold[group].max() if len(new) < len(group) else (held @ share).argmin()
                )
                held[chosen] += share
        return fold

    def outer_folds(self, entries: Sequence[Entry]) -> np.ndarray:
        numbers = given_folds(entries)
        if len(numbers) == 1:
            raise InputError(
                f"every image is in fold {numbers[0]}; there must be two or more folds"
            )
        given = np.array([-1 if e.fold is None else numbers.index(e.fold) for e in entries])
        return self.stratify(entries, len(numbers) or self.folds, given)

    def _divide(self, entries: list[Entry], split: str) -> tuple[list[Entry], list[Entry]]:
        scored = np.array([entry.split == "test" for entry in entries])
        if split != "all" and not scored.any():
            scored = self.outer_folds(entries) == (
                int(split[4:]) if split.startswith("fold") else 0
            )
        if split == "validation":
            entries = [entry for entry, test in zip(entries, scored, strict=True) if not test]
            scored = np.array([entry.split == "val" for entry in entries])
            scored = scored if scored.any() else self.stratify(entries, INNER_FOLDS) == 0
        train, test = (
            [entries[i] for i in np.flatnonzero(scored == side)] for side in (False, True)
        )
        return train, test

    def _without_copies(
        self, train: list[Entry], test: Sequence[Check], groups: set[str | None]
    ) -> list[Entry]:
        copied = originals(self._thumbnails(train), [c.thumbnail for c in test], self.likeness)
        reasons = {
            train[i].id: f"it is a copy, or nearly, of {test[j].id}" for i, j in copied.items()
        }
        reasons |= {
            e.id: f"its group {e.group} is scored" for e in train if e.group in groups - {None}
        }
        for name, reason in reasons.items():
            log.info("%s is left out of training: %s", name, reason)
        return [entry for entry in train if entry.id not in reasons]

    def roles(
        self,
        entries: Sequence[Entry],
        split: str,
        avoid: Sequence[Check] = (),
        unlabelled: Sequence[Entry] = (),
    ) -> dict[str, Role]:
        """No copy of a scored image, or of one to `avoid`, trains."""
        split, _, size = split.partition("-")
        train, test = self._divide([entry for entry in entries if entry.has(self.kind)], split)
        test = [entry for entry in test if entry.id in self.checks]
        if self.kind == "mask" and not size:
            scored = ("test", "val") if split == "validation" else ("test",)
            others = [
                e for e in entries if _teaches(e) and not e.has("mask") and e.split not in scored
            ]
            train += [entry for entry in (*others, *unlabelled) if self._is_read(entry)]
        train = self._without_copies(
            train, [*(self.checks[e.id] for e in test), *avoid], {e.group for e in test}
        )
        if size:
            train = self._few(train, int(size))
        if (
            count := sum(entry.has(self.kind) or entry.is_weak for entry in train)
        ) < 2 * INNER_FOLDS:
            raise InputError(
                f"the split {split} has {count} training images; it needs {2 * INNER_FOLDS}"
            )
        roles = {entry.id: Role("test") for entry in test}
        # Photos that are added later leave the folds of those with masks as they were.
        first = [entry for entry in train if entry.has(self.kind) or entry.split == "boxes"]
        folds = np.full(len(train), -1)
        if INNER_FOLDS * 2 <= len(first) < len(train):
            folds[np.isin([e.id for e in train], [e.id for e in first])] = self.stratify(
                first, INNER_FOLDS
            )
        for entry, fold in zip(train, self.stratify(train, INNER_FOLDS, folds), strict=True):
            part = "train" if entry.has(self.kind) or _teaches(entry) else "unlabelled"
            roles[entry.id] = Role("boxes" if entry.split == "boxes" else part, int(fold))
        return dict(sorted(roles.items()))

    def _few(self, train: list[Entry], count: int) -> list[Entry]:
        """Images as a user would choose them: each next one shows the labels seen least so far."""
        train = sorted(train, key=lambda entry: stable_hash(self.seed, "few", entry.id))
        strata, chosen = self._strata(train), np.zeros(len(train), bool)
        for _ in range(min(count, len(train))):
            chosen[np.where(chosen, -1, strata @ (1 + chosen @ strata) ** -2).argmax()] = True
        return sorted((train[i] for i in np.flatnonzero(chosen)), key=lambda entry: entry.id)
