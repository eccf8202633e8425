"""The joint model on three segments, against its formulas written out one labelling at a time."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from holistic.crf import solve
from holistic.joint.cooccurrence import PresenceTree, SceneTable, chow_liu, scene_table
from holistic.joint.departures import DEPARTURES
from holistic.joint.evidence import Evidence, Truth
from holistic.joint.loss import holistic_example
from holistic.joint.model import Crf
from holistic.joint.potentials import Structure, build_graph
from holistic.joint.weights import Weights

GRASS, COW, BOAT = CLASSES = range(3)
AREA, PARENT = [0.5, 0.3, 0.2], [0, 1, 1]
PROBABILITY = [[0.9, 0.09999, 0.00001], [0.1, 0.8, 0.1], [0.1, 0.42, 0.48]]
BOX_CLASS = [COW, COW, BOAT]
# The first two boxes have an intersection of 60 and a union of 100. The third was proposed.
EVIDENCE = Evidence(
    area=np.array(AREA),
    parent=np.array(PARENT),
    unary=np.log(PROBABILITY),
    presence=np.array([0.8, 0.4, -0.7]),
    scene=np.array([0.6, -0.3]),
    corners=np.array([[0.0, 0, 10, 10], [0, 0, 10, 6], [0, 0, 10, 9]]),
    label=np.array(BOX_CLASS),
    score=np.array([0.2, -0.5, -19.9]),
    margin=np.array([1.3, 0.6, 0.0]),
    context=np.array([0.9, -0.4, -10.0]),
    supported=np.array([1.1, -0.2, -1.5]),
    variable=np.arange(3),
    masked=np.array([[0.002, 0.25, 0.15], [0.0, 0.2, 0.01], [0.05, 0.0, 0.1]]),
    around=np.array([[0.003, 0.02, 0.0], [0.1, 0.05, 0.04], [0.01, 0.0, 0.02]]),
    shape=np.zeros((3, 24, 24), np.uint8),
)
TREE = PresenceTree(
    edges=np.array([[GRASS, COW], [GRASS, BOAT]]),
    affinity=np.array([[[0.3, -0.8], [-0.2, 0.4]], [[-0.1, 0.5], [0.2, -0.9]]]),
    information=np.zeros(2),
    log_odds=np.array([0.7, -0.3, -1.1]),
)
TABLE = SceneTable(["farm", "harbour"], np.array([[0.9, 0.7, 0.0], [0.2, 0.0, 0.8]]))
FULL = Structure(True, np.arange(3), True, np.array([COW, BOAT]), None, True, area_power=0.5)
LAYOUT = Weights(3)


class State(NamedTuple):
    """The paper's variables: segments, super-segments, presence, scene and boxes."""

    x: list
    y: list
    z: list
    s: int
    b: list

    @property
    def labels(self):
        return [*self.x, *self.y, *self.z, self.s, *self.b]


def random_states(count):
    sizes = [3] * 5 + [2] * 7
    for row in np.random.default_rng(0).integers(sizes, size=(count, 12)).tolist():
        yield State(row[:3], row[3:5], row[5:8], row[8], row[9:])


def logistic(score):
    return 1 / (1 + math.exp(-1.5 * score))


def segment_size(i):
    return (AREA[i] / (1 / 3)) ** 0.5


def parent_probability(j, k):
    own = [i for i in range(3) if PARENT[i] == j]
    return sum(AREA[i] * PROBABILITY[i][k] for i in own) / sum(AREA[i] for i in own)


def region_terms(state):
    for i, k in enumerate(state.x):
        yield "segment", None, segment_size(i) * max(math.log(PROBABILITY[i][k]), -9)
        yield "segment_class", k, segment_size(i)
        if k == state.y[PARENT[i]]:
            yield "agreement", None, 1
            yield "agreement_by_area", None, segment_size(i)
        if not state.z[k] and PROBABILITY[i][k] > math.exp(-4):
            yield "presence_segment_link", None, -segment_size(i)
    for j, k in enumerate(state.y):  # Both have the mean area, so a size of 1.
        yield "supersegment", None, max(math.log(parent_probability(j, k)), -9)
        yield "supersegment_class", k, 1
        if not state.z[k]:
            yield "presence_link", None, -1


