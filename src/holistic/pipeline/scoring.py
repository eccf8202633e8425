"""The fifth phase: answers for the scored photos, and what they got right."""

from collections.abc import Mapping, Sequence

import numpy as np

from holistic.evaluation.methods import Labelling, baseline_outcomes, joint_outcome
from holistic.evaluation.outcomes import Outcome, RowKey
from holistic.features.scores import PixelScores
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.parallel import tracked_map
from holistic.pipeline.describe import Described
from holistic.pipeline.pixels import Dense, Overview, Tiling, decode, pixel_probabilities
from holistic.pipeline.stages import Observation
from holistic.sample import Category, resize_labels
from holistic.segments.regions import Regions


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
        labels, _ = pixel_probabilities(
            dense, seen, Tiling.of(photos.tiles(name), seen.image)
        ).best()
        observed = labels, photo.pixels, photo.regions, photo.evidence, photo.detections
        no_boxes = np.zeros((0, 4)), np.zeros(0, np.int64)
        return (
            Labelling(resize_labels(labels, sample.shape), *no_boxes, None),
            list(baseline_outcomes(sample, classes, scenes, *observed, ablations)),
        )

    judged = dict(zip(photos.samples, tracked_map(of_photo, photos.samples), strict=True))
    outcomes = [outcome for _, own in judged.values() for outcome in own]
    return {name: labelling for name, (labelling, _) in judged.items()}, outcomes


def score_joint(
    row: RowKey,
    model: JointModel,
    dense: Dense | None,
    photos: Described,
    pixels: Mapping[str, PixelScores],
    regions: Mapping[str, Regions],
    evidence: Mapping[str, Evidence],
) -> tuple[dict[str, Labelling], list[Outcome]]:
    """One row's answer for each photo, and its outcome."""

    def of_photo(name: str) -> tuple[Labelling, Outcome]:
        sample, patches = photos.samples[name], photos.descriptions[name].patches
        observed = pixels[name], regions[name], evidence[name]
        seen = Overview(sample.full_shape, sample.image, patches, *observed)
        found, answer = decode(model, dense, seen, Tiling.of(photos.tiles(name), seen.image))
        return joint_outcome(row, model, sample, found.best()[0], evidence[name], answer)

    judged = tracked_map(of_photo, photos.samples)
    return {outcome.id: answer for answer, outcome in judged}, [outcome for _, outcome in judged]
