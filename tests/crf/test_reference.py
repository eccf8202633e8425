"""The packed kernels against `holistic.crf.reference`, and that against enumeration."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from graphs import all_scores, random_table
from holistic.crf import Graph, marginals, reference
from holistic.crf.branching import root_problem
from holistic.crf.problem import dead_ends, restrict
from holistic.crf.scale import measure
from holistic.crf.trws import index_edges, round_labels, sweep

CHAIN = [(0, 1), (1, 2), (2, 3), (3, 4)]
COMPLETE = list(itertools.combinations(range(5), 2))


def random_model(rng, sizes, edges, coupling=1.0):
    """Every table has an entry, since the engine drops an edge without any."""
    tables = {(a, b): random_table(rng, sizes[a], sizes[b], coupling) for a, b in edges}
    for table in tables.values():
        table[-1, -1] += 0.3 * coupling
    unaries = [rng.normal(size=size) for size in sizes]
    parts = unaries, edges, list(tables.values())
    return unaries, tables, Graph(*parts), all_scores(*parts)


def assert_same_marginals(found, expected):
    beliefs, bound = expected
    assert found.bound == pytest.approx(bound, abs=1e-6)
    assert np.concatenate(found.beliefs) == pytest.approx(np.concatenate(beliefs), abs=1e-3)


@pytest.mark.parametrize(("epsilon", "counts"), [(1, (1, 1)), (0.5, (2, 0.7))])
def test_marginals_with_counting_numbers(epsilon, counts):
    rng = np.random.default_rng(0)
    for edges in (CHAIN, COMPLETE):
        unaries, tables, graph, _ = random_model(rng, rng.integers(2, 5, 5), edges, 2)
        assert_same_marginals(
            marginals(graph, epsilon, counts=counts, tolerance=1e-7),
            reference.convex_marginals(unaries, tables, epsilon, counts, sweeps=80),
        )


@pytest.mark.parametrize("epsilon", [1, 0.5])
def test_default_marginals_on_a_complete_graph(epsilon):
    rng = np.random.default_rng(1)
    for _ in range(3):
        # The engine makes the node with fewer labels the child, as the numbering does here.
        unaries, tables, graph, scores = random_model(rng, [2, 2, 3, 3, 4], COMPLETE)
        expected = reference.conditional_marginals(unaries, tables, epsilon)
        assert expected[1] >= epsilon * logsumexp(scores / epsilon)
        assert_same_marginals(marginals(graph, epsilon, tolerance=1e-7), expected)


def test_the_references_are_exact_on_a_chain():
    unaries, tables, _, scores = random_model(np.random.default_rng(2), [3, 2, 4, 3, 2], CHAIN)
    assert reference.conditional_marginals(unaries, tables)[1] == pytest.approx(logsumexp(scores))
    assert reference.trws_bound(unaries, tables, sweeps=1) == pytest.approx(scores.max())


@pytest.mark.parametrize(("sizes", "edges"), [([3, 2, 4, 3, 4], CHAIN), ([2] * 5, COMPLETE)])
def test_trws_reaches_the_reference_bound(sizes, edges):
    rng = np.random.default_rng(3)
    for _ in range(10):
        unaries, tables, graph, _ = random_model(rng, sizes, edges, 4)
        problem = root_problem(graph, measure(graph))
        index, beliefs, chosen = index_edges(problem), np.empty(sum(sizes)), problem.decided.copy()
        bound = min(sweep(problem, index, beliefs)[1] for _ in range(300)) + graph.constant
        assert bound == pytest.approx(reference.trws_bound(unaries, tables, 100), abs=1e-3)
        score = round_labels(problem, index, chosen) + graph.constant
        assert score == pytest.approx(graph.score(chosen - graph.offsets[:-1]))


def test_dropping_dead_ends_keeps_the_optimum():
    rng, dropped = np.random.default_rng(4), 0
    for _ in range(30):
        _, _, graph, scores = random_model(rng, [3, 2, 4, 3, 4], COMPLETE, 0.5)
        problem, alive = root_problem(graph, measure(graph)), np.empty(16, bool)
        dropped += dead_ends(problem, alive)
        small = restrict(problem, alive)
        left = Graph.packed(np.diff(small.offsets), small.unaries, small.pairs, small.values)
        best = max(map(left.score, np.ndindex(*np.diff(small.offsets))))
        assert best + small.constant + graph.constant == pytest.approx(scores.max())
    assert dropped > 30
