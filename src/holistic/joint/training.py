"""Training the joint model on held-out evidence."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holistic import progress
from holistic.crf.learning import Example, Learned, learn
from holistic.detection.detections import suppress_by_class
from holistic.folds import ALL, FOLDS
from holistic.joint.evidence import Evidence, TrainingSet, Truth
from holistic.joint.loss import holistic_example
from holistic.joint.model import Calibration, Crf, JointModel
from holistic.joint.potentials import Structure, build_graph
from holistic.joint.shift import Shift, choose_shift, thick_classes
from holistic.joint.weights import Weights
from holistic.learners.linear import fit_logistic, log_softmax
from holistic.parallel import tracked_map
from holistic.sample import Category
from holistic.settings import JointSettings
from holistic.unaries.sampling import class_weights

_CALIBRATION_IMAGES = 600
_MOST_PARTIAL = 100
"""Of the photos with partial labels, which say little and are slow to learn from."""
_SURE_LOGIT = -1.0
_SHARPNESS = np.geomspace(0.1, 10, 41)
"""The factors that are tried on the scene's log-beliefs, under a weak log-normal prior."""
_SHARPNESS_PRIOR = 0.1
_NOMINAL_PIXELS = 1e4
"""`class_weights` counts pixels, and `Truth` holds shares of an image."""

log = logging.getLogger(__name__)


def _ranked_objects(data: TrainingSet, classes: Sequence[Category]) -> list[int]:
    """Object classes, first those whose sure boxes would mend most of the unary's mistakes."""
    mended, areas = np.zeros(len(classes)), np.full(len(classes), 1e-6)
    for evidence, truth in zip(data.evidence, data.truth, strict=True):
        areas += truth.class_areas.sum(axis=0)
        missed = truth.class_areas * (
            evidence.unary.argmax(axis=1)[:, None] != np.arange(len(classes))
        )
        for row, masked, hit in zip(evidence.variable, evidence.masked, truth.hit, strict=True):
            label, sure = evidence.label[row], evidence.context[row] > _SURE_LOGIT
            mended[label] += (hit > 0) * sure * missed[:, label] @ (masked / evidence.area)
    return [int(k) for k in np.argsort(-mended / areas, kind="stable") if classes[k].is_object]


def choose_structure(
    data: TrainingSet, classes: Sequence[Category], settings: JointSettings
) -> Structure:
    """The variables that `settings` asks for, as far as the data set has labels for them."""
    wanted = settings.variables
    presence = [k for k, category in enumerate(classes) if not category.is_background]
    boxes = _ranked_objects(data, classes)[: settings.box_classes] if "b" in wanted else []
    return Structure(
        "y" in wanted,
        np.array(presence if "z" in wanted else [], np.int64),
        "s" in wanted and len(data.evidence[0].scene) > 1,
        np.array(sorted(boxes), np.int64),
        settings.tau,
        settings.link_segments,
        settings.area_power,
        settings.printed,
    )


def _hits_without_duplicates(evidence: Evidence, truth: Truth, rows: np.ndarray) -> np.ndarray:
    """`truth.hit` of the boxes at `rows`, and -1 for one that a better box suppresses."""
    kept = suppress_by_class(evidence.corners, evidence.label, evidence.supported)
    return np.where(kept[rows], truth.hit[np.isin(evidence.variable, rows)], -1)


