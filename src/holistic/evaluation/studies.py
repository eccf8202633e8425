"""Groups of a cascade's extra rows. One job trains a group for one target and split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from holistic.cascade.kernel_machine import KERNEL
from holistic.cascade.training import Training
from holistic.evaluation.cascade_rows import (
    CASCADE,
    LADDER,
    SHUFFLED,
    variant_name,
)
from holistic.evaluation.outcomes import AS_WRITTEN, LITERAL, RowKey
from holistic.evaluation.tasks import RowStack, TaskOutcome, task_outcomes
from holistic.tasks.target import TaskImages
from holistic.tasks.variants import Variant, VariantTrainer, rung

_EXAMPLES = (5, 10, 50)


@dataclass(frozen=True)
class StudyRow:
    """Without `training`, it is a model of the first layer: `base` or the kernel machine."""

    key: RowKey
    variant: Variant
    training: Training | None = None


def _controls(default: Training, examples: int | None) -> Iterator[StudyRow]:
    shuffled = Variant(examples=examples, shuffled_helpers=True)
    yield StudyRow((CASCADE, variant_name(examples, SHUFFLED)), shuffled, default)
    yield StudyRow((KERNEL, variant_name(examples)), shuffled)


def study_rows(study: str, table: Mapping[str, Training]) -> Iterator[StudyRow]:
    """The rows of `controls`, `as_written`, `ladder` or `labels`, from the methods of Table 1."""
    default = table[CASCADE]
    if study == "controls":
        yield from _controls(default, None)
    elif study == AS_WRITTEN:
        step = LADDER.index(AS_WRITTEN)
        yield StudyRow(("base", AS_WRITTEN), rung(default, step)[0])
        yield from (StudyRow((name, AS_WRITTEN), *rung(own, step)) for name, own in table.items())
        yield StudyRow((CASCADE, LITERAL), *rung(default, LADDER.index(LITERAL)))
    elif study == "ladder":
        for step in range(LADDER.index(AS_WRITTEN) + 1, len(LADDER) - 1):
            yield StudyRow((CASCADE, LADDER[step]), *rung(default, step))
    else:
        for count in _EXAMPLES:
            yield StudyRow((CASCADE, variant_name(count)), Variant(examples=count), default)
            yield from _controls(default, count)


def run_study(
    trainer: VariantTrainer, rows: Iterator[StudyRow], scored: TaskImages
) -> tuple[list[TaskOutcome], list[RowStack]]:
    """Train each row, and score it. Stacks are kept for their weights, without corrections."""
    samples = list(scored.samples.values())
    inputs = scored.images.inputs(trainer.gist_axes, trainer.tasks)
    outcomes, stacks = [], []
    for row in rows:
        own = row.variant.features(inputs)
        modules = trainer.modules(row.variant)
        if row.training:
            modules, stack = trainer.cascade(row.variant, row.training)
            scores = modules.scores(own, stack)
            links = [replace(link, basis=None, correction=None) for link in stack.links]
            stacks.append(RowStack(*row.key, replace(stack, links=links)))
        elif row.key[0] == KERNEL:
            scores = trainer.kernel_scores(row.variant, own)
        else:
            scores = modules.scores(own, None)
            if trainer.target == "saliency":  # Its maps are from -1 to 1, and these are log-odds.
                scores = np.tanh(scores / 2)
        outcomes += task_outcomes(modules, row.key, samples, scores)
    return outcomes, stacks