def presence_and_scene_terms(state, tau):
    yield "scene_sigmoid", None, logistic(EVIDENCE.scene[state.s])
    yield "scene_score", None, EVIDENCE.scene[state.s]
    for (first, second), affinity in zip(TREE.edges, TREE.affinity, strict=True):
        yield "presence_tree", None, affinity[state.z[first], state.z[second]]
    for k in itertools.compress(CLASSES, state.z):
        yield "presence", None, 1
        yield "presence_class", k, 1
        yield "presence_score", None, EVIDENCE.presence[k]
        yield "presence_prior", None, TREE.log_odds[k]
        best = max(parent_probability(j, k) for j in range(2))
        yield "presence_support", None, math.log(best + 0.001)
        if TABLE.frequency[state.s, k] > 0:
            yield "scene_class", None, TABLE.frequency[state.s, k]
        else:
            yield ("scene_never", None, -1) if tau is None else ("scene_class", None, -tau)


def box_terms(state):
    if state.b[0] and state.b[1]:
        yield "box_exclusion", None, -2 * 60 / 100
    for box in itertools.compress(range(3), state.b):
        k, masked, around = BOX_CLASS[box], EVIDENCE.masked[box], EVIDENCE.around[box]
        yield "box", None, 1
        yield "box_class", k, 1
        yield "box_score", None, logistic(EVIDENCE.margin[box]) - 0.5
        yield "box_score_class", k, logistic(EVIDENCE.margin[box]) - 0.5
        yield "box_supported", None, EVIDENCE.supported[box]
        if box != 2:
            yield "box_context", None, EVIDENCE.context[box]
        if not state.z[k]:
            yield "box_link", None, -1
        for i in range(3):
            if masked[i] + around[i] <= 0.02 * sum(masked) and masked[i] <= 0.3 * AREA[i]:
                continue
            sign = 0.5 if state.x[i] == k else -0.5
            mean_mask = 0.2 * segment_size(i) * masked[i] / AREA[i]
            yield "shape", None, sign * mean_mask
            yield "shape_class", k, sign * mean_mask
            yield "shape_cover", None, sign * masked[i] / sum(masked)
            if state.x[i] == k:
                yield "shape_spill", None, -around[i] / sum(masked)


@pytest.mark.parametrize("tau", [None, 20])
@pytest.mark.parametrize("name", dict.fromkeys(LAYOUT.names))
def test_each_potential_equals_its_formula(name, tau):
    by_class = {None: 1.0, GRASS: 0.7, COW: -1.9, BOAT: 3.1}
    own = np.array(LAYOUT.names) == name
    weights = np.zeros(len(own))
    weights[own] = [by_class[k] for k in (CLASSES if own.sum() > 1 else [None])]
    graph = build_graph(EVIDENCE, replace(FULL, tau=tau), TREE, TABLE)[0].at(weights)
    found, expected = [], []
    for state in random_states(60):
        terms = [*region_terms(state), *presence_and_scene_terms(state, tau), *box_terms(state)]
        expected.append(sum(by_class[k] * value for kind, k, value in terms if kind == name))
        found.append(graph.score(state.labels))
    assert found == pytest.approx(expected, abs=1e-4)
    assert np.ptp(expected) > 0 or (name, tau) == ("scene_never", 20)


PRINTED = replace(FULL, tau=3, link_segments=False, area_power=0, printed=list(DEPARTURES))


