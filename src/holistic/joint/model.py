"""A trained joint model, and its answer for one image."""

import functools
from dataclasses import dataclass

import numpy as np

from holistic.crf.beliefs import marginals
from holistic.crf.graph import Graph
from holistic.crf.search import solve
from holistic.detection.detections import suppress_by_class
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence
from holistic.joint.potentials import Structure, build_graph
from holistic.joint.shift import Shift
from holistic.joint.weights import Weights
from holistic.learners.linear import Linear, sigmoid, softmax

_SEARCH_NODES = 2000
SWEEPS = 60
_UNIT_COUNT_SWEEPS = 1000
"""Unit counting numbers converge far more slowly."""
BELIEF_TOLERANCE = 3e-3
"""Beliefs that agree this closely give the labels that converged ones would."""
_LEAST_BELIEF = 1e-5
_LEAST_SCENE_BELIEF = 1e-6
_AREA_POWER = 0.25
"""A class's share of the image is calibrated on as its fourth root, which spreads small shares."""
_UNLIKELY_BOX = 1e-3
"""This factor keeps a box behind the rest."""


@dataclass(frozen=True)
class States:
    """Each variable's label, and inputs for the calibration of its probability."""

    segment: np.ndarray
    present: np.ndarray
    scene: np.ndarray
    on: np.ndarray
    box_rows: np.ndarray
    presence_inputs: np.ndarray
    scene_inputs: np.ndarray
    box_inputs: np.ndarray
    segment_beliefs: np.ndarray


@dataclass(frozen=True)
class Calibration:
    """From convex beliefs, which are too soft or too sharp, to probabilities.

    If it `suppresses`, it was fitted on one box an object, and makes that box's duplicates
    unlikely. Otherwise it was fitted on all boxes with a variable, and makes the others unlikely.
    """

    presence: Linear
    box: Linear
    scene: np.ndarray
    suppresses: bool = False

    def of_boxes(self, evidence: Evidence, states: States, on: np.ndarray) -> np.ndarray:
        """The probability of each box. Among duplicates, one that is `on` comes first."""
        probability = sigmoid(evidence.supported).astype(float)
        probability[states.box_rows] = sigmoid(self.box(states.box_inputs)[:, 0])
        if self.suppresses:
            kept = on | suppress_by_class(evidence.corners, evidence.label, probability + on)
        else:
            kept = np.isin(np.arange(len(on)), states.box_rows)
        return np.where(kept, probability, _UNLIKELY_BOX * probability)


@dataclass(frozen=True)
class Answer:
    """The joint result. `scene` is None without that variable; box arrays cover all boxes."""

    segment: np.ndarray
    presence_probability: np.ndarray
    scene: str | None
    scene_probability: np.ndarray
    on: np.ndarray
    box_probability: np.ndarray
    segment_beliefs: np.ndarray


def _logits(beliefs: np.ndarray, handles: np.ndarray) -> np.ndarray:
    logs = np.log(beliefs[handles] + _LEAST_BELIEF)
    return logs[:, 1] - logs[:, 0]


def _best_label(graph: Graph, labels: np.ndarray, node: int) -> int:
    """Of one node, given the `labels` of all others."""
    is_node = np.arange(len(labels)) == node
    options = range(np.diff(graph.offsets)[node])
    return max(options, key=lambda label: graph.score(np.where(is_node, label, labels)))


@dataclass(frozen=True)
class Crf:
    """The CRF's structure, its named weights, and how it is decoded."""

    structure: Structure
    weights: np.ndarray
    weight_names: list[str]
    epsilon: float
    unit_counts: bool
    decode: str

    @functools.cached_property
    def weight_vector(self) -> np.ndarray:
        """The weights in the order that `build_graph` numbers them."""
        classes = self.weight_names.count("segment_class")
        return Weights(classes).arrange(self.weight_names, self.weights)

    def states(
        self,
        evidence: Evidence,
        tree: PresenceTree,
        table: SceneTable,
        given: np.ndarray | None = None,
    ) -> States:
        """Any `given` labels are clamped, as in `Graph.clamped`."""
        template, nodes = build_graph(evidence, self.structure, tree, table)
        graph = template.at(self.weight_vector)
        graph = graph if given is None else graph.clamped(given)
        counts, sweeps = ((1, 1), _UNIT_COUNT_SWEEPS) if self.unit_counts else (None, SWEEPS)
        found = marginals(
            graph, self.epsilon, counts=counts, tolerance=BELIEF_TOLERANCE, sweeps=sweeps
        )
        if self.decode == "map":
            labels = solve(graph, _SEARCH_NODES).labels
        else:
            labels = np.array([belief.argmax() for belief in found.beliefs])
        segment, _, present, scene, on = nodes.split(labels)
        departs = self.structure.departs
        if len(scene) and departs("scene_given_classes") and not departs("tree_counts"):
            scene = np.array([_best_label(graph, labels, len(labels) - len(on) - 1)])
        beliefs = np.concatenate(found.beliefs)
        classes = self.structure.presence
        area = np.bincount(segment, evidence.area, evidence.unary.shape[1])[classes]
        presence = [
            _logits(beliefs, nodes.presence),
            present,
            evidence.presence[classes],
            area**_AREA_POWER,
        ]
        rows = evidence.variable[nodes.box_rows]
        segment_beliefs = beliefs[nodes.segment]
        if self.decode == "map":
            segment_beliefs = np.eye(evidence.unary.shape[1])[segment]
        return States(
            segment,
            present > 0,
            scene,
            on > 0,
            rows,
            np.column_stack(presence),
            np.log(beliefs[nodes.scene] + _LEAST_SCENE_BELIEF),
            np.column_stack([_logits(beliefs, nodes.box), on, evidence.supported[rows]]),
            segment_beliefs,
        )


@dataclass(frozen=True)
class JointModel:
    """The `crf`, its presence `tree` and scene `table`, and its probabilities' `calibration`.

    Its beliefs `shift` the pixels' probabilities. Without one, pixels take their segment's label,
    and `loyalty` is how firmly they keep it when they are refined.
    """

    crf: Crf
    tree: PresenceTree
    table: SceneTable
    calibration: Calibration
    loyalty: float | None
    shift: Shift | None = None

    def infer(self, evidence: Evidence) -> Answer:
        """The state of each variable, with calibrated probabilities."""
        states = self.crf.states(evidence, self.tree, self.table)
        classes = self.crf.structure.presence
        present = np.bincount(states.segment, minlength=evidence.unary.shape[1]) > 0
        presence_probability = present.astype(float)
        presence_probability[classes] = sigmoid(
            self.calibration.presence(states.presence_inputs)[:, 0]
        )
        on = np.zeros(len(evidence.label), bool)
        on[states.box_rows] = states.on
        return Answer(
            states.segment.astype(np.uint8),
            presence_probability,
            self.table.scenes[states.scene[0]] if len(states.scene) else None,
            softmax(self.calibration.scene * states.scene_inputs).ravel(),
            on,
            self.calibration.of_boxes(evidence, states, on),
            states.segment_beliefs,
        )
