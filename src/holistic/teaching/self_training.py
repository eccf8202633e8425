"""Self-training on patches: fit on what is labelled, guess the rest, and fit again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic import progress
from holistic.features.appearance import Appearance
from holistic.learners.linear import log_softmax, softmax
from holistic.learners.network import Network, Schedule, cross_entropy, fit_network
from holistic.parallel import thread_map
from holistic.sample import Sample
from holistic.seeds import generator
from holistic.teaching.guesses import FORBIDDEN, SURE, guessed
from holistic.teaching.knowledge import Knowledge, complete_classes, named_classes
from holistic.teaching.likeness import Kinship, neighbours_of
from holistic.unaries.patch_classifier import patch_areas
from holistic.unaries.sampling import class_weights

_ROUNDS = 3
_SCHEDULE = Schedule(hidden=256, steps=500, rate=2e-3, decay=1.0, dropout=0.4)
_MOST_PATCHES = 120_000
_BALANCE = 0.15
_LABELLED_SHARE = 0.25
"""Real labels make up at least this share of a batch, however few they are."""
_BOX_CORE = 0.25
"""Before there is a classifier, a box stands for its class this far from its centre, each way."""
_BACKGROUND_SHARE = 0.5
"""A class with more of the masks' pixels is a background, which self-training tends to spread."""
_LEAST_ALLOWED = 0.3
_EVENING = 0.3
_TELLING_PHOTOS = 10
_LEAST_EXPECTED = 0.7
_MOST_BIAS = 4.0
_BIAS_STEPS = 25
_BIAS_PATCHES = 50_000
_VOTE_WEIGHT = 2
_LEAST_VOTE = 0.01


@dataclass(frozen=True)
class Pupil:
    sample: Sample
    appearance: Appearance

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its grid of patches."""
        return self.appearance.grid.shape[:2]


def _box_seeds(known: Knowledge, shape: tuple[int, ...], unboxed: np.ndarray) -> np.ndarray:
    """Targets (patches, classes): each box's middle, and outside all, the only `unboxed` class."""
    seeds = np.zeros((*shape[:2], len(unboxed)), np.float32)
    if len(known.boxes.label) and unboxed.sum() == 1:
        seeds[:] = unboxed
    for where in known.windows(shape):
        seeds[where] = 0
    for (rows, columns), label in zip(known.windows(shape), known.boxes.label, strict=True):
        down, across = (int((0.5 - _BOX_CORE) * (p.stop - p.start)) for p in (rows, columns))
        seeds[
            rows.start + down : rows.stop - down,
            columns.start + across : columns.stop - across,
            label,
        ] = 1
    flat = seeds.reshape(-1, len(unboxed))
    return flat * (flat.sum(axis=1, keepdims=True) == 1)


def _aligning_bias(logits: np.ndarray, masked: np.ndarray) -> np.ndarray:
    """What lifts rare classes in `logits` (patches, classes). Self-training would lose them.

    Each should get 0.7 of its share of the `masked` areas (photos, classes). The fewer photos show
    a class, the less those shares tell, so they are evened out by a power of down to 0.3.
    """
    areas, photos = masked.sum(axis=0), float(np.median(np.count_nonzero(masked, axis=0)))
    largest, expected = areas.argmax(), areas ** max(_EVENING, photos / (photos + _TELLING_PHOTOS))
    expected[largest] = 0
    expected *= _LEAST_EXPECTED * (1 - areas[largest] / areas.sum()) / max(expected.sum(), 1e-9)
    bias = np.zeros(len(areas), np.float32)
    for _ in range(_BIAS_STEPS):
        ratio = (expected + 1e-9) / (softmax(logits + bias).mean(axis=0) + 1e-9)
        bias = (bias + np.log(ratio)).clip(0, _MOST_BIAS).astype(np.float32)
    return bias


def _voted(logits: np.ndarray, votes: np.ndarray, largest: int) -> np.ndarray:
    """With `votes` choosing among the classes other than the `largest`.

    That one keeps its margin over the best of them, since it would win the vote on small things.
    """
    others = np.arange(logits.shape[-1]) != largest
    weighed = (logits + _VOTE_WEIGHT * np.log(votes + _LEAST_VOTE))[..., others]
    lost = logits[..., others].max(axis=-1, keepdims=True) - weighed.max(axis=-1, keepdims=True)
    voted = logits.copy()
    voted[..., others] = weighed + lost
    return voted


