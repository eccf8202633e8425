"""The graph of Yao, Fidler and Urtasun: one function for each group of potentials in section 3."""

from dataclasses import dataclass, field

import numpy as np

from holistic.boxes import overlap
from holistic.crf.template import Template, TemplateBuilder
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence
from holistic.joint.weights import Weights
from holistic.learners.linear import sigmoid
from holistic.segments.pooling import merge

_LEAST_LOG = -9.0
"""Log-probabilities are clipped here, so that one sure mistake of a unary can be overruled."""
_LEAST_PROBABILITY = 1e-9
_LEAST_SUPPORT = 1e-3
"""Added to a class's best probability, so that all the unlikely classes have like support."""
_PLAUSIBLE_LOG = -4.0
"""A segment is linked only to classes of over 2%, which keeps the graph sparse."""
_LOGISTIC_SLOPE = 1.5
"""Of the paper's logistic function, in 3.2."""
_AT_THRESHOLD = 0.5
"""Its value at a margin of 0, which is taken off so that the box's bias stands alone."""
_LEAST_SHARE_OF_BOX = 0.02
_LEAST_SHARE_OF_SEGMENT = 0.3
"""A segment is linked to a box if it makes up the first share of it, or has this much masked."""
_MEAN_MASK_SCALE = 0.2
"""A box covers several segments. This makes their summed feature about as large as the others."""
_BREAK_EVEN = 0.5
"""The share of a shape reward that a box must earn to be better on than off."""
_LEAST_MASK = 1e-6
_EXCLUDING_OVERLAP = 0.3
_EXCLUSION_SCALE = 2
"""Makes the exclusion feature 1 at the overlap of a half, where the metric counts a duplicate."""


@dataclass(frozen=True)
class Structure:
    """Which variables a model has: the paper's x, y, z, s and b.

    `presence` lists the classes with a presence variable, and `boxes` those with box variables.
    `tau` fixes the cost of a class that a scene never shows; with None it is learned. `printed`
    names the departures from the paper that it does not make.
    """

    supersegments: bool
    presence: np.ndarray
    scene: bool
    boxes: np.ndarray
    tau: float | None
    link_segments: bool
    area_power: float
    printed: list[str] = field(default_factory=list)

    def departs(self, departure: str) -> bool:
        return departure not in self.printed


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
    return sigmoid(_LOGISTIC_SLOPE * score)


