"""The second phase: fitting the stages by inner fold, and then the dense head."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from holistic import progress
from holistic.datasets.ingest import Check
from holistic.datasets.labels import ImageLabels
from holistic.dense.scale import Scale
from holistic.folds import ALL, Role, cross_fit, members
from holistic.joint.cooccurrence import chow_liu, scene_table
from holistic.joint.evidence import TrainingSet, Truth, gather_truth
from holistic.joint.training import train_crf
from holistic.parallel import thread_map, tracked_map
from holistic.pipeline.describe import Described
from holistic.pipeline.detail import fit_dense
from holistic.pipeline.evidence import stages_of
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.pixels import Dense
from holistic.pipeline.stages import Observation, Photos, Stage, Training
from holistic.pipeline.teaching import Teaching, with_boxes_of_pieces
from holistic.sample import VOID, Category, Sample, object_positions
from holistic.settings import EvidenceSettings, JointSettings

_FITTING_SHARE = 0.75
"""Of a stage's time; the rest goes to applying it."""
_DENSE_SHARE = 0.65
_TEACHING_SHARE = 0.2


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


def _truths(training: Training, teaching: Teaching) -> list[Truth]:
    def one(index: int) -> Truth:
        seen, scenes = training.masked.observations[index], training.labels.scenes
        truth = gather_truth(training.real[index], scenes, seen.regions, seen.evidence)
        return teaching.with_knowledge(index, truth, seen)

    return thread_map(one, range(len(training.real)))


def _training_set(training: Training, truth: Sequence[Truth]) -> TrainingSet:
    """Of the first photos, one for each `truth`."""
    photos, labels = training.masked, training.labels
    variables = np.flatnonzero([not category.is_background for category in training.classes])
    trees = cross_fit(lambda kept: chow_liu(labels.present[kept], variables), photos.fold)
    tables = cross_fit(
        lambda kept: scene_table(labels.present[kept], labels.scene[kept], labels.scenes),
        photos.fold,
    )
    evidence = [photo.evidence for photo in photos.observations[: len(truth)]]
    return TrainingSet(evidence, truth, photos.fold[: len(truth)], trees, tables)


def _training(
    classes: Sequence[Category],
    roles: Mapping[str, Role],
    checks: Mapping[str, Check],
    photos: Described,
    teaching: Teaching,
    settings: EvidenceSettings,
) -> Training:
    """Detectors learn from real boxes. Only if too few folds have any, guessed masks give them."""
    seen = {
        name: Observation(own, photos.descriptions[name]) for name, own in photos.samples.items()
    }

    def gathered(samples: Sequence[Sample]) -> Photos:
        fold = np.array([roles[sample.id].fold for sample in samples])
        return Photos(list(samples), [seen[sample.id] for sample in samples], fold)

    detector_only = [photos.samples[name] for name in members(roles, "boxes") if name in seen]
    boxed = [sample for sample in teaching.samples if sample.full_boxes is not None]
    if len({roles[sample.id].fold for sample in boxed}) < 2:
        objects = object_positions(classes)
        boxed = [with_boxes_of_pieces(sample, objects) for sample in teaching.samples]
    labels = ImageLabels.of([checks[sample.id] for sample in teaching.real])
    for row, sample in enumerate(teaching.samples):
        if sample.is_partial:
            labels.present[row, np.setdiff1d(sample.mask, [VOID])] = True
    every = gathered(sorted(boxed + detector_only, key=lambda sample: sample.id))
    return Training(classes, gathered(teaching.samples), labels, every, settings, teaching.real)


@dataclass(frozen=True)
class FittedStages:
    """The stages' `models`, and the `truths` of the photos that are in `training`.

    The first so many are `labelled`, and `teaching` has guessed what their labels leave open.
    """

    models: Any
    training: Training
    teaching: Teaching
    truths: list[Truth]
    labelled: int


def fit_stages(
    features: FeatureSet,
    classes: Sequence[Category],
    roles: Mapping[str, Role],
    checks: Mapping[str, Check],
    photos: Described,
    settings: EvidenceSettings,
    scale: Scale | None,
) -> FittedStages:
    """Fit each stage on the outputs that the earlier ones gave for photos that they did not see."""
    masked, unlabelled = (members(roles, part) for part in ("train", "unlabelled"))
    is_weak = bool(unlabelled) or any(checks[name].is_partial for name in masked)
    with progress.step(_TEACHING_SHARE * is_weak, "guessing masks"):
        teaching = Teaching(features, classes, photos, masked, unlabelled, scale, settings.seed)
    training = _training(classes, roles, checks, photos, teaching, settings)
    stages, fitted = stages_of(features), {}
    effort = sum(stage.effort for stage in stages) / (1 - _TEACHING_SHARE * is_weak)
    for stage in stages:
        with progress.step(stage.effort / effort, stage.title):
            with progress.step(_FITTING_SHARE):
                models = stage.fit(training)
            with progress.step(1 - _FITTING_SHARE):
                pairs = zip(training.masked.observations, training.masked.fold, strict=True)
                tracked_map(functools.partial(_apply_held_out, stage, models), pairs)
        if stage.name:
            fitted[stage.name] = models[ALL]
    record = features.stages().models(**fitted)
    return FittedStages(record, training, teaching, _truths(training, teaching), len(masked))


def taught_by_crf(stages: FittedStages) -> FittedStages:
    """With the masks that a CRF believes in, once it is given each photo's labels."""
    training, photos = stages.training, stages.training.masked
    with progress.step(0, "clamping the CRF"):
        data = _training_set(training, stages.truths[: stages.labelled])
        crf, _ = train_crf(data, training.classes, JointSettings())
        statistics = [(data.trees[fold], data.tables[fold]) for fold in photos.fold]
        samples = stages.teaching.consult(crf, photos.observations, stages.truths, statistics)
    return replace(stages, training=replace(training, masked=replace(photos, samples=samples)))


def with_dense_head(
    stages: FittedStages, features: FeatureSet, photos: Described, scale: Scale | None
) -> FittedEvidence:
    """Without a `scale` there is no head, and the stages' own pixels are held out."""
    training, labelled = stages.training, range(stages.labelled)
    dense, pixels = fit_dense(training, photos.tiles, scale, features)
    observations = {training.real[k].id: training.masked.observations[k] for k in labelled}
    truths = [replace(stages.truths[k], pixels=pixels.get(k)) for k in labelled]
    return FittedEvidence(stages.models, dense, observations, _training_set(training, truths))


def fit_evidence(
    features: FeatureSet,
    classes: Sequence[Category],
    roles: Mapping[str, Role],
    checks: Mapping[str, Check],
    photos: Described,
    settings: EvidenceSettings,
    scale: Scale | None,
) -> FittedEvidence:
    """The stages and then any head, on the `needed_photos` of the split whose `roles` are given."""
    share = _DENSE_SHARE if scale else 0.01
    with progress.step(1 - share):
        stages = fit_stages(features, classes, roles, checks, photos, settings, scale)
    if scale and stages.teaching.has_guesses and settings.teach_by_crf:
        stages = taught_by_crf(stages)
    with progress.step(share, "dense head" if scale else "held-out pixels"):
        return with_dense_head(stages, features, photos, scale)
