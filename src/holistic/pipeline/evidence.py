"""The stages from a described photo to the CRF's evidence, and observing photos with them.

`stages_of` is the only place that says in which order they run.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from holistic.detection.rescoring import Rescorer, fit_rescorers, gather_candidates
from holistic.features.patches import Description
from holistic.joint.evidence import gather_evidence
from holistic.parallel import thread_map, tracked_map
from holistic.pipeline.describe import Described
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.stages import Observation, Stage, Training, for_every_fold
from holistic.sample import Sample, object_positions
from holistic.scenes.classifier import SceneClassifier, fit_scene_classifiers
from holistic.segments.boundaries import fit_boundaries
from holistic.segments.hierarchy import Segmenter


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
    boxed = {sample.id: sample for sample in training.boxed.samples}
    rows = [index for index, sample in enumerate(photos.samples) if sample.id in boxed]
    candidates = thread_map(
        lambda photo: gather_candidates(photo.detections, photo.regions, photo.unary, proposed),
        [photos.observations[index] for index in rows],
    )
    truth, classes = (
        [boxed[photos.samples[index].id].boxes for index in rows],
        len(training.classes),
    )
    return fit_rescorers(
        candidates, truth, photos.fold[rows], classes, proposed, settings.candidates
    )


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
