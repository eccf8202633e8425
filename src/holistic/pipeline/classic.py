"""The stages of the hand-crafted features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.detection.detections import Detections
from holistic.detection.latent_svm import fit_part_models
from holistic.detection.part_model import PartModels
from holistic.detection.rescoring import Rescorer
from holistic.features.vocabulary import Vocabulary, describe, fit_vocabulary, word_maps
from holistic.folds import chosen, cross_fit
from holistic.learners.linear import Linear
from holistic.pipeline.stages import (
    Observation,
    OwnStages,
    ShapeMask,
    Stage,
    Training,
    for_every_fold,
)
from holistic.sample import Sample, object_positions
from holistic.scenes.classifier import SceneClassifier, SceneFeatures
from holistic.scenes.pyramid import Dictionary, fit_dictionary, scene_vector
from holistic.segments.hierarchy import Segmenter
from holistic.settings import DetectionSettings
from holistic.unaries.regions import fit_region_classifiers, score_regions
from holistic.unaries.stacking import Stacker, fit_stackers, stacking_features
from holistic.unaries.textonboost import TextonBoost, fit_textonboost, textonboost_scores


@dataclass(frozen=True)
class ClassicModels:
    """The model of each stage: the `vocabulary`, `textonboost`, the `segmenter`, the
    `region_classifier` and `stacker` of the unary, the `detector`, the scene `dictionary`, the
    `scene_classifier` and the box `rescorer`.
    """

    vocabulary: Vocabulary
    textonboost: TextonBoost
    segmenter: Segmenter
    region_classifier: Linear
    stacker: Stacker
    detector: PartModels | None
    dictionary: Dictionary
    scene_classifier: SceneClassifier
    rescorer: Rescorer


def _fit_vocabulary(training: Training) -> list[Vocabulary]:
    settings = training.settings
    return for_every_fold(
        fit_vocabulary(training.masked.samples, settings.unaries.words, settings.seed)
    )


def _find_words(vocabulary: Vocabulary, photo: Observation) -> None:
    photo.scratch["descriptors"] = descriptors = describe(photo.image, vocabulary)
    photo.notes.update(vocabulary=vocabulary, words=word_maps(descriptors, vocabulary))


def _fit_textonboost(training: Training) -> list[TextonBoost]:
    photos, settings = training.masked, training.settings
    words = [photo.notes["words"] for photo in photos.observations]

    def fit(kept: np.ndarray) -> TextonBoost:
        return fit_textonboost(
            chosen(photos.samples, kept),
            chosen(words, kept),
            len(training.classes),
            rounds=settings.unaries.rounds,
            cells=settings.unaries.cells,
            seed=settings.seed,
        )

    return cross_fit(fit, photos.fold)


def _score_pixels(model: TextonBoost, photo: Observation) -> None:
    photo.pixels = textonboost_scores(photo.notes.pop("words"), model)


def _fit_region_classifier(training: Training) -> list[Linear]:
    photos = training.masked
    return fit_region_classifiers(
        photos.samples,
        [photo.regions for photo in photos.observations],
        photos.observations[0].notes["vocabulary"],
        len(training.classes),
        photos.fold,
        penalty=training.settings.unaries.region_penalty,
        seed=training.settings.seed,
    )


def _score_regions(classifier: Linear, photo: Observation) -> None:
    vocabulary = photo.notes["vocabulary"]
    descriptors = photo.scratch.get("descriptors") or describe(photo.image, vocabulary)
    scores = score_regions(descriptors, vocabulary, photo.regions, classifier)
    photo.notes["stacking"] = stacking_features(photo.regions, photo.pixels, scores)


def _fit_stacker(training: Training) -> list[Stacker]:
    photos = training.masked
    class_areas = [
        photo.regions.class_areas(sample.mask, len(training.classes))
        for photo, sample in zip(photos.observations, photos.samples, strict=True)
    ]
    return fit_stackers(
        [photo.notes["stacking"] for photo in photos.observations],
        class_areas,
        photos.fold,
        balance=training.settings.unaries.balance,
        seed=training.settings.seed,
    )


def _stack(stacker: Stacker, photo: Observation) -> None:
    photo.unary = stacker(photo.notes.pop("stacking"))


def fit_detector(
    samples: Sequence[Sample], names: dict[int, str], settings: DetectionSettings, seed: int
) -> PartModels:
    """Part models for the classes at the positions in `names`."""
    return fit_part_models(
        samples,
        names,
        components=settings.components,
        rounds=settings.rounds,
        cost=settings.cost,
        seed=seed,
    )


def _fit_detectors(training: Training) -> Sequence[PartModels | None]:
    names = {k: training.classes[k].name for k in object_positions(training.classes)}
    if not names:
        return for_every_fold(None)
    photos, settings = training.boxed, training.settings
    return cross_fit(
        lambda kept: fit_detector(
            chosen(photos.samples, kept), names, settings.detection, settings.seed
        ),
        photos.fold,
    )


def _detect(detector: PartModels | None, photo: Observation) -> None:
    if detector:
        photo.detections = detector(photo.image)


def _fit_dictionary(training: Training) -> list[Dictionary]:
    settings = training.settings
    return for_every_fold(
        fit_dictionary(training.masked.samples, settings.scenes.atoms, settings.seed)
    )


def _describe_scene(dictionary: Dictionary, photo: Observation) -> None:
    photo.scene = SceneFeatures.of(scene_vector(photo.image, dictionary))


def _shape_masks(models: ClassicModels, detections: Sequence[Detections]) -> list[ShapeMask]:
    components = models.detector.components if models.detector else []
    return [(c.label, c.shape, c.proposal.shape[0] / c.proposal.shape[1]) for c in components]


STAGES = OwnStages(
    ClassicModels,
    pixels=[
        Stage("visual words", 5, _find_words, "vocabulary", _fit_vocabulary),
        Stage("TextonBoost", 15, _score_pixels, "textonboost", _fit_textonboost),
    ],
    unary=[
        Stage("region classifier", 15, _score_regions, "region_classifier", _fit_region_classifier),
        Stage("stacking", 3, _stack, "stacker", _fit_stacker),
    ],
    detections=Stage("detectors", 45, _detect, "detector", _fit_detectors),
    scene=Stage("scene features", 7, _describe_scene, "dictionary", _fit_dictionary),
    shape_masks=_shape_masks,
)
