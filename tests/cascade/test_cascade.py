import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.svm import SVC

from holistic.cascade import Cascade, Data, Task
from holistic.cascade.latents import latent_shifts
from holistic.cascade.solvers import lasso_path, ridge_path
from holistic.cascade.views import crossed


def test_paths_reach_scikit_learns_objective():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(60, 90)) + rng.normal(size=(60, 1))
    targets = inputs[:, :4] @ rng.normal(size=(4, 2)) + rng.normal(size=(60, 2))
    gram = inputs.T @ inputs / 60
    moments = inputs.T @ targets / 60
    penalties = np.geomspace(1, 0.02, 6)
    paths = lasso_path(gram, moments, penalties, 1e-5), ridge_path(gram, moments, penalties)
    for penalty, sparse, dense in zip(penalties, *paths, strict=True):
        oracle = (
            Lasso(penalty, fit_intercept=False, tol=1e-10, max_iter=10**5)
            .fit(inputs, targets)
            .coef_.T
        )
        ours, theirs = (
            ((targets - inputs @ w) ** 2).sum() / 120 + penalty * abs(w).sum()
            for w in (sparse, oracle)
        )
        assert ours == pytest.approx(theirs, rel=1e-6)
        assert dense == pytest.approx(
            Ridge(60 * penalty, fit_intercept=False).fit(inputs, targets).coef_.T
        )


def test_latents_match_a_numerical_optimiser():
    rng = np.random.default_rng(1)
    residuals, bases = rng.normal(size=(1, 5, 2)), rng.normal(size=(1, 5, 4))
    weights = [rng.normal(size=(12, 2)), rng.normal(size=(1, 2))]

    def cost(x):
        shared, local = x[:3].reshape(1, 1, 3), x[3:].reshape(1, 5, 1)
        left = residuals - crossed(shared, bases) @ weights[0] - local @ weights[1]
        return (left**2).sum() / 5 / 0.3 + (shared**2).sum() / 0.5 + (local**2).mean() / 0.2

    shifts = latent_shifts(residuals, 0.3, bases, weights, [0.5, 0.2], [False, True])
    assert np.concatenate(shifts, axis=None) == pytest.approx(
        minimize(cost, np.zeros(8)).x, abs=1e-4
    )


def planted(count, seed):
    """The target needs its own features, the helper's label, and a helper's feature beside that."""
    rng = np.random.default_rng(seed)
    features = {name: rng.normal(size=(count, 3)) for name in ("target", "helper", "noise")}
    cause = features["target"][:, 0] + features["helper"][:, 0] + 1.5 * features["helper"][:, 1]
    labels = {"target": np.where(cause > 0, "yes", "no"), "helper": features["helper"][:, 0] > 0}
    return features, labels | {"noise": features["noise"][:, 0] + rng.normal(size=count)}


def planted_data(first_seed=3, count=400):
    sets = {
        name: planted(count, first_seed + seed)
        for seed, name in enumerate(("target", "helper", "noise"))
    }
    return {name: Data(features, labels[name]) for name, (features, labels) in sets.items()}


def tasks(module):
    return [
        Task("target", module),
        Task("helper", module),
        Task("noise", LinearRegression(), real=True),
    ]


@pytest.mark.parametrize("module", [LogisticRegression(), SVC()])
@pytest.mark.parametrize("refit_module", [False, True])
def test_feedback_gains_and_the_true_links_are_found(module, refit_module):
    features, labels = planted(2000, 9)
    accuracy = {}
    for rounds in (0, 10):
        cascade = Cascade(tasks(module), "target", rounds=rounds, refit_module=refit_module).fit(
            planted_data()
        )
        assert cascade.links_ == ["target", "helper"]
        without_noise = {name: features[name] for name in cascade.links_}
        accuracy[rounds] = (cascade.predict(without_noise) == labels["target"]).mean()
    assert accuracy[10] > accuracy[0] + 0.1 > 0.8


@pytest.mark.parametrize("sparse", [False, True])
def test_random_labels_stay_at_chance_in_every_round(sparse):
    rng = np.random.default_rng(2)
    features = {name: rng.normal(size=(400, 40)) for name in ("target", "helper", "noise")}
    data = {name: Data(features, rng.permutation(400) % 2, ids=np.arange(400)) for name in features}
    losses = Cascade(tasks(SVC()), "target", sparse=sparse).fit(data).fitted_.stack.losses
    assert len(losses) >= 3
    assert losses.min() > 0.97  # Always answering 0 to labels of -1 and 1 loses 1.


def test_a_noise_task_is_seldom_kept():
    links = [
        Cascade(tasks(LogisticRegression()), "target").fit(planted_data(3 * k)).links_
        for k in range(10)
    ]
    assert all("helper" in kept for kept in links)
    assert sum("noise" in kept for kept in links) <= 2


def test_a_large_penalty_gives_back_the_base_model():
    cascade = Cascade(tasks(LogisticRegression()), "target", penalty=100, rounds=0).fit(
        planted_data()
    )
    assert (cascade.links_, cascade.fitted_.stack.inputs_kept) == (["target"], 1)


def test_an_image_level_task_tilts_a_map_with_unknown_points():
    def draw(seed):
        rng = np.random.default_rng(seed)
        features = {"map": rng.normal(size=(120, 6, 5, 2)), "tilt": rng.normal(size=(120, 2))}
        tilt = features["tilt"][:, 0]
        return (
            features,
            features["map"][..., 0] + tilt[:, None, None] * np.linspace(-1, 1, 6)[:, None],
            tilt,
        )

    (features, maps, _), (other, _, tilt), (unseen, truth, _) = map(draw, range(3))
    maps[0], maps[:, 2, 2] = np.nan, np.nan
    both = [Task(name, LinearRegression(), real=True) for name in features]
    cascade = Cascade(both, "map").fit({"map": Data(features, maps), "tilt": Data(other, tilt)})
    assert np.abs(cascade.predict(unseen) - truth).mean() < 0.05
