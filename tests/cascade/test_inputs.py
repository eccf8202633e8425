"""The cascade's answer does not depend on offsets, units or the kind of container."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from holistic.cascade import Cascade, Data, Task

NAMES = ("target", "helper", "noise")
TASKS = [Task(name, LinearRegression(), real=True) for name in NAMES]


def draw(seed, grid=()):
    """The target is its own first feature plus the helper's label."""
    rng = np.random.default_rng(seed)
    features = {name: rng.normal(size=(40 if grid else 200, *grid, 3)) for name in NAMES}
    labels = {name: features[name][..., 0] for name in NAMES}
    labels["target"] = labels["target"] + labels["helper"] + 0.3 * features["helper"][..., 1]
    return features, {k: v + 0.02 * rng.normal(size=v.shape) for k, v in labels.items()}


def training(grid=()):
    sets = {name: draw(seed, grid) for seed, name in enumerate(NAMES)}
    return {name: Data(features, labels[name]) for name, (features, labels) in sets.items()}


@pytest.mark.parametrize(
    "options",
    [{}, {"sparse": False}, {"refit_module": True}, {"grid": (3, 3), "rounds": 1}],
    ids=str,
)
def test_offsets_and_units_change_nothing(options):
    options = dict(options)
    grid = options.pop("grid", ())
    unseen, truth = draw(9, grid)
    plain = Cascade(TASKS, "target", **options).fit(training(grid))
    expected = plain.predict(unseen)
    assert "helper" in plain.links_
    assert np.abs(expected - truth["target"]).mean() < 0.3
    for unit, offset in [(1, 1e4), (1, -1e9), (1e6, 0), (1e-6, 0), (1e-12, 1e-9)]:

        def moved(features, unit=unit, offset=offset):
            return {name: unit * values + offset for name, values in features.items()}

        labels = {k: replace(d, labels=unit * d.labels + offset) for k, d in training(grid).items()}
        cascade = Cascade(TASKS, "target", **options).fit(labels)
        assert cascade.links_ == plain.links_
        assert (cascade.predict(unseen) - offset) / unit == pytest.approx(expected, abs=2e-3)

        features = {k: replace(d, features=moved(d.features)) for k, d in training(grid).items()}
        cascade = Cascade(TASKS, "target", **options).fit(features)
        assert cascade.links_ == plain.links_
        assert cascade.predict(moved(unseen)) == pytest.approx(expected, abs=2e-3)


def test_a_constant_target_is_predicted():
    data = training()
    data["target"] = replace(data["target"], labels=np.full(200, 7.0))
    assert Cascade(TASKS, "target").fit(data).predict(draw(9)[0]) == pytest.approx(7)


def frames(features):
    index = np.arange(200)[::-1]
    return {name: pd.DataFrame(values, index, list("abc")) for name, values in features.items()}


def lists(features):
    return {name: values.tolist() for name, values in features.items()}


@pytest.mark.parametrize(
    ("table", "column"), [(frames, pd.Series), (frames, pd.DataFrame), (lists, list)]
)
def test_tables_and_lists_give_what_arrays_do(table, column):
    unseen = draw(9)[0]
    data = {name: Data(table(d.features), column(d.labels)) for name, d in training().items()}
    expected = Cascade(TASKS, "target").fit(training()).predict(unseen)
    found = Cascade(TASKS, "target").fit(data).predict(table(unseen))
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", ["object", "string", "category"])
def test_a_series_of_names_may_lack_some(kind):
    data = training()
    plain = replace(data["target"], labels=np.where(data["target"].labels > 0, "high", "low"))
    names = pd.Series(plain.labels, dtype=kind)
    names[:20] = None
    tasks = [Task("target", LogisticRegression()), *TASKS[1:]]
    found, expected = (
        Cascade(tasks, "target", rounds=0).fit(data | {"target": own}).predict(draw(9)[0])
        for own in (replace(plain, labels=names), plain.subset(np.arange(200) >= 20))
    )
    assert set(found) == {"high", "low"}
    assert (found == expected).all()


GOOD = draw(0)[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": GOOD["target"]}, "mapping"),
        ({"features": {"target": GOOD["target"]}}, "no features for helper, noise"),
        ({"features": GOOD | {"helper": GOOD["helper"][:50]}}, "different numbers of images"),
        ({"features": GOOD | {"helper": GOOD["helper"][:, :2]}}, "3 dimensions"),
        ({"features": GOOD | {"helper": GOOD["helper"][:, 0]}}, r"shape \(200,\)"),
        ({"features": GOOD | {"helper": np.full((200, 3), "a")}}, "not an array of numbers"),
        ({"features": GOOD | {"helper": np.full((200, 3), np.nan)}}, "not finite in image 0"),
        ({"labels": np.zeros(199)}, "see `Task`"),
        ({"labels": ["a"] * 200}, "not an array of numbers"),
        ({"labels": np.full(200, np.nan)}, "at least 3 labelled"),
        ({"ids": [1, 2]}, "ids have shape"),
        ({"folds": np.arange(200) % 2}, "3 distinct folds"),
    ],
)
def test_bad_data_is_refused(change, message):
    data = training()
    data["target"] = replace(data["target"], **change)
    with pytest.raises(ValueError, match=message):
        Cascade(TASKS, "target").fit(data)


def test_other_mistakes_are_refused():
    data = {name: replace(d, features=frames(d.features)) for name, d in training().items()}
    fitted = Cascade(TASKS, "target", rounds=0).fit(data)
    as_classes = [Task("target", LogisticRegression())]
    for mistake, message in [
        (lambda: Cascade(TASKS, "other").fit(data), "one of them 'other'"),
        (lambda: Cascade(TASKS, "target").fit({"target": data["target"]}), "no Data for helper"),
        (lambda: Cascade(TASKS, "target", penalty=-1).fit(data), "not negative"),
        (lambda: Cascade(as_classes, "target").fit(data), "real=True"),
        (lambda: Cascade(TASKS, "target").predict(GOOD), "not fitted"),
        (lambda: fitted.predict({"target": GOOD["target"]}), "no features for helper"),
        (lambda: fitted.predict({k: v[:, :2] for k, v in GOOD.items()}), "3 dimensions"),
        (lambda: fitted.predict({k: v * np.inf for k, v in GOOD.items()}), "not finite"),
        (lambda: fitted.predict({k: v[list("cba")] for k, v in frames(GOOD).items()}), "columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()
