from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from graphs import paper_graph, small_graph
from holistic.crf import Example, Graph, Template, TemplateBuilder, learn, solve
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


def test_without_edges_it_is_logistic_regression():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(200, 3))
    truth = (features @ [1, -2, 0] + rng.logistic(size=200) > 0).astype(int)
    examples = []
    for row, label in zip(features, truth, strict=True):
        builder = TemplateBuilder()
        builder.unary(builder.nodes(1, 2)[0, 1], row, weight=np.arange(3))
        examples.append(Example(builder.build(), np.array([label])))
    learned = learn(examples, np.zeros(3), l2=1, tolerance=1e-10)
    oracle = LogisticRegression(C=1, fit_intercept=False, tol=1e-10).fit(features, truth)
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
