"""The cascade as written, its ladder and its controls."""

import itertools
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import Ridge

from holistic.cascade import Data
from holistic.cascade.training import Training
from holistic.evaluation.cascade_rows import CASCADE, LADDER, comparisons, row_order
from holistic.evaluation.studies import study_rows
from holistic.features.grid import resize
from holistic.tasks.depth import GRID, OF_SUPERPIXELS, depth_features
from holistic.tasks.modules import Module
from holistic.tasks.superpixels import Superpixels
from holistic.tasks.variants import DEPARTURES, Variant, VariantTrainer, rung

DEFAULT = Training(penalty=None, rounds=10, seed=0)


def test_each_rung_makes_one_departure_and_the_last_is_the_default():
    rungs = [rung(DEFAULT, count) for count in range(len(LADDER))]
    switches = [asdict(variant) | asdict(training) for variant, training in rungs]
    for pair, (switch, _) in zip(itertools.pairwise(switches), DEPARTURES.values(), strict=True):
        assert {key for key in pair[0] if pair[0][key] != pair[1][key]} - {"rounds"} == {switch}
    # Beside a kernel machine, the target's own output is penalised either way.
    assert rungs[-1] == (Variant(), replace(DEFAULT, free_own_output=False))


def test_tables_pair_each_row_with_its_baselines():
    def rows(*studies):
        keys = [row.key for study in studies for row in study_rows(study, {CASCADE: DEFAULT})]
        return sorted([*keys, (CASCADE, None)], key=row_order)

    ladder = [row for row in rows("as_written", "ladder") if row[0] == CASCADE]
    pairs = [(before[1], row[1]) for row, before in comparisons("ladder", ladder)]
    assert pairs == list(itertools.pairwise(LADDER))
    pairs = list(comparisons("labels", rows("controls", "labels")))
    assert len(pairs) == 8
    assert [baseline for row, baseline in pairs if row[1] == "examples=5"] == [
        ("all_features_kernel", "examples=5"),
        (CASCADE, "examples=5,shuffled_helpers"),
    ]


def test_the_printed_depth_features_are_those_of_superpixels():
    image = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)
    superpixels = Superpixels.of(resize(image, (128, 128)).astype(np.uint8))
    features = depth_features(superpixels).reshape(np.prod(GRID), -1)
    distinct = [len(np.unique(features[:, : OF_SUPERPIXELS + more], axis=0)) for more in (0, 1)]
    assert distinct[0] < distinct[1] == len(features)


def test_refits_learn_from_labels_and_latents():
    rng = np.random.default_rng(0)
    rows, more = rng.normal(size=(2, 80, 4))
    both = np.vstack([rows, more])
    scaled = (both - both.mean(axis=0)) / both.std(axis=0)
    labels, latents = rows[:, :3].argmax(axis=1), 2 * more[:, 1:]

    linear = Module("linear").fit(rows, rows[:, 0]).refitted(rows, rows[:, 0], more, latents[:, :1])
    oracle = Ridge(0.16).fit(scaled, np.r_[rows[:, 0], latents[:, 0]])
    assert linear.predict(both)[:, 0] == pytest.approx(oracle.predict(scaled))

    def logits(weights):
        return np.c_[scaled, np.ones(160)] @ weights.reshape(5, 3)

    def cost(weights):
        shares = np.vstack([np.eye(3)[labels], softmax(latents, axis=1)])
        return (weights[:12] ** 2).sum() / 2 - 0.1 * (
            shares * log_softmax(logits(weights), 1)
        ).sum()

    logistic = Module("logistic").fit(rows, labels).refitted(rows, labels, more, latents)
    expected = softmax(logits(minimize(cost, np.zeros(15)).x), axis=1)
    assert logistic.predict(both) == pytest.approx(expected, abs=0.01)

    svm = Module("svm").fit(rows, labels)
    before, after = (
        ((module.predict(more + 3) > 0) == (latents > 0)).mean()
        for module in (svm, svm.refitted(rows, labels, more + 3, latents))
    )
    assert after > 0.9 > before


def draw(seed, count=240):
    """An event depends on its own features, and on a depth feature that depth labels ignore."""
    rng = np.random.default_rng(seed)
    features = {"event": rng.normal(size=(count, 4)), "scene": rng.normal(size=(count, 2))}
    features["depth"] = rng.normal(size=(count, 4, 4, 2))
    depth = features["depth"][..., 0] + rng.normal(size=(count, 4, 4))
    cause = (
        features["event"][:, 0] + features["scene"][:, 0] + 3 * features["depth"][:, 0, 0].sum(1)
    )
    labels = {"event": np.where(cause > 0, "a", "b"), "depth": depth}
    return features, labels | {"scene": np.where(features["scene"][:, 0] > 0, "c", "d")}


def trainer(target):
    sets = {task: draw(seed) for seed, task in enumerate(("event", "depth", "scene"))}
    return VariantTrainer(target, {t: Data(f, y[t]) for t, (f, y) in sets.items()}, None, 0)


def test_feedback_as_written_moves_a_helpers_module_towards_the_target():
    features, labels = draw(9, 2000)
    variant, training = rung(DEFAULT, LADDER.index("as_written"))
    accuracy, weight = [], []
    for rounds in (0, training.rounds):
        modules, stack = trainer("event").cascade(variant, replace(training, rounds=rounds))
        assert not any(link.correction for link in stack.links)
        accuracy.append((modules.scores(features, stack)[:, 0] > 0) == (labels["event"] == "b"))
        weight.append(modules.modules[1].scorer.linear.weights[1, 0])
    assert weight[1] > weight[0] + 0.005
    assert accuracy[1].mean() > accuracy[0].mean()


def test_a_second_layer_fitted_on_latents_ignores_the_helpers():
    links = {}
    for name in ("literal", "as_written"):
        _, stack = trainer("event").cascade(*rung(DEFAULT, LADDER.index(name)))
        sizes = {link.task: np.abs(link.weights).sum() for link in stack.module_links}
        links[name] = sizes["event"] / sum(sizes.values()) if "event" in sizes else 0
    assert links["literal"] > 0.5 > links["as_written"]


def test_controls_change_only_the_labels_that_they_name():
    features, _ = draw(9)
    own = trainer("event")
    plain, shuffled, few = (
        {m.task: m.scorer.predict(features[m.task]) for m in own.modules(variant).modules}
        for variant in (Variant(), Variant(shuffled_helpers=True), Variant(examples=5))
    )
    assert (plain["event"] == shuffled["event"]).all()
    assert (plain["depth"] == few["depth"]).all()
    errors = [
        np.abs(scores["depth"][..., 0] - features["depth"][..., 0]).mean()
        for scores in (plain, shuffled)
    ]
    assert errors[0] < 0.1 and errors[1] > 0.5
    assert {len(term.weights) for term in own.modules(Variant(examples=5)).kernel.terms} == {10}
