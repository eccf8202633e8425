"""Inference at any scale of the scores, against enumeration in exact arithmetic."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import softmax

from graphs import all_scores, paper_graph, potts_grid, small_graph
from holistic.crf import Graph, TemplateBuilder, branching, marginals, solve

EXTREMES = [
    [-1e12],
    [-1e15],
    [-1e30],
    [np.finfo(float).min],
    [-np.inf],
    [1e15],
    [-1e12, -1e15, -1e30, -np.inf],
    [1e30, -1e30, 1e12, -np.inf],
]


def extreme_graph(rng, extremes, unit=1.0, forest=False):
    """Ordinary scores times `unit`, of which a few or most are replaced by `extremes`."""
    unaries, edges, tables = small_graph(rng, forest=forest, nodes=5)
    share = rng.choice([0.1, 0.3, 0.7])

    def spoiled(scores, share):
        replaced = rng.random(scores.shape) < share
        return np.where(replaced, rng.choice(extremes, scores.shape), unit * scores)

    return [spoiled(u, 0.1) for u in unaries], edges, [spoiled(t, share) for t in tables]


def exact_scores(unaries, edges, tables):
    """Every labelling's score as a fraction. A forbidden one is below any float."""
    exact = np.vectorize(lambda x: Fraction(x if x > -np.inf else -(10**400)), otypes=[object])
    return all_scores([exact(u) for u in unaries], edges, [exact(t) for t in tables])


def through_a_template(unaries, edges, tables):
    builder = TemplateBuilder()
    labels = [builder.nodes(1, len(unary))[0] for unary in unaries]
    for own, unary in zip(labels, unaries, strict=True):
        builder.unary(own, unary)
    for (a, b), table in zip(edges, tables, strict=True):
        builder.pairwise(labels[a][:, None], labels[b], table)
    return builder.build().at([])


def packed(unaries, edges, tables):
    sizes = [len(unary) for unary in unaries]
    labels = np.split(np.arange(sum(sizes)), np.cumsum(sizes))
    pairs = [pair for a, b in edges for pair in itertools.product(labels[a], labels[b])]
    values = np.concatenate([[], *tables], axis=None)
    return Graph.packed(sizes, np.concatenate(unaries), pairs, values)


def assert_proven_optimum(graph, scores):
    solution = solve(graph)
    assert solution.gap == 0
    if scores.max() < -(10**399):
        assert solution.score == -np.inf
        return
    assert scores[tuple(solution.labels)] == scores.max()
    if abs(scores.max()) < 1e308:
        assert solution.score == float(scores.max())


@pytest.mark.parametrize("extremes", EXTREMES, ids=str)
@pytest.mark.parametrize("unit", [1, 1e-12])
def test_solve_proves_the_exact_optimum(extremes, unit):
    rng = np.random.default_rng(0)
    for build in [Graph, packed, through_a_template] * 6:
        parts = extreme_graph(rng, extremes, unit)
        assert_proven_optimum(build(*parts), exact_scores(*parts))


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-300, 0), (1e-12, 0), (1e15, 0), (1e300, 0), (1, 1e12), (1, -1e15)]
)
def test_units_and_offsets(unit, offset):
    rng = np.random.default_rng(1)
    for build in [Graph, packed] * 6:
        unaries, edges, tables = small_graph(rng, 3, nodes=5)
        parts = [unit * u + offset for u in unaries], edges, [unit * t + offset for t in tables]
        assert_proven_optimum(build(*parts), exact_scores(*parts))


@pytest.mark.parametrize("effort", [1, 3, 10])
def test_a_search_that_is_cut_short_claims_no_proof(effort):
    rng = np.random.default_rng(2)
    unproven = 0
    for _ in range(25):
        parts = extreme_graph(rng, [-1e12, -1e30, 1e15])
        scores, solution = exact_scores(*parts), solve(Graph(*parts), effort)
        assert solution.bound >= float(scores.max())
        assert solution.gap > 0 or scores[tuple(solution.labels)] == scores.max()
        unproven += solution.gap > 0
    assert unproven


def test_tiny_unaries_do_not_spoil_a_search_that_is_cut_short():
    rng = np.random.default_rng(10)
    unaries, edges, _ = potts_grid(rng, side=20, labels=5)
    tables = [rng.normal() * np.eye(5) for _ in edges]
    tiny, none = (solve(Graph(unit * unaries, edges, tables), 500) for unit in (1e-17, 0))
    assert tiny.score == pytest.approx(none.score, rel=0.03)
    assert none.score <= tiny.bound


def test_a_huge_offset_does_not_absorb_the_gap():
    rng = np.random.default_rng(2)
    edges = [(a, b) for a in range(9) for b in range(a)]
    tables = [rng.normal(size=(3, 3)) for _ in edges]
    graph = Graph([np.zeros(3)] * 9, [*edges, (0, 1)], [*tables, np.full((3, 3), 1e30)])
    assert solve(graph, effort=1).gap > 0


@pytest.mark.parametrize("penalty", [-1e12, -1e30])
def test_a_penalty_acts_as_minus_infinity_in_a_paper_graph(penalty):
    unaries, edges, tables = paper_graph(np.random.default_rng(3), 1)
    soft, hard = (
        Graph(unaries, edges, [np.where(table == -2, value, table) for table in tables])
        for value in (penalty, -np.inf)
    )
    assert (solve(soft).score, solve(soft).gap) == (solve(hard).score, 0)
    assert np.concatenate(marginals(soft).beliefs) == pytest.approx(
        np.concatenate(marginals(hard).beliefs), abs=5e-3
    )


