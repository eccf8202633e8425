import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import entr, logsumexp, softmax

from graphs import all_scores, paper_graph, small_graph, toulbar2_problem
from holistic.crf import Graph, marginals, solve
from holistic.crf.elementary import exp, log


@pytest.mark.parametrize("coupling", [0.3, 3, 30])
def test_solve_equals_brute_force(coupling):
    rng = np.random.default_rng(0)
    for _ in range(300):
        parts = small_graph(rng, coupling, nodes=7)
        scores, solution = all_scores(*parts), solve(Graph(*parts))
        assert solution.score == pytest.approx(scores.max())
        assert scores[tuple(solution.labels)] == pytest.approx(solution.score)
        assert solution.gap == 0


@pytest.mark.parametrize(("coupling", "neighbours"), [(0.5, False), (3, False), (1, True)])
def test_solve_equals_toulbar2(coupling, neighbours):
    rng = np.random.default_rng(1)
    for _ in range(6):
        parts = paper_graph(rng, coupling, neighbours)
        graph = Graph(*parts)
        solution = solve(graph)
        assert solution.gap == 0
        assert solution.score == pytest.approx(graph.score(toulbar2_problem(*parts).Solve()[0]))


def test_effort_limit_gives_a_true_bound():
    rng = np.random.default_rng(2)
    edges = [(a, b) for a in range(9) for b in range(a)]
    parts = [np.zeros(3)] * 9, edges, [rng.normal(size=(3, 3)) for _ in edges]
    solution = solve(Graph(*parts), effort=1)
    assert solution.score - 1e-9 <= all_scores(*parts).max() <= solution.bound
    assert solution.gap > 0


def test_forbidden_pairs():
    different = np.where(np.eye(2), -np.inf, 0)
    pair = Graph([[0, 5], [0, 4]], [(0, 1)], [different])
    assert solve(pair).labels.tolist() == [1, 0]
    assert marginals(pair)[0] == pytest.approx(softmax([4, 5]))
    assert solve(Graph([[0, 0]] * 3, [(0, 1), (1, 2), (0, 2)], [different] * 3)).score == -np.inf


def test_potts_and_single_entry_tables_are_kept_sparse():
    single = np.full((50, 50), 2.0)
    single[0, 0] = -1
    assert len(Graph([np.zeros(50)] * 3, [(0, 1), (1, 2)], [np.eye(50) - 1, single]).values) == 51


@pytest.mark.parametrize(
    ("unaries", "edges", "tables", "message"),
    [
        ([[0, 1], [0]], [(0, 1)], [np.zeros((1, 2))], "table 0 has shape"),
        ([[0, 1]], [(0, 1)], [np.zeros((2, 2))], "outside"),
        ([[0, 1]], [(0, 0)], [np.zeros((2, 2))], "itself"),
        ([[0, np.nan]], [], [], "NaN"),
        ([[0, 1], [0, 1]], [(0, 1)], [np.full((2, 2), np.nan)], "NaN"),
        ([[]], [], [], "at least one label"),
    ],
)
def test_bad_graphs_are_refused(unaries, edges, tables, message):
    with pytest.raises(ValueError, match=message):
        Graph(unaries, edges, tables)


@pytest.mark.parametrize(("epsilon", "coupling"), [(1, 1), (0.3, 3), (0.01, 30)])
def test_marginals_are_exact_on_forests(epsilon, coupling):
    rng = np.random.default_rng(3)
    for _ in range(50):
        parts = small_graph(rng, coupling, forest=True)
        scores, found = all_scores(*parts) / epsilon, marginals(Graph(*parts), epsilon)
        assert found.bound == pytest.approx(epsilon * logsumexp(scores))
        for node, belief in enumerate(found):
            others = tuple(axis for axis in range(scores.ndim) if axis != node)
            assert belief == pytest.approx(softmax(scores).sum(axis=others), abs=1e-8)


def test_the_vectorised_exponential_and_logarithm():
    for x in np.linspace(-300, 300, 1001):
        assert exp(x) == pytest.approx(np.exp(x), rel=1e-12, abs=0)
        assert log(np.exp(x)) == pytest.approx(x, abs=1e-12)


@pytest.mark.parametrize("coupling", [0.5, 3, 1000])
def test_marginals_of_paper_graphs_converge_to_a_true_bound(coupling):
    rng = np.random.default_rng(7)
    for neighbours in (False, True):
        graph = Graph(*paper_graph(rng, coupling, neighbours))
        found = marginals(graph)
        assert solve(graph).score <= found.bound <= marginals(graph, sweeps=0).bound
        assert [belief.sum() for belief in found] == pytest.approx([1] * len(found))
        assert found.residual < 1e-4 or coupling > 3


def test_a_zero_edge_changes_no_marginal():
    unaries, edges, tables = paper_graph(np.random.default_rng(4), 1)
    before = marginals(Graph(unaries, edges, tables))
    after = marginals(Graph(unaries, [*edges, (0, 1)], [*tables, np.zeros((21, 21))]))
    assert np.concatenate(before.beliefs) == pytest.approx(np.concatenate(after.beliefs))


@pytest.mark.parametrize("counts", [None, (1, 1)])
@pytest.mark.parametrize("coupling", [1, 5])
def test_the_dual_never_worsens_and_converges(counts, coupling):
    rng = np.random.default_rng(5)
    for _ in range(10):
        parts = small_graph(rng, coupling)
        graph = Graph(*parts)
        bounds = [marginals(graph, counts=counts, sweeps=n).bound for n in range(15)]
        assert (np.diff(bounds) <= 1e-12).all()
        assert bounds[-1] >= logsumexp(all_scores(*parts)) - 1e-9
        assert marginals(graph, counts=counts).residual < 1e-4


def test_unit_counts_maximise_the_papers_objective():
    rng = np.random.default_rng(6)
    unaries = rng.normal(size=(3, 2))
    edges = [(0, 1), (1, 2), (0, 2)]
    tables = rng.normal(size=(3, 2, 2))

    def beliefs(x):
        on, both = x[:3], x[3:]
        joint = [
            [1 - on[a] - on[b] + p, on[b] - p, on[a] - p, p]
            for (a, b), p in zip(edges, both, strict=True)
        ]
        return np.concatenate([np.column_stack([1 - on, on]).ravel(), np.ravel(joint)])

    scores = np.concatenate([unaries.ravel(), tables.ravel()])
    best = minimize(
        lambda x: -scores @ beliefs(x) - entr(np.abs(beliefs(x))).sum(),
        [0.5] * 3 + [0.25] * 3,
        constraints={"type": "ineq", "fun": beliefs},
        tol=1e-12,
    )
    found = marginals(Graph(unaries, edges, tables), counts=(1, 1), tolerance=1e-7)
    assert found.bound == pytest.approx(-best.fun)
    assert [belief[1] for belief in found] == pytest.approx(best.x[:3], abs=1e-4)
