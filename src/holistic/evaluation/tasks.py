"""Outcomes and metrics of the cascade's four tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from holistic.cascade.stack import Stack
from holistic.cascade.task import Data, decode_scores, fit_module, module_scores
from holistic.evaluation.cascade_rows import comparisons, is_shown, row_order
from holistic.evaluation.maps import depth_metrics, depth_totals, saliency_metrics, saliency_totals
from holistic.evaluation.measures import accuracy_measure
from holistic.evaluation.outcomes import RowKey
from holistic.evaluation.tables import Measure, Weighting, gains_table, long_table
from holistic.parallel import thread_map
from holistic.sample import Sample
from holistic.tasks.inputs import TASKS, task_labels
from holistic.tasks.target import Modules, TaskImages, depth_map, saliency_map


@dataclass(frozen=True)
class TaskOutcome:
    """One `method` and `variant` on the image `id` of a `task`, with its raw `scores`.

    For classes, the `true` and `predicted` one. For maps, the `totals` that their metrics are
    computed from, as `holistic.evaluation.maps` lists them.
    """

    id: str
    task: str
    method: str
    variant: str | None
    scores: np.ndarray
    true: str | None = None
    predicted: str | None = None
    totals: np.ndarray | None = None


@dataclass(frozen=True)
class RowStack:
    """The second layer, `stack`, of one `method` and `variant` in one split."""

    method: str
    variant: str | None
    stack: Stack


def task_outcomes(
    modules: Modules, row: RowKey, samples: Sequence[Sample], scores: np.ndarray
) -> list[TaskOutcome]:
    task, classes = modules.target, modules.classes[modules.target]

    def judge(pair: tuple[Sample, np.ndarray]) -> TaskOutcome:
        sample, own = pair
        head = (sample.id, task, *row, own.astype(np.float16))
        if task == "depth":
            depth = np.asarray(sample.depth)
            return TaskOutcome(*head, totals=depth_totals(depth_map(own, depth.shape), depth))
        if task == "saliency":
            salient = saliency_map(own, sample.image, sample.full_shape)
            return TaskOutcome(*head, totals=saliency_totals(salient, np.asarray(sample.saliency)))
        return TaskOutcome(*head, getattr(sample, task), str(decode_scores(own, classes)))

    return thread_map(judge, zip(samples, scores, strict=True))


def first_layer_outcomes(
    modules: Modules, training: TaskImages, scored: TaskImages, seed: int
) -> Iterator[TaskOutcome]:
    """The base model, chance and, for classic saliency, the module on Achanta's features."""
    if not scored.samples:
        return
    task = modules.target
    inputs = modules.inputs(scored.images)
    samples = list(scored.samples.values())
    base = modules.scores(inputs, None)
    yield from task_outcomes(modules, ("base", None), samples, base)
    if task == "depth":
        known = np.concatenate(
            [s.depth[s.depth > 0] for s in training.samples.values() if s.depth is not None]
        )
        yield from task_outcomes(
            modules, ("chance", None), samples, np.full_like(base, known.mean())
        )
    if task == "saliency":
        yield from task_outcomes(modules, ("chance", None), samples, np.full_like(base, -1))
        if (own := training.images.achanta()) is not None:
            labels = task_labels(task, list(training.samples.values()), own.shape[1:3])
            module = fit_module(TASKS[task], Data({task: own}, labels), seed)
            scores = module_scores(
                module, inputs[task][..., : own.shape[-1]], np.array([False, True])
            )
            yield from task_outcomes(modules, ("base", "features=achanta"), samples, scores)


def second_layer_outcomes(
    modules: Modules, stack: Stack, row: RowKey, scored: TaskImages
) -> list[TaskOutcome]:
    if not scored.samples:
        return []
    scores = modules.scores(modules.inputs(scored.images), stack)
    return task_outcomes(modules, row, list(scored.samples.values()), scores)


TaskResults = tuple[Sequence[Sequence[TaskOutcome]], Sequence[RowStack]]
"""One task's outcomes, in lists that each have one split's images, and its second layers."""


def _row_measures(
    row: RowKey, outcomes: Sequence[TaskOutcome], stacks: Sequence[RowStack], weighting: Weighting
) -> Iterator[Measure]:
    task, weights = outcomes[0].task, weighting.weights
    if outcomes[0].true:
        yield accuracy_measure(
            task, row, [o.true for o in outcomes], [o.predicted for o in outcomes], weights
        )
    else:
        metrics = depth_metrics if task == "depth" else saliency_metrics
        for metric, summary in metrics(weights @ np.array([o.totals for o in outcomes])).items():
            yield Measure(task, *row, metric, summary)
    own = [each.stack for each in stacks if (each.method, each.variant) == row]
    for metric in ("inputs", "inputs_kept", "round") if own else ():
        values = [getattr(stack, metric) for stack in own]
        yield Measure(task, *row, metric, np.array([np.mean(values), *values[: weighting.folds]]))


def cascade_tables(
    table: str, results: Sequence[TaskResults], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The figures of `cascade`, `ladder`, `labels` or `sweep`, and the gains between its rows."""
    figures, pairs = [], []
    for lists, stacks in results:
        weighting = Weighting.of([[outcome.id for outcome in outcomes] for outcomes in lists], seed)
        outcomes = sorted((o for own in lists for o in own), key=lambda outcome: outcome.id)
        rows: dict[RowKey, list[TaskOutcome]] = {}
        for outcome in outcomes:
            rows.setdefault((outcome.method, outcome.variant), []).append(outcome)
        measures = {
            row: list(_row_measures(row, rows[row], stacks, weighting))
            for row in sorted(rows, key=row_order)
            if is_shown(table, row)
        }
        listed = [measure for own in measures.values() for measure in own]
        if (kinds := {o.true for o in outcomes if o.true}) and is_shown(table, ("chance", None)):
            chance = np.array([100 / len(kinds)])
            listed.insert(0, Measure(outcomes[0].task, "chance", None, "accuracy", chance))
        figures.append(long_table(listed, weighting.folds))
        pairs += [(measures[a], measures[b]) for a, b in comparisons(table, list(measures))]
    return pd.concat(figures, ignore_index=True), gains_table(pairs)
