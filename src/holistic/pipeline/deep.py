"""The stages on a frozen backbone's patch features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.detection.detections import Detections
from holistic.detection.rescoring import Rescorer
from holistic.detection.votes import (
    BoxVoter,
    Examples,
    examples_of,
    fit_box_voter,
    patches_an_object,
)
from holistic.features.patches import Patches
from holistic.folds import chosen, cross_fit
from holistic.instances.truth import true_instances
from holistic.learners.network import Network
from holistic.parallel import thread_map
from holistic.pipeline.stages import (
    Observation,
    OwnStages,
    ShapeMask,
    Stage,
    Training,
    for_every_fold,
)
from holistic.sample import object_positions, resize_labels
from holistic.scenes.classifier import SceneClassifier, SceneFeatures
from holistic.segments.hierarchy import Segmenter
from holistic.unaries.patch_classifier import fit_patch_classifier, patch_scores
from holistic.unaries.unary import pooled_unary

_MASKS_A_PHOTO = 2
_ASPECTS = (0.2, 5)


@dataclass(frozen=True)
class DeepModels:
    """The model of each stage: the patch `classifier`, the `segmenter`, the `detector`, the
    `scene_classifier` and the box `rescorer`.
    """

    classifier: Network
    segmenter: Segmenter
    detector: BoxVoter | None
    scene_classifier: SceneClassifier
    rescorer: Rescorer


def _patches(photo: Observation) -> Patches:
    assert photo.description.patches
    return photo.description.patches


def _fit_classifiers(training: Training) -> list[Network]:
    photos, settings = training.masked, training.settings

    def fit(kept: np.ndarray) -> Network:
        return fit_patch_classifier(
            chosen(photos.samples, kept),
            list(map(_patches, chosen(photos.observations, kept))),
            len(training.classes),
            balance=settings.unaries.balance,
            steps=settings.unaries.steps,
            seed=settings.seed,
        )

    return cross_fit(fit, photos.fold)


def _score_pixels(classifier: Network, photo: Observation) -> None:
    photo.pixels = patch_scores(_patches(photo), classifier, photo.shape)


def _pool(_: None, photo: Observation) -> None:
    photo.unary = pooled_unary(photo.regions, photo.pixels)


def _fit_detectors(training: Training) -> Sequence[BoxVoter | None]:
    if not (objects := object_positions(training.classes)):
        return for_every_fold(None)
    photos, settings = training.boxed, training.settings
    most = patches_an_object(photos.samples)

    def of_photo(index: int) -> Examples:
        sample, patches, numbers = photos.samples[index], _patches(photos.observations[index]), None
        if sample.instance_runs is not None:
            whole = true_instances(sample, objects).numbers
            numbers = resize_labels(whole, patches.levels.shape).ravel()
        return examples_of(sample, patches, numbers, most, settings.seed)

    examples = thread_map(of_photo, range(len(photos.samples)))
    depth = _patches(photos.observations[0]).levels.shape[2]

    def fit(kept: np.ndarray) -> BoxVoter:
        steps = settings.detection.steps
        return fit_box_voter(
            chosen(examples, kept), depth, objects, steps=steps, seed=settings.seed
        )

    return cross_fit(fit, photos.fold)


def _detect(detector: BoxVoter | None, photo: Observation) -> None:
    if detector:
        photo.detections, photo.cues = detector(_patches(photo), photo.pixels, photo.shape)


def _describe_scene(_: None, photo: Observation) -> None:
    photo.scene = SceneFeatures.of(_patches(photo).vector)


def _shape_masks(models: DeepModels, detections: Sequence[Detections]) -> list[ShapeMask]:
    """Each box has its own mask, so a class is shown by the mean of its best ones."""
    best = Detections.join(
        [found.take(np.arange(len(found.label))[:_MASKS_A_PHOTO]) for found in detections], None
    )
    sides = best.corners[:, 2:] - best.corners[:, :2]
    aspect = (sides[:, 1] / sides[:, 0]).clip(*_ASPECTS)
    return [
        (
            int(k),
            best.shape[best.label == k].mean(axis=0),
            float(np.median(aspect[best.label == k])),
        )
        for k in np.unique(best.label)
    ]


STAGES = OwnStages(
    DeepModels,
    pixels=[Stage("pixel classifier", 40, _score_pixels, "classifier", _fit_classifiers)],
    unary=[Stage("pooling", 1, _pool)],
    detections=Stage("detectors", 35, _detect, "detector", _fit_detectors),
    scene=Stage("scene features", 1, _describe_scene),
    shape_masks=_shape_masks,
)
