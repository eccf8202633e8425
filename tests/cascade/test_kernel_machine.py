import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

from holistic.cascade import Cascade, Data, Task, kernel_machine
from holistic.cascade.kernel_machine import KernelFit
from holistic.cascade.views import Sites, pooled_by, surround


def test_it_is_ridge_regression_on_the_mean_kernel(monkeypatch):
    monkeypatch.setattr(kernel_machine, "_RIDGES", (0.1,))
    rng = np.random.default_rng(0)
    features = {"a": rng.normal(size=(90, 12)), "b": 5 + 3 * rng.normal(size=(90, 20))}
    targets = np.sin(features["a"][:60, :2]) + features["b"][:60, :1]
    seen, unseen = ({k: v[part] for k, v in features.items()} for part in np.s_[:60, 60:])
    sites = Sites.everywhere(seen["a"])
    machine = KernelFit("a", seen, {}, sites, targets[:, None], np.arange(60) % 4, 0).machine()

    scaled = [(v - v[:60].mean(axis=0)) / v[:60].std(axis=0) for v in features.values()]
    kernel = np.mean([rbf_kernel(v, v[:60], 0.5 / v.shape[1]) for v in scaled], axis=0)
    level = targets.mean(axis=0)
    oracle = KernelRidge(0.1, kernel="precomputed").fit(kernel[:60], targets - level)
    found = machine(unseen, {}, Sites.everywhere(unseen["a"]))[:, 0]
    assert found == pytest.approx(oracle.predict(kernel[60:]) + level, abs=0.01)


def test_the_stored_machine_of_a_map_gives_its_training_scores():
    rng = np.random.default_rng(1)
    features = {"map": rng.normal(size=(20, 5, 4, 3)), "image": rng.normal(size=(20, 6))}
    maps = {"helper": rng.normal(size=(20, 3, 3, 1))}
    sites = Sites.everywhere(features["map"])
    targets = features["map"][..., :1].reshape(20, -1, 1) + features["image"][:, None, :1]
    fit = KernelFit("map", features, maps, sites, targets, np.arange(20) % 4, 0)
    assert fit.machine()(features, maps, sites) == pytest.approx(fit.scores([]), abs=0.01)


def test_the_surround_is_a_gaussian_mean_within_the_map():
    maps = np.random.default_rng(4).normal(size=(2, 16, 8, 3))
    sums, weights = (
        gaussian_filter(x, (0, 2, 1, 0), mode="constant", truncate=8) for x in (maps, 0 * maps + 1)
    )
    assert surround(maps) == pytest.approx(sums / weights)


def test_pooling_takes_weighted_moments():
    rng = np.random.default_rng(2)
    outputs, features = rng.normal(size=(2, 4, 3, 1)), rng.normal(size=(2, 4, 3, 5))
    for found, output, image in zip(pooled_by(outputs, features), outputs, features, strict=True):
        rows = image.reshape(-1, 5)
        weights = [np.exp(sign * 1.5 * output.ravel() / output.std()) for sign in (1, -1)]
        means = [np.average(rows, 0, w) for w in weights]
        spreads = [np.diag(np.cov(rows.T, aweights=w, ddof=0)) ** 0.5 for w in weights]
        assert found[0] == pytest.approx(np.ravel([*means, *spreads]), abs=1e-5)


def test_a_helpers_map_shows_where_to_look_only_if_its_labels_are_true():
    def draw(seed):
        """The class is the sign of one channel, at the few points that another channel marks."""
        rng = np.random.default_rng(seed)
        maps = rng.normal(size=(160, 6, 6, 8))
        marked = maps[..., 0] > 1.3
        labels = rng.integers(2, size=160)
        maps[..., 1] = np.where(marked, 2 * labels[:, None, None] - 1, 2 * maps[..., 1])
        return {"class": rng.normal(size=(160, 3)), "where": maps}, labels, marked

    (features, labels, _), (other, _, marked), (unseen, truth, _) = map(draw, range(3))
    tasks = [Task(name, LogisticRegression()) for name in features]
    accuracy = []
    for masks in (marked, marked[::-1]):
        data = {"class": Data(features, labels), "where": Data(other, masks)}
        cascade = Cascade(tasks, "class", kernel=True, rounds=0).fit(data)
        accuracy.append((cascade.predict(unseen) == truth).mean())
    assert accuracy[0] > accuracy[1] + 0.1


@pytest.mark.parametrize("sparse", [False, True])
def test_on_random_labels_the_second_layer_adds_nothing_to_it(sparse):
    rng = np.random.default_rng(3)
    features = {name: rng.normal(size=(200, 20)) for name in ("target", "helper")}
    data = {name: Data(features, rng.permutation(200) % 2, ids=np.arange(200)) for name in features}
    tasks = [Task(name, LogisticRegression()) for name in features]
    stack = Cascade(tasks, "target", kernel=True, sparse=sparse).fit(data).fitted_.stack
    assert stack.losses.min() > 0.97  # Always answering 0 to labels of -1 and 1 loses 1.
    assert [link.task for link in stack.links] == ["all_features_kernel"]