class _Graph:
    """One image's variables, to which each method adds a group of potentials.

    A region's `size` is `(area / mean area) ** area_power`.
    """

    def __init__(self, evidence: Evidence, structure: Structure) -> None:
        self.evidence = evidence
        self.structure = structure
        self.departs = structure.departs
        self.builder = TemplateBuilder()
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
        # A super-segment's probabilities are the mean of its segments', weighed by area.
        mass = merge(np.exp(evidence.unary) * evidence.area[:, None], evidence.parent)
        self.parent_area = mass.sum(axis=1)
        self.parent_probability = mass / self.parent_area[:, None]

    def _relative(self, area: np.ndarray) -> np.ndarray:
        return (area[:, None] / area.mean()) ** self.structure.area_power

    def _by_class(self, name: str, label: np.ndarray) -> list[np.ndarray | int]:
        """The paper has a weight for each class. Ours are offsets from a shared one."""
        own = self.weights[f"{name}_class"] + label
        return [self.weights[name], own] if self.departs("shared_weights") else [own]

    def regions(self, name: str, nodes: np.ndarray, logs: np.ndarray, size: np.ndarray) -> None:
        """3.1: log-probabilities. We clip them, weigh them by area, and add a bias a class."""
        if self.departs("clipped_unary"):
            logs = np.maximum(logs, _LEAST_LOG)
        self.builder.unary(nodes, size * logs, self.weights[name])
        if self.departs("class_biases"):
            self.builder.unary(nodes, size, self.weights[f"{name}_class"] + np.arange(self.classes))

    def segment_supersegment(self) -> None:
        """3.1: the P^n potential, as a reward for agreeing."""
        nodes = self.nodes
        logs = np.log(self.parent_probability + _LEAST_PROBABILITY)
        self.regions("supersegment", nodes.supersegment, logs, self._relative(self.parent_area))
        pairs = nodes.segment, nodes.supersegment[self.evidence.parent]
        self.builder.pairwise(*pairs, 1.0, self.weights["agreement"])
        if self.departs("area_weights"):
            self.builder.pairwise(*pairs, self.size, self.weights["agreement_by_area"])

    def presence_evidence(self) -> None:
        """Not in the paper, where nearly every term favours presence.

        A present class earns a bias, its SVM score and its best super-segment's log-probability.
        """
        classes = self.structure.presence
        on = self.nodes.presence[:, 1]
        strongest = np.log(self.parent_probability.max(axis=0) + _LEAST_SUPPORT)
        self.builder.unary(on, 1.0, self.weights["presence"])
        self.builder.unary(on, 1.0, self.weights["presence_class"] + classes)
        self.builder.unary(on, self.evidence.presence[classes], self.weights["presence_score"])
        self.builder.unary(on, strongest[classes], self.weights["presence_support"])

    def class_cooccurrence(self, tree: PresenceTree) -> None:
        """3.3: frequencies along the Chow-Liu tree.

        We take pointwise mutual information in their place, and each class's log-odds.
        """
        table = tree.frequency
        if self.departs("mutual_information"):
            table, log_odds = tree.affinity, tree.log_odds[self.structure.presence]
            self.builder.unary(self.nodes.presence[:, 1], log_odds, self.weights["presence_prior"])
        first, second = (self.presence_of[end] for end in tree.edges.T)
        weight = self.weights["presence_tree"]
        self.builder.pairwise(first[:, :, None], second[:, None, :], table, weight)

    def class_segment(self) -> None:
        """3.3: a region pays eta for a class that is absent."""
        classes = self.structure.presence
        absent = self.nodes.presence[:, 0]
        if self.structure.supersegments:
            labels = self.nodes.supersegment[:, classes]
            self.builder.pairwise(labels, absent, -1.0, self.weights["presence_link"])
        if self.structure.link_segments:
            cost = -self.size * (self.evidence.unary[:, classes] > _PLAUSIBLE_LOG)
            weight = self.weights["presence_segment_link"]
            self.builder.pairwise(self.nodes.segment[:, classes], absent, cost, weight)

    def scene_probability(self) -> None:
        """3.4: the classifier's score through the logistic function. We add it as it is."""
        scene = self.nodes.scene[0]
        score = self.evidence.scene
        self.builder.unary(scene, _logistic(score), self.weights["scene_sigmoid"])
        if self.departs("scene_score"):
            self.builder.unary(scene, score, self.weights["scene_score"])

    def scene_class(self, table: SceneTable) -> None:
        """3.4: a present class earns its frequency in the scene, or pays tau if that is zero."""
        pairs = self.nodes.scene.T, self.nodes.presence[:, 1]
        frequency = table.frequency[:, self.structure.presence]
        tau = self.structure.tau
        self.builder.pairwise(*pairs, frequency, self.weights["scene_class"])
        never = frequency == 0
        if tau is None:
            self.builder.pairwise(*pairs, -1.0 * never, self.weights["scene_never"])
        else:
            self.builder.pairwise(*pairs, -tau * never, self.weights["scene_class"])

    def detection_probability(self, rows: np.ndarray) -> None:
        """3.2: the margin through the logistic function. We add a bias and calibrated logits."""
        evidence = self.evidence
        on = self.nodes.box[:, 1]
        features = {"box_score": _logistic(evidence.margin[rows])}
        if self.departs("box_bias"):
            features = {
                "box": np.ones(len(rows)),
                "box_score": features["box_score"] - _AT_THRESHOLD,
            }
        for name, feature in features.items():
            for weight in self._by_class(name, evidence.label[rows]):
                self.builder.unary(on, feature, weight)
        if self.departs("rescorer"):
            context = evidence.context[rows] * evidence.detected[rows]
            self.builder.unary(on, context, self.weights["box_context"])
            self.builder.unary(on, evidence.supported[rows], self.weights["box_supported"])

    def shape_prior(self, rows: np.ndarray) -> None:
        """3.2: a segment that takes a box's class earns the mean of the mask over it."""
        label = self.evidence.label[rows, None]
        segments = self.nodes.segment.T[label[:, 0]]
        masked = self.evidence.masked[self.nodes.box_rows]
        mean_mask = np.minimum(masked / self.evidence.area, 1)
        if self.departs("centred_shapes"):
            self._centred_shapes(label, segments, masked, mean_mask)
            return
        for weight in self._by_class("shape", label):
            self.builder.pairwise(segments, self.nodes.box[:, 1:], mean_mask, weight)

    def _centred_shapes(
        self, label: np.ndarray, segments: np.ndarray, masked: np.ndarray, mean_mask: np.ndarray
    ) -> None:
        """Our shape terms, which are centred so that a box over other classes pays.

        The mean of the mask is weighed by the segment's size. `cover` is the segment's share of the
        mask. `spill` is its area in a ring around the box, over the mask's area: that costs, since
        the box then cuts its object.
        """
        on = self.nodes.box[:, 1:]
        around = self.evidence.around[self.nodes.box_rows]
        mask_area = masked.sum(axis=1, keepdims=True) + _LEAST_MASK
        linked = masked + around > _LEAST_SHARE_OF_BOX * mask_area
        linked |= masked > _LEAST_SHARE_OF_SEGMENT * self.evidence.area
        mean_mask = _MEAN_MASK_SCALE * linked * self.size.T * mean_mask
        for feature, weight in (
            *((mean_mask, weight) for weight in self._by_class("shape", label)),
            (linked * masked / mask_area, self.weights["shape_cover"]),
        ):
            self.builder.pairwise(segments, on, feature, weight)
            self.builder.unary(on, -_BREAK_EVEN * feature.sum(axis=1, keepdims=True), weight)
        spill = around * linked / mask_area
        self.builder.pairwise(segments, on, -spill, self.weights["shape_spill"])

    def class_detection(self, rows: np.ndarray) -> None:
        """3.2: a box pays alpha if its class is absent."""
        absent = self.presence_of[self.evidence.label[rows], 0]
        cost = -1.0 * (absent >= 0)
        self.builder.pairwise(self.nodes.box[:, 1], absent, cost, self.weights["box_link"])

    def exclusion(self, rows: np.ndarray) -> None:
        """Not in the paper: two boxes of one object pay."""
        on = self.nodes.box[:, 1]
        label = self.evidence.label[rows]
        corners = self.evidence.corners[rows]
        shared = np.triu(overlap(corners, corners) * (label[:, None] == label), 1)
        cost = -_EXCLUSION_SCALE * shared * (shared > _EXCLUDING_OVERLAP)
        self.builder.pairwise(on[:, None], on, cost, self.weights["box_exclusion"])


def build_graph(
    evidence: Evidence, structure: Structure, tree: PresenceTree, table: SceneTable
) -> tuple[Template, Variables]:
    """One image's graph before its weights are known, and the handles of its variables.

    Weights are numbered as in `Weights`. `tree` and `table` should be counted on other images.
    """
    graph = _Graph(evidence, structure)
    graph.regions("segment", graph.nodes.segment, evidence.unary, graph.size)
    if structure.supersegments:
        graph.segment_supersegment()
    if len(structure.presence):
        if structure.departs("presence_evidence"):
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
        if structure.departs("exclusion"):
            graph.exclusion(rows)
    return graph.builder.build(), graph.nodes
