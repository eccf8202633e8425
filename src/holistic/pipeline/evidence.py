"""The second and third phases: fitting the stages, and observing photos with them.

`stages_of` is the only place that says in which order they run.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from holistic import progress
from holistic.datasets.ingest import Check
from holistic.datasets.labels import ImageLabels
from holistic.dense.scale import Scale
from holistic.detection.rescoring import Rescorer, fit_rescorers, gather_candidates
from holistic.features.patches import Description
from holistic.folds import ALL, Role, cross_fit, members
from holistic.joint.cooccurrence import chow_liu, scene_table
from holistic.joint.evidence import TrainingSet, gather_evidence, gather_truth
from holistic.joint.shift import PixelSample
from holistic.parallel import thread_map, tracked_map
from holistic.pipeline.describe import Described
from holistic.pipeline.detail import fit_dense
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.pixels import Dense
from holistic.pipeline.stages import Observation, Photos, Stage, Training, for_every_fold
from holistic.sample import Category, Sample, object_positions
from holistic.scenes.classifier import SceneClassifier, fit_scene_classifiers
from holistic.segments.boundaries import fit_boundaries
from holistic.segments.hierarchy import Segmenter
from holistic.settings import EvidenceSettings

_FITTING_SHARE = 0.75
"""Of a stage's time; the rest goes to applying it."""
_DENSE_EFFORT = 200


def _fit_segmenter(training: Training) -> list[Segmenter]:
    photos, seed, cuts = training.masked, training.settings.seed, training.settings.segments
    boundaries = fit_boundaries(photos.samples, [each.pixels for each in photos.observations], seed)
    return for_every_fold(
        Segmenter(boundaries, cuts.evidence_weight, cuts.count, cuts.supersegments)
    )


def _segment(segmenter: Segmenter, photo: Observation) -> None:
    photo.regions = segmenter(photo.image, photo.pixels)


def _fit_scene_classifiers(training: Training) -> list[SceneClassifier]:
    labels = training.labels
    return fit_scene_classifiers(
        [photo.scene for photo in training.masked.observations],
        labels.scene,
        labels.scenes,
        labels.present,
        training.masked.fold,
        training.settings.scenes.cost,
    )


def _classify_scene(classifier: SceneClassifier, photo: Observation) -> None:
    vector = photo.scene.vector.astype(np.float32)
    photo.presence_scores = classifier.presence(vector)
    photo.scene_scores = classifier.scene(vector)


def _fit_rescorers(training: Training) -> list[Rescorer]:
    photos, settings = training.masked, training.settings.detection
    proposed = np.array(object_positions(training.classes) if settings.propose else [], np.int64)
    candidates = thread_map(
        lambda photo: gather_candidates(photo.detections, photo.regions, photo.unary, proposed),
        photos.observations,
    )
    truth = [sample.boxes for sample in photos.samples]
    classes = len(training.classes)
    return fit_rescorers(candidates, truth, photos.fold, classes, proposed, settings.candidates)


def _gather(rescorer: Rescorer, photo: Observation) -> None:
    evidence = gather_evidence(
        photo.regions,
        photo.unary,
        photo.presence_scores,
        photo.scene_scores,
        photo.detections,
        rescorer,
    )
    photo.evidence = replace(evidence, cues=photo.cues)


def stages_of(features: FeatureSet | type[FeatureSet]) -> list[Stage]:
    """Every stage from a described photo to the CRF's evidence, in order."""
    own = features.stages()
    return [
        *own.pixels,
        Stage("segments", 5, _segment, "segmenter", _fit_segmenter),
        *own.unary,
        own.detections,
        own.scene,
        Stage("scene classifier", 2, _classify_scene, "scene_classifier", _fit_scene_classifiers),
        Stage("box rescoring", 3, _gather, "rescorer", _fit_rescorers),
    ]


def observe(
    features: FeatureSet, models: Any, image: Sample | np.ndarray, description: Description
) -> Observation:
    """What the fitted stages make of a new sample, or of an RGB image at the working size."""
    photo = Observation(image, description)
    for stage in stages_of(features):
        stage.apply(getattr(models, stage.name) if stage.name else None, photo)
    photo.scratch.clear()
    return photo


def observe_photos(features: FeatureSet, models: Any, photos: Described) -> dict[str, Observation]:
    def one(name: str) -> Observation:
        return observe(features, models, photos.samples[name], photos.descriptions[name])

    return dict(zip(photos.samples, tracked_map(one, photos.samples), strict=True))


@dataclass(frozen=True)
class FittedEvidence:
    """The stages' `models` and any `dense` head, and what they made of each photo held out."""

    models: Any
    dense: Dense | None
    observations: dict[str, Observation]
    training_set: TrainingSet


def _apply_held_out(stage: Stage, models: Sequence[Any], pair: tuple[Observation, int]) -> None:
    photo, fold = pair
    stage.apply(models[fold], photo)
    photo.scratch.clear()


def _training_set(training: Training, pixels: Mapping[int, PixelSample]) -> TrainingSet:
    photos, labels = training.masked, training.labels
    truth = thread_map(
        lambda pair: gather_truth(pair[0], labels.scenes, pair[1].regions, pair[1].evidence),
        zip(photos.samples, photos.observations, strict=True),
    )
    truth = [replace(own, pixels=pixels.get(index)) for index, own in enumerate(truth)]
    variables = np.flatnonzero([not category.is_background for category in training.classes])
    trees = cross_fit(lambda kept: chow_liu(labels.present[kept], variables), photos.fold)
    tables = cross_fit(
        lambda kept: scene_table(labels.present[kept], labels.scene[kept], labels.scenes),
        photos.fold,
    )
    evidence = [photo.evidence for photo in photos.observations]
    return TrainingSet(evidence, truth, photos.fold, trees, tables)


def fit_evidence(
    features: FeatureSet,
    classes: Sequence[Category],
    roles: Mapping[str, Role],
    checks: Mapping[str, Check],
    photos: Described,
    settings: EvidenceSettings,
    scale: Scale | None,
) -> FittedEvidence:
    """Fit each stage on the outputs that the earlier ones gave for photos that they did not see.

    `photos` are the `needed_photos` of the split whose `roles` are given. With a `scale`, a dense
    head is trained last.
    """
    needed = list(photos.samples)
    seen = {name: Observation(photos.samples[name], photos.descriptions[name]) for name in needed}

    def gathered(names: Sequence[str]) -> Photos:
        fold = np.array([roles[name].fold for name in names])
        return Photos(
            [photos.samples[name] for name in names], [seen[name] for name in names], fold
        )

    masked = members(roles, "train")
    labels = ImageLabels.of([checks[name] for name in masked])
    training = Training(classes, gathered(masked), labels, gathered(needed), settings)
    stages, fitted = stages_of(features), {}
    dense_effort = _DENSE_EFFORT if scale else 1
    effort = dense_effort + sum(stage.effort for stage in stages)
    for stage in stages:
        with progress.step(stage.effort / effort, stage.title):
            with progress.step(_FITTING_SHARE):
                models = stage.fit(training)
            with progress.step(1 - _FITTING_SHARE):
                pairs = zip(training.masked.observations, training.masked.fold, strict=True)
                tracked_map(functools.partial(_apply_held_out, stage, models), pairs)
        if stage.name:
            fitted[stage.name] = models[ALL]
    with progress.step(dense_effort / effort, "dense head" if scale else "held-out pixels"):
        dense, pixels = fit_dense(training, photos.tiles, scale, features)
    observations = {name: seen[name] for name in masked}
    record = features.stages().models(**fitted)
    return FittedEvidence(record, dense, observations, _training_set(training, pixels))
