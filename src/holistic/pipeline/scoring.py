"""The fifth phase: answers for the scored photos, and what they got right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from holistic.boxes import rescale
from holistic.evaluation.instances import MaskOutcome, mask_outcome
from holistic.evaluation.methods import (
    Labelling,
    baseline_outcomes,
    joint_outcome,
    rescorer_outcome,
    without_crf,
)
from holistic.evaluation.outcomes import Outcome, RowKey, box_outcome
from holistic.features.scores import PixelScores
from holistic.instance_map import InstanceMap
from holistic.instances.matching import true_areas
from holistic.instances.truth import Instances, instances_in, true_instances
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.parallel import tracked_map
from holistic.pipeline.describe import Described
from holistic.pipeline.objects import ObjectFinder, RankedBoxes
from holistic.pipeline.pixels import Dense, Overview, Tiling, decode, pixel_probabilities
from holistic.pipeline.stages import Observation
from holistic.sample import Category, Sample, object_positions, resize_labels
from holistic.segments.regions import Regions


def _with_objects(
    outcome: Outcome, sample: Sample, finder: ObjectFinder, labels: np.ndarray, truth: Instances
) -> tuple[Outcome, RankedBoxes]:
    """With its masks. If a head found them, their extents replace the CRF's boxes."""
    numbers, extents = (instances := finder.instances()).whole(labels)
    outcome = replace(outcome, masks=_masks(instances, numbers, truth))
    ranked = finder.boxes(instances, extents)
    ranked = replace(ranked, corners=rescale(ranked.corners, sample.full_shape, sample.shape))
    if not finder.has_head:
        return outcome, ranked
    boxes = ranked.corners, ranked.label, ranked.probability
    chosen = box_outcome(sample, *(column[ranked.on] for column in boxes))
    return replace(
        outcome, ranked=box_outcome(sample, *boxes), chosen=outcome.chosen and chosen
    ), ranked


def _masks(instances: InstanceMap, numbers: np.ndarray, truth: Instances) -> MaskOutcome:
    return mask_outcome(numbers, instances.label, instances.probability, instances.accepted, truth)


def _pieces(
    name: str, finder: ObjectFinder, labels: np.ndarray, objects: Sequence[int], truth: Instances
) -> Iterator[Outcome]:
    """The controls: connected pieces of the same labels, by area and as the head scores them."""
    pieces = instances_in(labels, objects)
    masks = mask_outcome(pieces.numbers, pieces.label, true_areas(pieces), len(pieces.label), truth)
    yield Outcome(name, "pieces", masks=masks)
    if finder.has_head:
        scored = finder.instances(separate=False)
        yield Outcome(name, "pieces_scored", masks=_masks(scored, scored.whole(labels)[0], truth))


def score_baselines(
    classes: Sequence[Category],
    scenes: Sequence[str],
    dense: Dense | None,
    photos: Described,
    observations: Mapping[str, Observation],
    ablations: bool,
) -> tuple[dict[str, Labelling], list[Outcome]]:
    """The pixel model's labels, and the outcomes of each task on its own."""

    def of_photo(name: str) -> tuple[Labelling, list[Outcome]]:
        sample, photo = photos.samples[name], observations[name]
        seen = photo.overview(sample.full_shape)
        outputs = pixel_probabilities(dense, seen, Tiling.of(photos.tiles(name), seen.image))
        labels, evidence = outputs.classes.best()[0], photo.evidence
        observed = labels, photo.pixels, photo.regions, evidence, photo.detections
        outcomes = list(baseline_outcomes(sample, classes, scenes, *observed, ablations))
        if objects := object_positions(classes):
            finder = ObjectFinder(dense, outputs, objects, seen, *without_crf(evidence))
            truth = true_instances(sample, objects)
            outcomes.append(
                _with_objects(rescorer_outcome(sample, evidence), sample, finder, labels, truth)[0]
            )
        no_boxes = np.zeros((0, 4)), np.zeros(0, np.int64)
        return Labelling(resize_labels(labels, sample.shape), *no_boxes, None), outcomes

    judged = dict(zip(photos.samples, tracked_map(of_photo, photos.samples), strict=True))
    outcomes = [outcome for _, own in judged.values() for outcome in own]
    return {name: labelling for name, (labelling, _) in judged.items()}, outcomes


def score_joint(
    row: RowKey,
    classes: Sequence[Category],
    model: JointModel,
    dense: Dense | None,
    photos: Described,
    pixels: Mapping[str, PixelScores],
    regions: Mapping[str, Regions],
    evidence: Mapping[str, Evidence],
) -> tuple[dict[str, Labelling], list[Outcome]]:
    """One row's answer for each photo, and its outcomes."""

    def of_photo(name: str) -> tuple[Labelling, list[Outcome]]:
        sample, patches = photos.samples[name], photos.descriptions[name].patches
        observed = pixels[name], regions[name], evidence[name]
        seen = Overview(sample.full_shape, sample.image, patches, *observed)
        found, answer = decode(model, dense, seen, Tiling.of(photos.tiles(name), seen.image))
        labels, objects = found.classes.best()[0], object_positions(classes)
        labelling, outcome = joint_outcome(row, model, sample, labels, evidence[name], answer)
        if not outcome.ranked:
            return labelling, [outcome]
        finder = ObjectFinder(dense, found, objects, seen, answer.box_probability, answer.on)
        truth = true_instances(sample, objects)
        outcome, boxes = _with_objects(outcome, sample, finder, labels, truth)
        controls = _pieces(name, finder, labels, objects, truth) if row == ("full", None) else ()
        labelling = replace(labelling, corners=boxes.corners[boxes.on], label=boxes.label[boxes.on])
        return labelling, [outcome, *controls]

    judged = dict(zip(photos.samples, tracked_map(of_photo, photos.samples), strict=True))
    outcomes = [outcome for _, own in judged.values() for outcome in own]
    return {name: labelling for name, (labelling, _) in judged.items()}, outcomes