class Teacher:
    """It learns from all the `pupils`, and guesses the patches of those with partial labels."""

    def __init__(self, pupils: Sequence[Pupil], classes: int, seed: int) -> None:
        self.pupils, self._classes, self._seed = pupils, classes, seed
        self.partial = [index for index, pupil in enumerate(pupils) if pupil.sample.is_partial]
        self._labelled = thread_map(self._labelled_shares, pupils)
        masks = [
            own for own, p in zip(self._labelled, pupils, strict=True) if not p.sample.is_partial
        ]
        self._masked = np.reshape(
            [own.sum(axis=0, dtype=np.float32) for own in masks], (-1, classes)
        )
        areas = self._masked.sum(axis=0)
        self._lacks_background = bool(masks) and areas.max() <= _BACKGROUND_SHARE * areas.sum()
        self._named = {k: named_classes(pupils[k].sample, classes) for k in self.partial}
        found = thread_map(
            lambda k: neighbours_of(pupils[k].appearance, pupils[k].sample.image), self.partial
        )
        self._neighbours = dict(zip(self.partial, found, strict=True))
        self.known = self._knowledge({})
        self._logits: dict[int, np.ndarray] = {}

    def _labelled_shares(self, pupil: Pupil) -> np.ndarray:
        areas = patch_areas(pupil.sample.mask, self._classes, pupil.shape)
        return (areas / np.maximum(areas.sum(axis=1, keepdims=True), 1)).astype(np.float16)

    def _knowledge(self, complete: dict[str, np.ndarray]) -> dict[int, Knowledge]:
        return {
            k: Knowledge.of(self.pupils[k].sample, self._named[k], complete, self._classes)
            for k in self.partial
        }

    def _fit(self, guesses: dict[int, np.ndarray], number: int) -> Network:
        rng, most = generator(self._seed, "teacher", number), _MOST_PATCHES // len(self.pupils) + 1
        inputs, targets, is_real = [], [], []
        for index, (pupil, labelled) in enumerate(zip(self.pupils, self._labelled, strict=True)):
            real = labelled.any(axis=1)
            own = np.where(real[:, None], labelled, guesses.get(index, 0))
            for part, count in ((real, 4 * most), (own.any(axis=1) & ~real, most)):
                rows = rng.permutation(np.flatnonzero(part))[:count]
                inputs.append(pupil.appearance.rows[rows])
                targets.append(own[rows].astype(np.float32))
                is_real.append(real[rows])
        wanted, real = np.vstack(targets), np.concatenate(is_real)
        wanted *= class_weights(wanted.sum(axis=0), _BALANCE)
        given = np.flatnonzero(real) if real.any() else np.arange(len(real))

        def draw(count: int) -> np.ndarray:
            some = int(_LABELLED_SHARE * count)
            return np.append(rng.choice(given, some), rng.integers(len(real), size=count - some))

        return fit_network(
            np.vstack(inputs), self._classes, cross_entropy(wanted), _SCHEDULE, rng, draw
        )

    def guess(self, index: int, offsets: np.ndarray | float = 0.0) -> np.ndarray:
        """A grid of one photo's probabilities, with any grid of `offsets` added to its logits.

        With no background to take it, what looks like none of the allowed classes gets zeros.
        """
        logits = self._logits[index].astype(np.float32) + offsets
        labelled = self._labelled[index].astype(np.float32)
        found = guessed(logits, self.known[index], labelled, self._neighbours[index])
        if self._lacks_background:
            own = softmax(self._logits[index].astype(np.float32))
            allowed = own.reshape(found.shape) @ ~self.known[index].absent
            found[allowed[self._neighbours[index]].mean(axis=1) < _LEAST_ALLOWED] = 0
        return found.reshape(logits.shape)

    def _targets(self, index: int) -> np.ndarray:
        found = self.guess(index).reshape(-1, self._classes)
        return ((found == found.max(axis=1, keepdims=True)) & (found > SURE)).astype(np.float16)

    def _predict(self, network: Network) -> None:
        def of_photo(index: int) -> np.ndarray:
            logs = log_softmax(network(self.pupils[index].appearance.grid.astype(np.float32)))
            return logs.astype(np.float16)

        self._logits = dict(zip(self.partial, thread_map(of_photo, self.partial), strict=True))

    def _shares(self, index: int) -> np.ndarray:
        """A photo's classes (patches, classes), as labelled or as far as they are guessed."""
        if index not in self._logits:
            return self._labelled[index].astype(np.float32)
        return softmax(self._possible(index)).reshape(-1, self._classes)

    def _possible(self, index: int) -> np.ndarray:
        return self._logits[index].astype(np.float32) - FORBIDDEN * self.known[index].absent

    def _revise(self, unplaced: Sequence[int], kinship: Kinship) -> None:
        """Let the kin of `unplaced` photos vote, then lift what is rarer than in the masks."""
        everyone, background = range(len(self.pupils)), int(self._masked.sum(axis=0).argmax())
        votes = kinship.votes(thread_map(self._shares, everyone), ~np.isin(everyone, self.partial))
        for k in unplaced:
            own = votes[k][kinship.regions[k]].reshape(self._logits[k].shape)
            self._logits[k] = _voted(self._logits[k], own, background)
        stride = sum(len(self._labelled[k]) for k in unplaced) // _BIAS_PATCHES + 1
        some = [
            self._possible(k).reshape(-1, self._classes)[k % stride :: stride] for k in unplaced
        ]
        bias = _aligning_bias(np.vstack(some), self._masked).astype(np.float16)
        self._logits |= {index: self._logits[index] + bias for index in unplaced}

    def learn(self) -> None:
        """At first, boxes stand for the classes that no mask shows."""
        boxed = np.any(
            [named.get("boxes", np.zeros(self._classes)) for named in self._named.values()], axis=0
        )
        has_masks = len(self.partial) < len(self.pupils)
        is_seeded = has_masks & np.any([own.any(axis=0) for own in self._labelled], axis=0)
        targets = {
            k: _box_seeds(self.known[k], self.pupils[k].shape, ~boxed) * ~is_seeded
            for k in self.partial
        }
        unplaced = [k for k, named in self._named.items() if set(named) <= {"tags"}]
        has_contrast = np.count_nonzero(self._masked.any(axis=0)) > 1
        is_revised = bool(unplaced) and has_contrast and not self._lacks_background
        kinship = Kinship.of([own.appearance for own in self.pupils]) if is_revised else None
        for number in range(_ROUNDS):
            with progress.step(1 / _ROUNDS):
                self._predict(self._fit(targets, number))
            if number == 0:
                found = [
                    softmax(own.astype(np.float32)).reshape(-1, self._classes)
                    for own in self._logits.values()
                ]
                self.known = self._knowledge(complete_classes(list(self._named.values()), found))
            if kinship:
                self._revise(unplaced, kinship)
            if number < _ROUNDS - 1:
                targets = dict(
                    zip(self.partial, thread_map(self._targets, self.partial), strict=True)
                )
