"""Weak labels in training: the masks that are guessed for them, first alone and then by the CRF."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from holistic.boxes import rescale
from holistic.crf.examples import HIDDEN
from holistic.datasets.masks import boxes_of_components
from holistic.datasets.sparse import is_ample
from holistic.dense.scale import Scale
from holistic.errors import InputError
from holistic.features.grid import at_cells, resize
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Truth
from holistic.joint.loss import known_labels
from holistic.joint.model import Crf
from holistic.parallel import thread_map
from holistic.pipeline.describe import Described
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.stages import Observation
from holistic.sample import Category, Sample
from holistic.teaching.guesses import with_guessed_mask
from holistic.teaching.knowledge import Knowledge, named_classes
from holistic.teaching.likeness import familiar
from holistic.teaching.self_training import Pupil, Teacher

_BELIEF_WEIGHT = 0.75
_LEAST_BELIEF = 1e-3
_LEAST_SHARE_ALLOWED = 0.3
"""A segment may take a boxed class if so much of it lies in that class's boxes."""

log = logging.getLogger(__name__)


def _refuse_unplaced(samples: Sequence[Sample], classes: Sequence[Category]) -> None:
    tagged = {label for sample in samples for label in sample.tags or []}
    for sample in samples if tagged else ():
        named = named_classes(replace(sample, tags=None), len(classes))
        tagged -= {int(label) for own in named.values() for label in np.flatnonzero(own)}
    if tagged:
        names = ", ".join(classes[label].name for label in sorted(tagged))
        raise InputError(
            f"no training photo shows where to find {names}, and a tag does not say that: "
            "add a click, a box or a mask of each, or list them under `ignore`"
        )


def _guesses_would_blur(samples: Sequence[Sample], scale: Scale | None) -> bool:
    """Whether the labels teach finer things than a guess, which is made of patches, could show."""
    is_fine = scale and (
        scale.factor or any(scale.working(s.full_shape) > s.shape for s in samples)
    )
    return bool(is_fine) and any(is_ample(s.mask) for s in samples)


def with_boxes_of_pieces(sample: Sample, objects: Sequence[int]) -> Sample:
    """Unless it has boxes, it gets those of its mask's connected pieces."""
    if sample.full_boxes is not None:
        return sample
    boxes = boxes_of_components(sample.mask, objects)
    corners = rescale(boxes.corners, sample.shape, sample.full_shape)
    return replace(sample, full_boxes=replace(boxes, corners=corners))


class Teaching:
    """The training photos, then the unlabelled ones that are used, with any guessed masks.

    Attributes:
        real: their samples as they were labelled.
        samples: the same with guessed masks, which no score or weight is chosen on.
    """

    def __init__(
        self,
        features: FeatureSet,
        classes: Sequence[Category],
        photos: Described,
        labelled: Sequence[str],
        unlabelled: Sequence[str],
        scale: Scale | None,
        seed: int,
    ) -> None:
        self.real = [photos.samples[name] for name in labelled]
        self.samples, self._teacher = list(self.real), None
        self._classes = len(classes)
        _refuse_unplaced(self.real, classes)
        has_partial = any(sample.is_partial for sample in self.real)
        if not (has_partial or unlabelled) or _guesses_would_blur(self.real, scale):
            return

        def pupil(name: str) -> Pupil:
            sample = photos.samples[name]
            return Pupil(sample, features.appearance(sample, photos.descriptions[name]))

        pupils = thread_map(pupil, labelled)
        if others := thread_map(pupil, unlabelled):
            is_familiar = familiar(*([p.appearance for p in own] for own in (pupils, others)))
            log.info(
                "%d of %d unlabelled photos are like the others", is_familiar.sum(), len(others)
            )
            pupils += [own for own, keep in zip(others, is_familiar, strict=True) if keep]
        if any(own.sample.is_partial for own in pupils):
            self.real = [own.sample for own in pupils]
            self._teacher = Teacher(pupils, len(classes), seed)
            self._teacher.learn()
            self.samples = self._guess({})

    @property
    def has_guesses(self) -> bool:
        return self._teacher is not None

    def _guess(self, offsets: Mapping[int, np.ndarray]) -> list[Sample]:
        def one(index: int) -> Sample:
            if not (self._teacher and (sample := self.real[index]).is_partial):
                return self.real[index]
            probabilities = self._teacher.guess(index, offsets.get(index, 0.0))
            return with_guessed_mask(sample, probabilities, self._teacher.known[index])

        return thread_map(one, range(len(self.real)))

    def _known(self, index: int) -> Knowledge:
        if self._teacher:
            return self._teacher.known[index]
        sample = self.real[index]
        return Knowledge.of(sample, named_classes(sample, self._classes), {}, self._classes)

    def with_knowledge(self, index: int, truth: Truth, seen: Observation) -> Truth:
        """With what partial labels say of the CRF's variables, and what they leave open."""
        if not self.real[index].is_partial:
            return truth
        known, regions = self._known(index), seen.regions
        allowed = np.tile(~known.absent, (regions.count, 1))
        for label in np.flatnonzero(known.boxed).tolist():
            inside = at_cells(known.allowed(label, seen.shape)).astype(np.float32)
            shares = regions.sums(inside[..., None])[:, 0] / regions.areas
            allowed[:, label] = shares >= min(_LEAST_SHARE_ALLOWED, shares.max())
        allowed |= ~allowed.any(axis=1, keepdims=True)
        label = seen.evidence.label[seen.evidence.variable]
        is_told = (known.absent | known.boxed)[label] | (truth.hit != 0)
        return replace(
            truth,
            hit=np.where(is_told, truth.hit, HIDDEN).astype(np.int8),
            present=np.select([known.present, known.absent], [1, 0], HIDDEN),
            allowed=allowed,
        )

    def consult(
        self,
        crf: Crf,
        observations: Sequence[Observation],
        truths: Sequence[Truth],
        statistics: Sequence[tuple[PresenceTree, SceneTable]],
    ) -> list[Sample]:
        """The samples guessed again, with the CRF's beliefs given each photo's labels."""
        assert self._teacher
        pupils = self._teacher.pupils

        def offsets(index: int) -> np.ndarray:
            seen = observations[index]
            given = known_labels(truths[index], seen.evidence, crf.structure)
            beliefs = crf.states(seen.evidence, *statistics[index], given).segment_beliefs
            logs = _BELIEF_WEIGHT * np.log(beliefs + _LEAST_BELIEF).astype(np.float32)
            return resize(logs[at_cells(seen.regions.segment)], pupils[index].shape)

        partial = self._teacher.partial
        return self._guess(dict(zip(partial, thread_map(offsets, partial), strict=True)))
