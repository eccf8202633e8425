"""A trained joint model, and its answer for one image."""

from dataclasses import dataclass

import numpy as np

from holistic.crf.beliefs import marginals
from holistic.crf.search import solve
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence
from holistic.joint.potentials import Structure, build_graph
from holistic.learners.linear import Linear, sigmoid, softmax

_EFFORT = 2000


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


@dataclass(frozen=True)
class Calibration:
    """From convex beliefs, which are too soft or too sharp, to probabilities."""

    presence: Linear
    box: Linear
    scene: np.ndarray


@dataclass(frozen=True)
class Answer:
    """The joint result. `scene` is -1 without that variable; box arrays cover all boxes."""

    segment: np.ndarray
    presence_probability: np.ndarray
    scene: int
    scene_probability: np.ndarray
    on: np.ndarray
    box_probability: np.ndarray


def _logits(beliefs: np.ndarray, handles: np.ndarray) -> np.ndarray:
    logs = np.log(beliefs[handles] + 1e-5)
    return logs[:, 1] - logs[:, 0]


@dataclass(frozen=True)
class Crf:
    """The CRF's structure, its named weights, and how it is decoded."""

    structure: Structure
    weights: np.ndarray
    weight_names: list[str]
    epsilon: float
    unit_counts: bool
    decode: str

    def states(
        self, evidence: Evidence, tree: PresenceTree, table: SceneTable, sweeps: int = 60
    ) -> States:
        template, nodes = build_graph(evidence, self.structure, tree, table)
        graph, counts = template.at(self.weights), (1, 1) if self.unit_counts else None
        found = marginals(graph, self.epsilon, counts=counts, tolerance=3e-3, sweeps=sweeps)
        if self.decode == "map":
            labels = solve(graph, _EFFORT).labels
        else:
            labels = np.array([belief.argmax() for belief in found.beliefs])
        segment, _, present, scene, on = nodes.split(labels)
        beliefs, classes = np.concatenate(found.beliefs), self.structure.presence
        shown = np.bincount(segment, evidence.area, evidence.unary.shape[1])[classes]
        presence = [
            _logits(beliefs, nodes.presence),
            present,
            evidence.presence[classes],
            shown**0.25,
        ]
        rows = evidence.variable[nodes.box_rows]
        return States(
            segment,
            present > 0,
            scene,
            on > 0,
            rows,
            np.column_stack(presence),
            np.log(beliefs[nodes.scene] + 1e-6),
            np.column_stack([_logits(beliefs, nodes.box), on, evidence.supported[rows]]),
        )


@dataclass(frozen=True)
class JointModel:
    """The `crf`, its presence `tree` and scene `table`, and its probabilities' `calibration`.

    `loyalty` is how firmly pixels keep their segment's label when they are refined.
    """

    crf: Crf
    tree: PresenceTree
    table: SceneTable
    calibration: Calibration
    loyalty: float | None

    def __call__(self, evidence: Evidence) -> Answer:
        states = self.crf.states(evidence, self.tree, self.table)
        classes = self.crf.structure.presence
        present = np.bincount(states.segment, minlength=evidence.unary.shape[1]) > 0
        presence_probability = present.astype(float)
        presence_probability[classes] = sigmoid(
            self.calibration.presence(states.presence_inputs)[:, 0]
        )
        on = np.zeros(len(evidence.label), bool)
        on[states.box_rows] = states.on
        # Boxes left out of the graph were the least promising, and stay behind those in it.
        box_probability = 1e-3 * sigmoid(evidence.supported)
        box_probability[states.box_rows] = sigmoid(self.calibration.box(states.box_inputs)[:, 0])
        return Answer(
            states.segment.astype(np.uint8),
            presence_probability,
            int(states.scene[0]) if len(states.scene) else -1,
            softmax(self.calibration.scene * states.scene_inputs).ravel(),
            on,
            box_probability,
        )
