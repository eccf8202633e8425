"""The long tables, from metrics computed under bootstrap weightings of the images."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from holistic.seeds import generator

DRAWS = 1000
COLUMNS = {
    "task": "segmentation, detection, scene, event, depth or saliency",
    "method": "the model or baseline",
    "variant": "null for the default; else a setting such as tau=20",
    "metric": "what is measured",
    "label": "the class, or null for the summary over classes",
    "value": "the figure",
    "unit": "%, m, ratio, or what is counted",
    "std": "the figure's spread",
    "std_over": "folds, or a bootstrap over images",
    "source": "measured or published",
    "citation": "where a published figure is from",
}
GAIN_COLUMNS = {
    **{name: COLUMNS[name] for name in ("task", "method", "variant", "metric")},
    "baseline": "the method that it is compared with",
    "value": "the method's figure less the baseline's",
    "low": "the lower end of a 95% interval, by a paired bootstrap over images",
    "high": "its upper end",
    "unit": COLUMNS["unit"],
}
_UNITS = {
    "rmse": "m",
    "abs_rel": "ratio",
    "mae": "ratio",
    "fppi": "per image",
    "inputs": "inputs",
    "inputs_kept": "inputs",
    "round": "rounds",
}


def unit_of(metric: str) -> str:
    return _UNITS.get(metric, "%")


@dataclass(frozen=True)
class Weighting:
    """Rows of image weights: all ones, then a row for each fold, then bootstrap draws."""

    weights: np.ndarray
    folds: int

    @classmethod
    def of(cls, splits: Iterable[Sequence[str]], seed: int) -> Weighting:
        """From the ids that each split scores, with a column for each image in order of id."""
        fold = {name: first for ids in splits for first in [min(ids)] for name in ids}
        names, count = np.array([fold[name] for name in sorted(fold)], str), len(fold)
        folds = names == np.unique(names)[:, None]
        folds = folds if len(folds) > 1 else folds[:0]
        draws = generator(seed, "bootstrap").multinomial(count, np.full(count, 1 / count), DRAWS)
        return cls(np.vstack([np.ones(count), folds, draws]), len(folds))


@dataclass(frozen=True)
class Measure:
    """A metric under each weighting: its `summary`, and its value `by_label`."""

    task: str
    method: str
    variant: str | None
    metric: str
    summary: np.ndarray
    by_label: Mapping[str, np.ndarray] = field(default_factory=dict)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where there was nothing to count."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def class_mean(values: np.ndarray) -> np.ndarray:
    """The mean of each row over the classes that it has."""
    return ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1))


def typed(rows: Iterable[Sequence[object]], columns: Iterable[str]) -> pd.DataFrame:
    kinds = {c: float if c in ("value", "std", "low", "high") else "string" for c in columns}
    return pd.DataFrame(list(rows), columns=list(kinds)).astype(kinds)


def long_table(measures: Iterable[Measure], folds: int) -> pd.DataFrame:
    """Figures pool all scored images. Their spread is over folds if there are any."""
    rows = []
    for m in measures:
        for label, values in [(None, m.summary), *m.by_label.items()]:
            others = values[1 : 1 + folds] if folds else values[1:]
            others = others[np.isfinite(others)]
            spread = (
                (others.std(ddof=1), "folds" if folds else "images")
                if len(others) > 1
                else (None, None)
            )
            figure = values[0], unit_of(m.metric), *spread
            rows.append((m.task, m.method, m.variant, m.metric, label, *figure, "measured", None))
    return typed(rows, COLUMNS)


def gains_table(pairs: Iterable[tuple[Sequence[Measure], Sequence[Measure]]]) -> pd.DataFrame:
    """Paired differences, from the measures of each row and those of a baseline on one task."""
    rows = []
    for own, baseline in pairs:
        by_metric = {m.metric: m for m in baseline if len(m.summary) > DRAWS and m.metric != "fppi"}
        for m in own:
            if base := by_metric.get(m.metric):
                gain = m.summary - base.summary
                drawn = gain[-DRAWS:][np.isfinite(gain[-DRAWS:])]
                interval = np.quantile(drawn, [0.025, 0.975]) if len(drawn) else (None, None)
                name = ", ".join(filter(None, [base.method, base.variant]))
                unit = _UNITS.get(m.metric, "points")
                rows.append((m.task, m.method, m.variant, m.metric, name, gain[0], *interval, unit))
    return typed(rows, GAIN_COLUMNS)
