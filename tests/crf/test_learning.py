import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from graphs import paper_graph, small_graph
from holistic.crf import HIDDEN, Example, Graph, Template, TemplateBuilder, learn, solve
from holistic.crf.learning import Objective


def ring(rng, nodes=8, repel=False):
    """Noisy evidence about labels that are all equal, or that alternate."""
    truth = (rng.integers(2) + np.arange(nodes) * repel) % 2
    builder = TemplateBuilder()
    labels = builder.nodes(nodes, 2)
    builder.unary(labels, np.eye(2)[truth] + rng.normal(size=(nodes, 2)), weight=0)
    builder.pairwise(labels, np.roll(labels, 1, axis=0), 1.0, weight=1)
    return Example(builder.build(), truth, (1 - np.eye(2)[truth]).ravel())


@pytest.mark.parametrize(("epsilon", "counts"), [(1, None), (0.5, None), (1, (1, 1))])
def test_gradient_matches_finite_differences(epsilon, counts):
    rng = np.random.default_rng(0)
    objective = Objective([ring(rng) for _ in range(4)], 2, epsilon, counts)
    weights = np.array([0.7, 0.4])
    numeric = approx_fprime(weights, lambda w: objective(w, 1e-8, 1000)[0], 1e-6)
    assert objective(weights, 1e-8, 1000)[1].sum(axis=0) == pytest.approx(numeric, abs=1e-3)


@pytest.mark.parametrize("coupling", [1, 40])
def test_gradient_on_nodes_of_any_size(coupling):
    rng = np.random.default_rng(4)
    for _ in range(10):
        graph = Graph(*small_graph(rng, coupling))
        scores = np.concatenate([graph.unaries, graph.values])
        terms, truth = np.arange(len(scores)), rng.integers(np.diff(graph.offsets))
        template = Template(graph.offsets, graph.pairs, terms, terms % 3, scores)
        objective, weights = Objective([Example(template, truth)], 3, 1, None), np.ones(3)
        ends = [
            [objective(w, 1e-9, 5000)[0] for w in weights + s * np.eye(3)] for s in (1e-5, -1e-5)
        ]
        numeric = np.subtract(*ends) / 2e-5
        assert objective(weights, 1e-9, 5000)[1][0] == pytest.approx(numeric, abs=1e-2 * coupling)


def test_many_weights_with_few_examples_and_a_weak_penalty():
    rng, examples = np.random.default_rng(5), []
    for _ in range(4):
        graph = Graph(*paper_graph(rng, 1))
        scores = np.concatenate([graph.unaries, graph.values])
        terms = np.arange(len(scores))
        template = Template(graph.offsets, graph.pairs, terms, terms % 60, scores)
        examples.append(Example(template, solve(graph).labels))
    learned = learn(examples, np.zeros(60), l2=1e-3, steps=40)
    assert (np.diff(learned.objectives) < 0).all()
    assert (
        Objective(examples, 60, 1, None)(learned.weights, 1e-3, 2000)[0]
        < learned.objectives[0] / 10
    )


@pytest.mark.parametrize("count", [200, 1000])
def test_without_edges_it_is_logistic_regression(count):
    rng = np.random.default_rng(1)
    features = rng.normal(size=(count, 3))
    truth = (features @ [1, -2, 0] + rng.logistic(size=count) > 0).astype(int)
    examples = []
    for row, label in zip(features, truth, strict=True):
        builder = TemplateBuilder()
        builder.unary(builder.nodes(1, 2)[0, 1], row, weight=np.arange(3))
        examples.append(Example(builder.build(), np.array([label])))
    learned = learn(examples, np.zeros(3), l2=1, tolerance=1e-10)
    oracle = LogisticRegression(alpha=1, fit_intercept=False, tol=1e-10).fit(features, truth)
    assert learned.converged
    assert learned.weights == pytest.approx(oracle.coef_[0], abs=1e-3)


def test_learned_coupling_helps_on_new_graphs():
    rng = np.random.default_rng(2)
    learned = learn([ring(rng) for _ in range(40)], [1, 0])
    assert (np.diff(learned.objectives) < 0).all()
    unseen = [ring(rng) for _ in range(50)]

    def accuracy(weights):
        return np.mean([solve(e.template.at(weights)).labels == e.truth for e in unseen])

    assert accuracy(learned.weights) > accuracy([1, 0]) + 0.1


def test_lower_bounds_hold():
    examples = [ring(np.random.default_rng(seed), repel=True) for seed in range(20)]
    assert learn(examples, [1, 0]).weights[1] < -0.5
    assert learn(examples, [1, 0], lower=0).weights[1] == pytest.approx(0)


def test_unknown_nodes_inform_nothing():
    example = ring(np.random.default_rng(3))
    example = replace(example, truth=np.append(-1, example.truth[1:]))
    changed = example.template.feature.copy()
    changed[:2] = [50, -50]
    other = replace(example, template=replace(example.template, feature=changed))
    assert (learn([example], [1, 0]).weights == learn([other], [1, 0]).weights).all()


def test_an_example_without_a_known_node_changes_nothing():
    example = ring(np.random.default_rng(3))
    unknown = replace(example, truth=np.full(8, -1))
    expected = learn([example], [1, 0], tolerance=1e-8).weights
    found = learn([example, unknown], [1, 0], tolerance=1e-8).weights
    assert found == pytest.approx(expected, abs=1e-3)


def with_features(example, feature):
    return replace(example, template=replace(example.template, feature=feature))


