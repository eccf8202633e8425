"""The CRF as Yao et al. print it, and the ladder from there to ours, on a split's observations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic import progress
from holistic.detection.context import ContextRescorer, fit_context_rescorer
from holistic.detection.detections import Detections
from holistic.detection.rescoring import fit_rescorers, gather_candidates
from holistic.evaluation.methods import detector_outcome, joint_outcome
from holistic.evaluation.outcomes import AS_WRITTEN, Outcome, RowKey
from holistic.features.scores import PixelScores
from holistic.folds import ALL, chosen, cross_fit
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.departures import IN_THE_EVIDENCE
from holistic.joint.evidence import (
    Evidence,
    TrainingSet,
    evidence_of,
    gather_evidence,
    gather_truth,
)
from holistic.joint.training import fit_joint
from holistic.parallel import thread_map
from holistic.sample import Category, Sample
from holistic.segments.boundaries import fit_boundaries
from holistic.segments.contours import contour_map, thresholds_for
from holistic.segments.regions import Regions
from holistic.settings import EvidenceSettings, JointSettings
from holistic.unaries.unary import Unary, pooled_unary

_NO_CLASSES = np.zeros(0, np.int64)
_UNCALIBRATED = -10
"""Added to margins that stand for logits, so that a box without a variable ranks last."""
_PASTED_SCORE = -0.5
"""A box's mask is pasted if its score is over halfway from the SVM's negative margin to 0."""


@dataclass(frozen=True)
class Seen:
    """A photo as the default stages observed it: held out in an inner `fold`, or as a new one."""

    sample: Sample
    fold: int
    pixels: PixelScores
    regions: Regions
    detections: Detections
    evidence: Evidence


@dataclass(frozen=True)
class Study:
    """A split's `photos`, of which the first `trained` train, and its class statistics.

    With `context_boxes`, the paper's rows take context-rescored boxes.
    """

    classes: Sequence[Category]
    photos: Sequence[Seen]
    trained: int
    trees: Sequence[PresenceTree]
    tables: Sequence[SceneTable]
    settings: EvidenceSettings
    context_boxes: bool

    @property
    def _training(self) -> Sequence[Seen]:
        return self.photos[: self.trained]

    @property
    def _fold(self) -> np.ndarray:
        return np.array([photo.fold for photo in self._training])

    def _contour_regions(self) -> list[Regions]:
        """Cut at the two thresholds that give training photos the usual numbers on average."""
        cuts = self.settings.segments
        model = fit_boundaries([p.sample for p in self._training], None, self.settings.seed)
        maps = thread_map(lambda photo: contour_map(photo.sample.image, model), self.photos)
        counts = [cuts.count, min(cuts.count, cuts.supersegments)]
        thresholds = thresholds_for(maps[: self.trained], counts)
        return [each.regions(thresholds) for each in maps]

    def _in_context(self, photos: Sequence[Seen]) -> list[Detections]:
        """Each photo's boxes, rescored by machines that did not see it."""

        def fit(kept: np.ndarray) -> ContextRescorer:
            own = chosen(self._training, kept)
            found, samples = [p.detections for p in own], [p.sample for p in own]
            shapes, truth = [s.shape for s in samples], [s.boxes for s in samples]
            return fit_context_rescorer(found, shapes, truth, len(self.classes))

        needed = {photo.fold for photo in photos} != {ALL}
        rescorers = cross_fit(fit, self._fold) if needed else [fit(self._fold != ALL)]
        return [rescorers[p.fold](p.detections, p.sample.shape) for p in photos]

    def _with_own_boxes(self, regions: list[Regions], unaries: list[Unary]) -> list[Evidence]:
        """The detector's best boxes get the variables, and their margins stand for logits."""
        found = [photo.detections for photo in self.photos]
        if self.context_boxes:
            found = [boxes.take(boxes.from_detector) for boxes in self._in_context(self.photos)]

        def gather(index: int) -> Evidence:
            cut, unary, default = regions[index], unaries[index], self.photos[index].evidence
            candidates = gather_candidates(found[index], cut, unary, _NO_CLASSES)
            logits = (candidates.boxes.margin + _UNCALIBRATED,) * 2
            most = self.settings.detection.candidates
            return evidence_of(
                cut, unary, default.presence, default.scene, candidates, logits, most
            )

        return thread_map(gather, range(len(self.photos)))

    def _with_rescored_boxes(self, unaries: list[Unary]) -> list[Evidence]:
        """As the default's, but with no boxes that regions propose."""
        pairs = list(zip(self.photos, unaries, strict=True))
        rescorers = fit_rescorers(
            [
                gather_candidates(photo.detections, photo.regions, unary, _NO_CLASSES)
                for photo, unary in pairs[: self.trained]
            ],
            [photo.sample.boxes for photo in self._training],
            self._fold,
            len(self.classes),
            _NO_CLASSES,
            self.settings.detection.candidates,
        )
        return [
            gather_evidence(
                p.regions,
                unary,
                p.evidence.presence,
                p.evidence.scene,
                p.detections,
                rescorers[p.fold],
            )
            for p, unary in pairs
        ]

    def _observed(self, printed: Sequence[str]) -> tuple[list[Regions], list[Evidence]]:
        """Each photo's regions and evidence, without the departures named in `printed`."""
        regions = [photo.regions for photo in self.photos]
        unaries = [Unary(photo.evidence.unary) for photo in self.photos]
        if "ward_regions" in printed:
            regions = self._contour_regions()
        if "stacked_unary" in printed:
            unaries = list(
                map(pooled_unary, regions, [photo.pixels for photo in self.photos], strict=True)
            )
        if "rescorer" in printed:
            return regions, self._with_own_boxes(regions, unaries)
        if "proposals" in printed:
            return regions, self._with_rescored_boxes(unaries)
        return regions, [photo.evidence for photo in self.photos]

    def _outcomes(
        self, row: RowKey, settings: JointSettings, regions: list[Regions], evidence: list[Evidence]
    ) -> list[Outcome]:
        scenes = self.tables[ALL].scenes
        truth = [
            gather_truth(photo.sample, scenes, regions[index], evidence[index])
            for index, photo in enumerate(self._training)
        ]
        data = TrainingSet(evidence[: self.trained], truth, self._fold, self.trees, self.tables)
        model, _ = fit_joint(data, self.classes, settings)

        def score(index: int) -> Outcome:
            answer = model.infer(evidence[index])
            labels, sample = answer.segment[regions[index].segment], self.photos[index].sample
            return joint_outcome(row, model, sample, labels, evidence[index], answer)[1]

        return thread_map(score, range(self.trained, len(self.photos)))

    def crfs(self, rows: Mapping[RowKey, JointSettings]) -> Iterator[Outcome]:
        """Train each row's CRF, and score its segments' labels."""
        printed, observed = None, None
        for row, settings in rows.items():
            with progress.step(1 / len(rows), " ".join(filter(None, row))):
                own = [name for name in IN_THE_EVIDENCE if name in settings.printed]
                if observed is None or own != printed:
                    printed, observed = own, self._observed(own)
                outcomes = self._outcomes(row, settings, *observed)
            yield from outcomes

    def detectors(self) -> Iterator[Outcome]:
        """The detector alone and with context rescoring, as in the paper's Tables 2 and 4."""
        scored = self.photos[self.trained :]
        if not any(category.is_object for category in self.classes):
            return
        for photo, rescored in zip(scored, self._in_context(scored), strict=True):
            for method, boxes in (("detector", photo.detections), ("detector_context", rescored)):
                pasted = np.flatnonzero(boxes.score > _PASTED_SCORE)
                outcome = detector_outcome(photo.sample, self.classes, boxes, pasted)
                yield replace(outcome, method=method, variant=AS_WRITTEN)
