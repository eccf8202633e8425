"""Outcomes and metrics of the cascade's four tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from holistic.cascade.stack import Stack
from holistic.cascade.task import Data, decode_scores, fit_module, module_scores
from holistic.evaluation.maps import depth_metrics, depth_totals, saliency_metrics, saliency_totals
from holistic.evaluation.measures import accuracy_measure
from holistic.evaluation.outcomes import RowKey
from holistic.evaluation.tables import Measure, Weighting, gains_table, long_table
from holistic.parallel import thread_map
from holistic.sample import Sample
from holistic.tasks.inputs import TASKS, task_labels
from holistic.tasks.target import Modules, TaskImages, depth_map, saliency_map

DENSE = "dense"
METHODS = (
    "chance",
    "base",
    "all_features",
    "ccm",
    "ccm_feedback",
    "sparse_ccm",
    "sparse_ccm_feedback",
    DENSE,
)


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


def _task_measures(
    outcomes: Sequence[TaskOutcome], stacks: Sequence[tuple[RowKey, Stack]], weighting: Weighting
) -> Iterator[Measure]:
    rows: dict[RowKey, list[TaskOutcome]] = {}
    for outcome in sorted(
        outcomes, key=lambda outcome: (METHODS.index(outcome.method), outcome.id)
    ):
        rows.setdefault((outcome.method, outcome.variant), []).append(outcome)
    task, weights = outcomes[0].task, weighting.weights
    if kinds := {outcome.true for outcome in outcomes if outcome.true}:
        yield Measure(task, "chance", None, "accuracy", np.array([100 / len(kinds)]))
    for row, own in rows.items():
        if kinds:
            yield accuracy_measure(
                task, row, [o.true for o in own], [o.predicted for o in own], weights
            )
        else:
            metrics = depth_metrics if task == "depth" else saliency_metrics
            for metric, summary in metrics(weights @ np.array([o.totals for o in own])).items():
                yield Measure(task, *row, metric, summary)
    for row in dict(stacks):
        for metric in ("inputs", "inputs_kept", "round"):
            values = [getattr(stack, metric) for own, stack in stacks if own == row]
            yield Measure(
                task, *row, metric, np.array([np.mean(values), *values[: weighting.folds]])
            )


TaskResults = tuple[Sequence[Sequence[TaskOutcome]], Sequence[tuple[RowKey, Stack]]]
"""One task's outcomes, a list for each row and split, and each row's second layers."""


def cascade_table(name: str, results: Sequence[TaskResults], seed: int) -> pd.DataFrame:
    """The `gains` over each task's base model, or for any other name, the figures themselves."""
    frames = []
    for lists, stacks in results:
        weighting = Weighting.of([[outcome.id for outcome in outcomes] for outcomes in lists], seed)
        measures = list(
            _task_measures([o for outcomes in lists for o in outcomes], stacks, weighting)
        )
        gains = name == "gains"
        baselines = {measures[0].task: ["base"]}
        frames.append(
            gains_table(measures, baselines, METHODS[2:])
            if gains
            else long_table(measures, weighting.folds)
        )
    return pd.concat(frames, ignore_index=True)