@pytest.mark.parametrize("units", [(1e9, 1e9), (1e-9, 1e-9), (1e-8, 1e12)])
def test_the_unit_of_a_feature_only_divides_its_weight(units):
    rng, units = np.random.default_rng(6), np.array(units)
    examples = [ring(rng) for _ in range(10)]
    expected = learn(examples, [1, 0], lower=0, tolerance=1e-7).weights
    scaled = [with_features(e, e.template.feature * units[e.template.weight]) for e in examples]
    learned = learn(scaled, [1, 0] / units, l2=units**2, lower=0, tolerance=1e-7)
    assert learned.weights * units == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_the_scores_changes_nothing(unit):
    examples = [ring(np.random.default_rng(seed), repel=True) for seed in range(10)]
    expected = learn(examples, [1, 0], lower=-1, tolerance=1e-7).weights
    scaled = [
        replace(with_features(e, unit * e.template.feature), loss=unit * e.loss) for e in examples
    ]
    learned = learn(scaled, [1, 0], l2=unit, lower=-1, epsilon=unit, tolerance=1e-7)
    assert learned.weights == pytest.approx(expected, rel=0.01)


def constrained(seed, penalty, offset=0.0, truth=(1, 1, 1, 1)):
    """A ring of three labels in which neighbours may not be 0 and 2."""
    rng, builder = np.random.default_rng(seed), TemplateBuilder()
    labels = builder.nodes(4, 3)
    builder.unary(labels, np.eye(3)[list(truth)] + rng.normal(size=(4, 3)), weight=0)
    builder.unary(labels, offset)
    builder.pairwise(labels, np.roll(labels, 1, axis=0), 1.0, weight=1)
    builder.pairwise(labels[:, 0], np.roll(labels[:, 2], 1), penalty)
    return Example(builder.build(), np.array(truth))


@pytest.mark.parametrize(("penalty", "offset"), [(-1e12, 0), (-1e30, 1e20), (-np.inf, 0)])
def test_huge_fixed_scores_are_constraints(penalty, offset):
    expected = learn([constrained(seed, -60.0) for seed in range(10)], [1, 0], tolerance=1e-7)
    examples = [constrained(seed, penalty, offset) for seed in range(10)]
    learned = learn(examples, [1, 0], tolerance=1e-7)
    assert learned.weights == pytest.approx(expected.weights, rel=0.01)
    with pytest.raises(ValueError, match="truth is forbidden"):
        learn([constrained(0, penalty, offset, truth=(2, 0, 1, 1))], [1, 0])


def partly_observed_tree(rng):
    """Five nodes of three labels, of which some are hidden and some of those narrowed down."""
    builder, truth = TemplateBuilder(), np.full(5, rng.integers(3))
    labels = builder.nodes(5, 3)
    builder.unary(labels, np.eye(3)[truth] + rng.normal(size=(5, 3)), weight=0)
    builder.pairwise(labels[1:], labels[rng.integers(np.arange(1, 5))], 1.0, weight=1)
    allowed = (rng.random((5, 3)) < 0.6) | (np.eye(3)[truth] > 0)
    truth = np.where(rng.random(5) < 0.6, HIDDEN, truth)
    return Example(builder.build(), truth, rng.random(15), allowed.ravel())


def enumerated_objective(examples, epsilon):
    labellings = np.array(list(itertools.product(range(3), repeat=5)))
    chosen = 3 * np.arange(5) + labellings
    parts = []
    for e in examples:
        graphs = [e.template.at(weights) for weights in np.eye(2)]
        features = np.array([[graph.score(labels) for graph in graphs] for labels in labellings])
        agrees = np.where(e.truth == HIDDEN, e.allowed[chosen], labellings == e.truth).all(axis=1)
        parts.append((features, e.loss[chosen].sum(axis=1), agrees))
    return lambda w: (
        epsilon
        * sum(
            logsumexp((features @ w + loss) / epsilon) - logsumexp(features[agrees] @ w / epsilon)
            for features, loss, agrees in parts
        )
    )


@pytest.mark.parametrize("epsilon", [1, 0.5])
def test_hidden_nodes_are_summed_out(epsilon):
    rng = np.random.default_rng(7)
    examples = [partly_observed_tree(rng) for _ in range(8)]
    exact, weights = enumerated_objective(examples, epsilon), np.array([0.7, 0.4])
    value, gradients = Objective(examples, 2, epsilon, None)(weights, 1e-8, 100)
    assert value == pytest.approx(exact(weights))
    assert gradients.sum(axis=0) == pytest.approx(approx_fprime(weights, exact), abs=1e-4)
    best = minimize(lambda w: exact(w) + w @ w / 2, [0, 0]).x
    learned = learn(examples, [0, 0], epsilon=epsilon, tolerance=1e-9)
    assert learned.weights == pytest.approx(best, abs=1e-3)


def test_a_coupling_is_learned_through_hidden_nodes_but_not_through_deleted_ones():
    examples = [replace(ring(np.random.default_rng(seed)), loss=None) for seed in range(30)]
    hidden, deleted = (
        learn(
            [replace(e, truth=np.where(np.arange(8) % 2, e.truth, mark)) for e in examples],
            [1, 0.1],
        )
        for mark in (HIDDEN, -1)
    )
    assert hidden.weights[1] > 1
    assert deleted.weights[1] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": np.full(8, 0.5)}, "integers"),
        ({"truth": np.full(8, -3)}, "one of its labels"),
        ({"loss": np.zeros((8, 2))}, "must have shape"),
        ({"loss": np.full(16, np.nan)}, "finite"),
        ({"allowed": np.ones(16)}, "a mask"),
        ({"truth": np.full(8, HIDDEN), "allowed": np.zeros(16, bool)}, "an allowed label"),
    ],
)
def test_bad_examples_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        learn([replace(ring(np.random.default_rng(0)), **change)], [1, 0])
