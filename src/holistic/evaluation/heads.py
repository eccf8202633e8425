"""Outcomes of the dense head on depth and saliency."""

import numpy as np

from holistic.evaluation.cascade_rows import DENSE
from holistic.evaluation.maps import depth_totals, saliency_totals
from holistic.evaluation.tasks import TaskOutcome
from holistic.features.grid import grid_shape, resize
from holistic.parallel import thread_map
from holistic.tasks.heads import TaskHead
from holistic.tasks.target import TaskImages


def head_outcomes(head: TaskHead, scored: TaskImages) -> list[TaskOutcome]:
    """Their scores are for figures: on the grid of cells, and coded as a module's are."""

    def judge(name: str) -> TaskOutcome:
        sample, is_depth = scored.samples[name], head.task == "depth"
        truth = np.asarray(sample.depth if is_depth else sample.saliency)
        found = head(sample.image, scored.images.features[name], truth.shape)
        totals = (depth_totals if is_depth else saliency_totals)(found, truth)
        scores = resize(found if is_depth else 2 * found - 1, grid_shape(sample.shape))[..., None]
        return TaskOutcome(name, head.task, DENSE, None, scores.astype(np.float16), totals=totals)

    return thread_map(judge, scored.samples)
