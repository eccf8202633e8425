"""The graph of Yao, Fidler and Urtasun: one function for each group of potentials in section 3."""

from dataclasses import dataclass

import numpy as np

from holistic.boxes import overlap
from holistic.crf.template import Template, TemplateBuilder
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence
from holistic.joint.weights import Weights
from holistic.learners.linear import sigmoid
from holistic.segments.pooling import merge

_LEAST_LOG = -9.0
_LEAST_SHARE = 0.02
_PLAUSIBLE_LOG = -4.0
_EXCLUDING_OVERLAP = 0.3


@dataclass(frozen=True)
class Structure:
    """Which variables a model has: the paper's x, y, z, s and b.

    `presence` lists the classes with a presence variable, and `boxes` those with box variables.
    `tau` fixes the cost of a class that a scene never shows; with None it is learned.
    """

    supersegments: bool
    presence: np.ndarray
    scene: bool
    boxes: np.ndarray
    tau: float | None
    link_segments: bool
    area_power: float


@dataclass(frozen=True)
class Variables:
    """The handles (variables, labels) of each kind, in node order, and the box variables in use."""

    segment: np.ndarray
    supersegment: np.ndarray
    presence: np.ndarray
    scene: np.ndarray
    box: np.ndarray
    box_rows: np.ndarray

    def split(self, by_node: np.ndarray) -> list[np.ndarray]:
        """A value for each node, as an array for each kind."""
        kinds = (self.segment, self.supersegment, self.presence, self.scene)
        return np.split(by_node, np.cumsum([len(kind) for kind in kinds]))


def _logistic(score: np.ndarray) -> np.ndarray:
    return sigmoid(1.5 * score)