@pytest.mark.parametrize("extremes", EXTREMES, ids=str)
@pytest.mark.parametrize("unit", [1, 1e-12])
def test_marginals_of_forests_are_exact_or_refused(extremes, unit):
    rng = np.random.default_rng(4)
    answered = 0
    for _ in range(12):
        parts = extreme_graph(rng, extremes, unit, forest=True)
        scores = exact_scores(*parts)
        if scores.max() < -(10**399):
            continue
        try:
            found = marginals(Graph(*parts), epsilon=unit)
        except ValueError as error:
            assert "lost beside it" in str(error)
            continue
        answered += 1
        joint = softmax(np.maximum((scores - scores.max()) / Fraction(unit), -999).astype(float))
        for node, belief in enumerate(found):
            others = tuple(axis for axis in range(joint.ndim) if axis != node)
            assert belief == pytest.approx(joint.sum(axis=others), abs=1e-5)
    assert answered >= 6


@pytest.mark.parametrize("unit", [1e12, 1e30])
def test_marginals_of_huge_scores_are_certain_of_the_optimum(unit):
    rng = np.random.default_rng(5)
    for _ in range(10):
        unaries, edges, tables = small_graph(rng, forest=True)
        graph = Graph([unit * u for u in unaries], edges, [unit * t for t in tables])
        for belief, label in zip(marginals(graph), solve(graph).labels, strict=True):
            assert belief == pytest.approx(np.eye(len(belief))[label], abs=1e-4)


def test_branches_that_keep_no_copy_reach_the_same_optimum(monkeypatch):
    monkeypatch.setattr(branching, "_MOST_KEPT", 0)
    rng = np.random.default_rng(6)
    edges = [(a, b) for a in range(8) for b in range(a)]
    for _ in range(30):
        parts = rng.normal(size=(8, 3)), edges, rng.normal(size=(len(edges), 3, 3))
        solution = solve(Graph(*parts))
        assert (solution.score, solution.gap) == (pytest.approx(all_scores(*parts).max()), 0)


def test_effort_counts_the_sweeps_of_a_large_graph():
    graph = Graph(*potts_grid(np.random.default_rng(7), side=100, labels=21))
    brief, longer = solve(graph, effort=1), solve(graph, effort=500)
    assert brief.score < longer.score <= longer.bound < brief.bound
    assert longer.gap < 0.1 * brief.gap


def test_clamping_conditions_on_the_given_labels():
    rng = np.random.default_rng(8)
    for _ in range(20):
        parts = small_graph(rng, forest=True)
        given = np.where(rng.random(6) < 0.4, [rng.integers(len(u)) for u in parts[0]], -1)
        graph = Graph(*parts).clamped(given)
        scores = all_scores(*parts)
        for axis, label in zip(np.indices(scores.shape), given, strict=True):
            scores = np.where((axis == label) | (label < 0), scores, -np.inf)
        assert solve(graph).score == pytest.approx(scores.max())
        assert marginals(graph)[0] == pytest.approx(softmax(scores).sum(axis=(1, 2, 3, 4, 5)))


def built(add):
    builder = TemplateBuilder()
    add(builder, builder.nodes(2, 2))
    return builder.build()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Graph([[0, 1]] * 4, [[0, 1, 2], [1, 2, 3]], [np.eye(2)] * 3), r"\(N, 2\)"),
        (lambda: Graph([[0, 1]] * 2, [0, 1], [np.eye(2)]), r"\(N, 2\)"),
        (lambda: Graph([[0, 1]] * 2, [(0, 1.5)], [np.eye(2)]), "integers"),
        (lambda: Graph([[0, 1]] * 2, [(False, True)], [np.eye(2)]), "integers"),
        (lambda: Graph([[0, 1]], [], []).score([0.5]), "integers"),
        (lambda: Graph([[0, 1]], [], []).clamped([2]), "own labels"),
        (lambda: Graph.packed([2, 2], [0] * 4, [[0, 1, 0], [2, 3, 3]], [1] * 3), r"\(N, 2\)"),
        (lambda: Graph.packed([2, 2], [0] * 4, [[0, 2.5]], [1]), "integers"),
        (lambda: Graph.packed([1.5, 2.5], [0] * 4, [], []), "integers"),
        (lambda: Graph.packed([2, 2], [0] * 4, [[0, 2]], [1, 1]), "1 pairs but"),
        (lambda: Graph.packed([2, 2], [0] * 4, [[0, 4]], [1]), "no node has"),
        (lambda: built(lambda b, labels: b.unary(4, 1.0)), "no node has"),
        (lambda: built(lambda b, labels: b.unary(-1, 1.0)), "no node has"),
        (lambda: built(lambda b, labels: b.unary(labels, 1.0, weight=0.5)), "integers"),
        (lambda: built(lambda b, labels: b.unary(labels, 1.0, weight=-2)), "0 or more"),
        (lambda: built(lambda b, labels: b.unary(labels, np.nan)), "finite"),
        (lambda: built(lambda b, labels: b.pairwise(0.5, 2, 1.0)), "integers"),
        (lambda: built(lambda b, labels: b.nodes(1, 0)), "cannot add"),
        (lambda: built(lambda b, labels: b.unary(labels, 1.0, weight=1)).at([1]), "2 finite"),
    ],
)
def test_mistakes_are_refused(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_expansion_moves_improve_a_labelling_that_is_not_proven(monkeypatch):
    rng = np.random.default_rng(9)
    unaries, edges, tables = potts_grid(rng, side=60, labels=21)
    graph = Graph(rng.normal(size=unaries.shape), edges, [1.5 * table for table in tables])
    expanded = solve(graph, effort=2000)
    monkeypatch.setattr(branching, "_EXPANDED", np.inf)
    plain = solve(graph, effort=1000)
    assert plain.score < expanded.score < expanded.bound == pytest.approx(plain.bound)