def printed_terms(state, frequency):
    """Sections 3.1 to 3.4, and nothing else."""
    for i, k in enumerate(state.x):
        yield "segment", 0, math.log(PROBABILITY[i][k])
        yield "agreement", 0, k == state.y[PARENT[i]]
    for j, k in enumerate(state.y):
        yield "supersegment", 0, math.log(parent_probability(j, k))
        yield "presence_link", 0, -(not state.z[k])
    for edge, (first, second) in enumerate(TREE.edges):
        yield "presence_tree", 0, frequency[edge, state.z[first], state.z[second]]
    yield "scene_sigmoid", 0, logistic(EVIDENCE.scene[state.s])
    for k in itertools.compress(CLASSES, state.z):
        yield "scene_class", 0, TABLE.frequency[state.s, k] or -3
    for box in itertools.compress(range(3), state.b):
        k = BOX_CLASS[box]
        yield "box_score_class", k, logistic(EVIDENCE.margin[box])
        yield "box_link", 0, -(not state.z[k])
        for i in range(3):
            yield "shape_class", k, (state.x[i] == k) * EVIDENCE.masked[box, i] / AREA[i]


def test_without_departures_the_graph_has_only_the_printed_potentials():
    weights = np.random.default_rng(1).normal(size=len(LAYOUT.names))
    graph = build_graph(EVIDENCE, PRINTED, TREE, TABLE)[0].at(weights)
    for state in random_states(60):
        terms = printed_terms(state, TREE.frequency)
        expected = sum(weights[LAYOUT[name] + k] * value for name, k, value in terms)
        assert graph.score(state.labels) == pytest.approx(expected, abs=1e-3)


def test_as_written_the_scene_is_the_best_one_given_the_decoded_classes():
    """Flat beliefs charge the farm for a boat that is not there."""
    weights = np.zeros(len(LAYOUT.names))
    weights[[LAYOUT["segment"], LAYOUT["supersegment"], LAYOUT["presence_link"]]] = 9
    weights[[LAYOUT["scene_class"], LAYOUT["presence_tree"]]] = 1
    table = SceneTable(["farm", "harbour"], np.array([[0.9, 0.7, 0.0], [0.2, 0.1, 0.1]]))

    def decoded(printed):
        structure = replace(PRINTED, boxes=np.zeros(0, int), tau=8, printed=list(printed))
        states = Crf(structure, weights, LAYOUT.names, 1, True, "marginal").states(
            EVIDENCE, TREE, table
        )
        return states.present.tolist(), table.scenes[states.scene[0]]

    assert decoded(DEPARTURES) == ([True, True, False], "harbour")
    assert decoded(DEPARTURES[1:]) == ([True, True, False], "farm")


TRUTH = Truth(
    class_areas=np.array([[0.4, 0.1, 0.0], [0.05, 0.2, 0.0], [0.0, 0.15, 0.0]]),
    scene=0,
    overlap=np.array([0.8, 0.6, 0.1]),
    hit=np.array([1, 0, 0]),
)
CLASS_WEIGHTS = np.array([0.5, 1.5, 4.0])
TASK_WEIGHTS = {"segmentation": 1.1, "presence": 2.3, "scene": 3.7, "detection": 5.9}


def example_of(truth):
    template, nodes = build_graph(EVIDENCE, FULL, TREE, TABLE)
    return holistic_example(template, nodes, FULL, EVIDENCE, truth, CLASS_WEIGHTS, TASK_WEIGHTS)


def test_the_loss_equals_its_formula():
    example = example_of(TRUTH)
    truth = State([GRASS, COW, COW], [GRASS, COW], [1, 1, 0], 0, [1, 0, 0])
    assert example.truth.tolist() == truth.labels
    pixels = TRUTH.class_areas * CLASS_WEIGHTS
    parents = [pixels[0], pixels[1] + pixels[2]]
    overlaps = [0.8, 0, 0.1]  # The second box repeats the first, and so earns nothing.
    for state in random_states(60):
        expected = (
            1.1 * 3 * sum(max(own) - own[k] for own, k in zip(pixels, state.x, strict=True))
            + 1.1 * 2 * sum(max(own) - own[k] for own, k in zip(parents, state.y, strict=True))
            + 2.3 * sum(z != true for z, true in zip(state.z, truth.z, strict=True))
            + 3.7 * (state.s != truth.s)
            + 5.9 * sum(1 - iou if on else iou for on, iou in zip(state.b, overlaps, strict=True))
        )
        found = example.loss[example.template.offsets[:-1] + state.labels].sum()
        assert found == pytest.approx(expected)


