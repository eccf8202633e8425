"""The table of accuracy by kind and amount of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from holistic.evaluation.measures import segmentation_measures
from holistic.evaluation.outcomes import CONTROL, Outcome, RowKey
from holistic.evaluation.tables import Measure, Weighting, gains_table, long_table
from holistic.sample import Category


@dataclass(frozen=True)
class Budget:
    """How any few `masks` are chosen, and what the `others` have, if they are used."""

    masks: str | None
    others: str | None


BUDGETS = {
    "clicks": Budget(None, "clicks"),
    "scribbles": Budget(None, "scribbles"),
    "boxes": Budget(None, "boxes"),
    "few_masks": Budget("drawn", None),
    "few_masks+unlabelled": Budget("drawn", "unlabelled"),
    "few_masks+tags": Budget("drawn", "tags"),
    "few_masks+boxes": Budget("drawn", "boxes"),
    "suggested_masks+unlabelled": Budget("suggested", "unlabelled"),
}


def _mean(draws: Sequence[Measure]) -> Measure:
    return replace(draws[0], summary=np.mean([own.summary for own in draws], axis=0), by_label={})


def budget_tables(
    runs: Sequence[Sequence[Outcome]],
    whole: Sequence[Outcome],
    classes: Sequence[Category],
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's mean over its `runs`, and its gains over its control and over the few masks alone.

    `whole` has the outcomes of the models that learned from all the labels.
    """
    names = [category.name for category in classes]
    weights = Weighting.of([[o.id for o in runs[0] if o.method == CONTROL]], seed).weights
    every = [
        [
            replace(o, method=method, variant="all_masks")
            for o in whole
            if (o.method, o.variant) == (own, None)
        ]
        for own, method in (("full", "full"), ("pixel", CONTROL))
    ]
    by_method = [[o for o in run if o.method == own] for run in runs for own in ("full", CONTROL)]
    draws: dict[RowKey, list[list[Measure]]] = {}
    for outcomes in [*by_method, *every]:
        row = outcomes[0].method, outcomes[0].variant
        confusions = [np.asarray(o.confusion) for o in sorted(outcomes, key=lambda o: o.id)]
        draws.setdefault(row, []).append(
            list(segmentation_measures(row, confusions, names, weights))
        )
    rows = {row: list(map(_mean, zip(*own, strict=True))) for row, own in draws.items()}
    pairs = []
    for (method, variant), measures in rows.items():
        baselines = [(CONTROL, variant), *[("full", "few_masks")] * ("+" in str(variant))]
        pairs += [(measures, rows[base]) for base in baselines if method == "full" and base in rows]
    return long_table([m for own in rows.values() for m in own], 0), gains_table(pairs)
