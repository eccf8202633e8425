import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, precision_recall_fscore_support

from holistic.evaluation.maps import depth_metrics, depth_totals, saliency_metrics, saliency_totals


def scored(metrics, totals, predicted, true):
    sums = np.sum(list(map(totals, predicted, true, strict=True)), axis=0)
    return {name: value.item() for name, value in metrics(sums[None]).items()}


def test_depth_metrics_pool_the_known_points():
    true = [np.array([[2.0, 0, 4]]), np.array([[1.0]])]
    predicted = [np.array([[2.4, 9, 3]]), np.array([[0.0]])]
    assert scored(depth_metrics, depth_totals, predicted, true) == pytest.approx(
        {"rmse": (2.16 / 3) ** 0.5, "abs_rel": (0.2 + 0.25 + 1) / 3, "delta1": 100 / 3}
    )


def test_saliency_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    true = rng.random((3, 200)) < [[0.1], [0.3], [0]]
    levels = (60 * true + 20 * rng.integers(10, size=true.shape)).astype(float)
    predicted = levels / 255
    measures = []
    for threshold in np.unique(levels[levels > 0]):
        precision, recall = np.mean(
            [
                precision_recall_fscore_support(t, p, average="binary", zero_division=0)[:2]
                for t, p in zip(true, levels >= threshold, strict=True)
            ],
            axis=0,
        )
        measures.append(1.3 * precision * recall / (0.3 * precision + recall))
    assert scored(saliency_metrics, saliency_totals, predicted, true) == pytest.approx(
        {
            "accuracy": 100 * ((predicted > 0.5) == true).mean(),
            "balanced_accuracy": 100
            * balanced_accuracy_score(true.ravel(), predicted.ravel() > 0.5),
            "mae": np.abs(predicted - true).mean(),
            "max_f": 100 * max(measures),
        }
    )


def test_all_background_is_chance_when_balanced():
    true = np.arange(10).reshape(1, 2, 5) < 2
    assert scored(saliency_metrics, saliency_totals, np.zeros(true.shape), true) == pytest.approx(
        {"accuracy": 80, "balanced_accuracy": 50, "mae": 0.2, "max_f": 0}
    )