def test_the_printed_loss_is_a_share_of_the_image_and_rewards_duplicates():
    template, nodes = build_graph(EVIDENCE, PRINTED, TREE, TABLE)
    tasks = dict.fromkeys(TASK_WEIGHTS, 1)
    example = holistic_example(template, nodes, PRINTED, EVIDENCE, TRUTH, np.ones(3), tasks)
    assert example.truth[-3:].tolist() == [1, 1, 0]
    assert example.loss[:3] == pytest.approx([0, 0.3, 0.4])
    assert example.loss[-6:] == pytest.approx([0.8, 0.2, 0.6, 0.4, 0.1, 0.9])


def test_what_the_labels_do_not_say_is_left_out():
    void = replace(TRUTH, class_areas=TRUTH.class_areas * [[0], [1], [1]], scene=-1)
    expected = State([-1, COW, COW], [-1, COW], [1, 1, 0], -1, [1, 0, 0])
    assert example_of(void).truth.tolist() == expected.labels
    nothing = replace(TRUTH, class_areas=np.zeros((3, 3)), hit=np.array([-1, 0, 0]))
    expected = State([-1] * 3, [-1] * 2, [-1] * 3, 0, [-1, 0, 0])
    assert example_of(nothing).truth.tolist() == expected.labels


def test_class_statistics_equal_smoothed_counts():
    present = np.array([[1, 1], [1, 1], [1, 0], [0, 0]], bool)
    tree = chow_liu(present, np.arange(2))
    joint = (np.array([[1, 0], [1, 2]]) + 0.5) / 6
    assert tree.affinity[0] == pytest.approx(np.log(joint / np.outer([2, 4], [3, 3]) * 36))
    assert tree.frequency[0] == pytest.approx(joint)
    assert tree.log_odds == pytest.approx([math.log(2), 0])
    table = scene_table(present, np.array([0, 1, 1, -1]), ["farm", "harbour", "unseen"])
    assert table.frequency.tolist() == [[1, 1], [1, 0.5], [0, 0]]


NONE = np.zeros(0, np.int64)
ALONE = Structure(False, NONE, False, NONE, None, True, area_power=0.5)
FLAT_TREE = replace(TREE, affinity=np.zeros((2, 2, 2)), log_odds=np.zeros(3))
WITH_PRESENCE = replace(ALONE, presence=np.arange(3))
# Each case: the variables, the SVMs' presence scores, the tree, and the couplings that carry it.
CORRECTIONS = {
    "super-segment": (
        replace(ALONE, supersegments=True),
        [0, 0, 0],
        FLAT_TREE,
        [["agreement", "agreement_by_area"]],
    ),
    "presence": (WITH_PRESENCE, [1, 1, -2], FLAT_TREE, [["presence_segment_link"]]),
    "co-occurrence": (
        WITH_PRESENCE,
        [3, 1, 0.2],
        replace(TREE, log_odds=np.zeros(3)),
        [["presence_tree"], ["presence_segment_link"]],
    ),
    "scene": (
        replace(WITH_PRESENCE, scene=True),
        [1, 1, 0.2],
        FLAT_TREE,
        [["scene_class", "scene_never"], ["presence_segment_link"]],
    ),
    "box": (
        replace(ALONE, boxes=np.array([COW])),
        [0, 0, 0],
        FLAT_TREE,
        [["shape", "shape_cover"]],
    ),
}


@pytest.mark.parametrize("route", CORRECTIONS)
def test_each_coupling_corrects_a_cow_that_looks_like_a_boat(route):
    structure, presence, tree, couplings = CORRECTIONS[route]
    evidence = replace(EVIDENCE, presence=np.array(presence, float))
    template, _ = build_graph(evidence, structure, tree, TABLE)
    assert solve(template.at(LAYOUT.start)).labels[:3].tolist() == [GRASS, COW, COW]
    for names in couplings:
        zeroed = np.where(np.isin(LAYOUT.names, names), 0, LAYOUT.start)
        assert solve(template.at(zeroed)).labels[:3].tolist() == [GRASS, COW, BOAT]