class _Graph:
    def __init__(self, evidence: Evidence, structure: Structure) -> None:
        self.evidence, self.structure, self.builder = evidence, structure, TemplateBuilder()
        segments, self.classes = evidence.unary.shape
        self.weights = Weights(self.classes)
        rows = np.flatnonzero(np.isin(evidence.label[evidence.variable], structure.boxes))
        self.nodes = Variables(
            self.builder.nodes(segments, self.classes),
            self.builder.nodes(
                (int(evidence.parent.max()) + 1) * structure.supersegments, self.classes
            ),
            self.builder.nodes(len(structure.presence), 2),
            self.builder.nodes(int(structure.scene), max(len(evidence.scene), 1)),
            self.builder.nodes(len(rows), 2),
            rows,
        )
        self.presence_of = np.full((self.classes, 2), -1)
        self.presence_of[structure.presence] = self.nodes.presence
        self.size = self._relative(evidence.area)
        mass = merge(np.exp(evidence.unary) * evidence.area[:, None], evidence.parent)
        self.parent_area = mass.sum(axis=1)
        self.parent_belief = mass / self.parent_area[:, None]

    def _relative(self, area: np.ndarray) -> np.ndarray:
        return (area[:, None] / area.mean()) ** self.structure.area_power

    def regions(self, name: str, nodes: np.ndarray, logs: np.ndarray, size: np.ndarray) -> None:
        """3.1: clipped log-probabilities weighed by area, and a bias for each class."""
        self.builder.unary(nodes, size * np.maximum(logs, _LEAST_LOG), self.weights[name])
        self.builder.unary(nodes, size, self.weights[f"{name}_class"] + np.arange(self.classes))

    def segment_supersegment(self) -> None:
        """3.1: the P^n potential, as a reward for agreeing."""
        nodes, logs = self.nodes, np.log(self.parent_belief + 1e-9)
        self.regions("supersegment", nodes.supersegment, logs, self._relative(self.parent_area))
        pairs = nodes.segment, nodes.supersegment[self.evidence.parent]
        self.builder.pairwise(*pairs, 1.0, self.weights["agreement"])
        self.builder.pairwise(*pairs, self.size, self.weights["agreement_by_area"])

    def presence_evidence(self) -> None:
        """Not in the paper, where nearly every term favours presence."""
        classes, on = self.structure.presence, self.nodes.presence[:, 1]
        strongest = np.log(self.parent_belief.max(axis=0) + 1e-3)
        self.builder.unary(on, 1.0, self.weights["presence"])
        self.builder.unary(on, 1.0, self.weights["presence_class"] + classes)
        self.builder.unary(on, self.evidence.presence[classes], self.weights["presence_score"])
        self.builder.unary(on, strongest[classes], self.weights["presence_support"])

    def class_cooccurrence(self, tree: PresenceTree) -> None:
        """3.3: the Chow-Liu tree."""
        log_odds = tree.log_odds[self.structure.presence]
        self.builder.unary(self.nodes.presence[:, 1], log_odds, self.weights["presence_prior"])
        first, second = (self.presence_of[end] for end in tree.edges.T)
        weight = self.weights["presence_tree"]
        self.builder.pairwise(first[:, :, None], second[:, None, :], tree.affinity, weight)

    def class_segment(self) -> None:
        """3.3: a region pays eta for a class that is absent."""
        classes, absent = self.structure.presence, self.nodes.presence[:, 0]
        if self.structure.supersegments:
            labels = self.nodes.supersegment[:, classes]
            self.builder.pairwise(labels, absent, -1.0, self.weights["presence_link"])
        if self.structure.link_segments:
            cost = -self.size * (self.evidence.unary[:, classes] > _PLAUSIBLE_LOG)
            weight = self.weights["presence_segment_link"]
            self.builder.pairwise(self.nodes.segment[:, classes], absent, cost, weight)

    def scene_probability(self) -> None:
        """3.4: the classifier's score through the logistic function, and as it is."""
        scene, score = self.nodes.scene[0], self.evidence.scene
        self.builder.unary(scene, _logistic(score), self.weights["scene_sigmoid"])
        self.builder.unary(scene, score, self.weights["scene_score"])

    def scene_class(self, table: SceneTable) -> None:
        """3.4: a present class earns its frequency in the scene, or pays tau if that is zero."""
        pairs = self.nodes.scene.T, self.nodes.presence[:, 1]
        frequency, tau = table.frequency[:, self.structure.presence], self.structure.tau
        self.builder.pairwise(*pairs, frequency, self.weights["scene_class"])
        never = self.weights["scene_never" if tau is None else "scene_class"]
        self.builder.pairwise(*pairs, -(1.0 if tau is None else tau) * (frequency == 0), never)

    def detection_probability(self, rows: np.ndarray) -> None:
        """3.2: the margin through the logistic function, and calibrated logits."""
        evidence, weights, on = self.evidence, self.weights, self.nodes.box[:, 1]
        score, label = _logistic(evidence.margin[rows]) - 0.5, evidence.label[rows]
        for name, feature in (("box", np.ones(len(rows))), ("box_score", score)):
            self.builder.unary(on, feature, weights[name])
            self.builder.unary(on, feature, weights[f"{name}_class"] + label)
        detected = evidence.detected[rows]
        self.builder.unary(on, evidence.context[rows] * detected, weights["box_context"])
        self.builder.unary(on, evidence.supported[rows], weights["box_supported"])

    def shape_prior(self, rows: np.ndarray) -> None:
        """3.2: segments under the mask earn by taking the box's class, centred so that others pay.

        Segments of that class just outside the box cost it, since it then cuts its object.
        """
        evidence, weights, on = self.evidence, self.weights, self.nodes.box[:, 1:]
        label = evidence.label[rows, None]
        masked, around = evidence.masked[self.nodes.box_rows], evidence.around[self.nodes.box_rows]
        whole = masked.sum(axis=1, keepdims=True) + 1e-6
        touched = (masked + around > _LEAST_SHARE * whole) | (masked > 0.3 * evidence.area)
        segments = self.nodes.segment.T[label[:, 0]]
        mean_mask = 0.2 * touched * self.size.T * np.minimum(masked / evidence.area, 1)
        for feature, weight in (
            (mean_mask, weights["shape"]),
            (mean_mask, weights["shape_class"] + label),
            (touched * masked / whole, weights["shape_cover"]),
        ):
            self.builder.pairwise(segments, on, feature, weight)
            self.builder.unary(on, -0.5 * feature.sum(axis=1, keepdims=True), weight)
        self.builder.pairwise(segments, on, -around * touched / whole, weights["shape_spill"])

    def class_detection(self, rows: np.ndarray) -> None:
        """3.2: a box pays alpha if its class is absent. Two boxes of one object also pay."""
        on = self.nodes.box[:, 1]
        label = self.evidence.label[rows]
        corners = self.evidence.corners[rows]
        absent = self.presence_of[label, 0]
        self.builder.pairwise(on, absent, -1.0 * (absent >= 0), self.weights["box_link"])
        shared = np.triu(overlap(corners, corners) * (label[:, None] == label), 1)
        cost = -2 * shared * (shared > _EXCLUDING_OVERLAP)
        self.builder.pairwise(on[:, None], on, cost, self.weights["box_exclusion"])


def build_graph(
    evidence: Evidence, structure: Structure, tree: PresenceTree, table: SceneTable
) -> tuple[Template, Variables]:
    graph = _Graph(evidence, structure)
    graph.regions("segment", graph.nodes.segment, evidence.unary, graph.size)
    if structure.supersegments:
        graph.segment_supersegment()
    if len(structure.presence):
        graph.presence_evidence()
        graph.class_cooccurrence(tree)
        graph.class_segment()
    if structure.scene:
        graph.scene_probability()
        graph.scene_class(table)
    if len(rows := evidence.variable[graph.nodes.box_rows]):
        graph.detection_probability(rows)
        graph.shape_prior(rows)
        graph.class_detection(rows)
    return graph.builder.build(), graph.nodes