def _calibrate(crf: Crf, data: TrainingSet) -> Calibration:
    chosen = range(0, len(data.truth), len(data.truth) // _CALIBRATION_IMAGES + 1)
    states = tracked_map(lambda i: crf.states(data.evidence[i], *data.observed(i)), chosen)
    truths = [data.truth[i] for i in chosen]
    present = np.concatenate([truth.presence[crf.structure.presence] for truth in truths])
    hit = np.concatenate(
        [
            _hits_without_duplicates(data.evidence[i], data.truth[i], state.box_rows)
            for i, state in zip(chosen, states, strict=True)
        ]
    )
    likelihood = -_SHARPNESS_PRIOR * np.log(_SHARPNESS) ** 2
    for state, truth in zip(states, truths, strict=True):
        if len(state.scene) and truth.scene >= 0:
            likelihood += log_softmax(_SHARPNESS[:, None] * state.scene_inputs)[:, truth.scene]
    return Calibration(
        fit_logistic(
            np.vstack([state.presence_inputs for state in states])[present >= 0],
            present[present >= 0] > 0,
        ),
        fit_logistic(
            np.vstack([state.box_inputs for state in states])[hit >= 0], hit[hit >= 0] > 0
        ),
        _SHARPNESS[[likelihood.argmax()]],
        suppresses=True,
    )


def _shift(crf: Crf, data: TrainingSet) -> Shift:
    held = {index: truth.pixels for index, truth in enumerate(data.truth) if truth.pixels}
    states = tracked_map(lambda i: crf.states(data.evidence[i], *data.observed(i)), held)
    moved = thick_classes([truth.class_areas for truth in data.truth])
    shift = choose_shift(list(held.values()), [state.segment_beliefs for state in states], moved)
    log.info("On %d held-out photos: %s", len(held), shift)
    return shift


def holistic_examples(
    data: TrainingSet, structure: Structure, settings: JointSettings
) -> list[Example]:
    areas = _NOMINAL_PIXELS * np.sum(
        [truth.class_areas.sum(axis=0) for truth in data.truth], axis=0
    )
    balance = class_weights(areas, settings.balance)
    partial = [index for index, truth in enumerate(data.truth) if truth.allowed is not None]
    skipped = set(partial) - set(partial[:: len(partial) // _MOST_PARTIAL + 1])
    return [
        holistic_example(
            *build_graph(evidence, structure, *data.observed(index)),
            structure,
            evidence,
            truth,
            balance,
            settings.loss.model_dump(),
        )
        for index, (evidence, truth) in enumerate(zip(data.evidence, data.truth, strict=True))
        if index not in skipped
    ]


def train_crf(
    data: TrainingSet, classes: Sequence[Category], settings: JointSettings
) -> tuple[Crf, Learned]:
    structure, weights = choose_structure(data, classes, settings), Weights(len(classes))
    unit_counts = settings.counts == "ones"
    are_offsets = weights.per_class * structure.departs("shared_weights")
    has_prior = structure.departs("prior_weights")
    learned = learn(
        holistic_examples(data, structure, settings),
        weights.start * has_prior,
        l2=np.where(are_offsets, settings.class_l2, settings.l2),
        lower=weights.lowest if has_prior else -np.inf,
        epsilon=settings.epsilon,
        counts=(1, 1) if unit_counts else None,
    )
    outcome = "converged" if learned.converged else "stopped"
    log.info("%s after %d steps, %.1f s", outcome, len(learned.path) - 1, learned.seconds[-1])
    decoding = settings.epsilon, unit_counts, settings.decode
    return Crf(structure, learned.weights, weights.names, *decoding), learned


def fit_joint(
    data: TrainingSet, classes: Sequence[Category], settings: JointSettings
) -> tuple[JointModel, Learned]:
    """The fourth phase: learn the CRF's weights and calibrate its beliefs on held-out evidence."""
    if "held_out_counts" in settings.printed:
        trees, tables = [data.trees[ALL]] * len(FOLDS), [data.tables[ALL]] * len(FOLDS)
        data = replace(data, trees=trees, tables=tables)
    with progress.step(0.7, "learning the CRF"):
        crf, learned = train_crf(data, classes, settings)
    with progress.step(0.15, "calibrating the CRF"):
        calibration = _calibrate(crf, data)
    parts = crf, data.trees[ALL], data.tables[ALL], calibration
    if settings.loyalty != "auto":
        return JointModel(*parts, settings.loyalty), learned
    with progress.step(0.15, "weighing the CRF"):
        return JointModel(*parts, None, _shift(crf, data)), learned
