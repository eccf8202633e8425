"""Depth and saliency by the dense head, from a backbone's patches and the photo's own detail."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from holistic.dense.head import DenseHead, Pass, fit_head
from holistic.dense.losses import ClassLoss, LogLoss, Loss, probabilities_of
from holistic.dense.views import Grid, View
from holistic.features.grid import resize
from holistic.features.patches import Patches
from holistic.parallel import thread_map
from holistic.sample import Sample, resize_labels, some_of
from holistic.tasks.features import TaskFeatures
from holistic.tasks.superpixels import positions

_MOST_PHOTOS = 800
"""The head learns from so many, which bounds its memory."""


def _view(image: np.ndarray, patches: Patches) -> View:
    """A crop says little of depth or saliency, so each patch also has its place and the summary."""
    levels, units = patches.in_context()
    grid = levels.shape[:2]
    summary = np.broadcast_to(patches.summary.astype(np.float32), (*grid, len(patches.summary)))
    more, more_units = [levels], [units]
    for values in (summary, positions(grid)):
        unit = max(float(np.abs(values).max()) / 127, 1e-12)
        more.append(np.rint(values / unit).astype(np.int8))
        more_units.append(np.full(values.shape[2], unit, np.float32))
    step = image.shape[0] / grid[0], image.shape[1] / grid[1]
    return View(image, patches=Grid(np.dstack(more), np.concatenate(more_units), (0, 0), step))


@dataclass(frozen=True)
class TaskHead:
    """The dense `head` of a `task`. For depth it gives the logarithm of multiples of a `unit`."""

    task: str
    head: DenseHead
    unit: float

    def __call__(
        self, image: np.ndarray, features: TaskFeatures, shape: tuple[int, ...]
    ) -> np.ndarray:
        """Metres, or the probability of being salient, as a map of an RGB image at that `shape`."""
        assert features.patches
        outputs = self.head(_view(image, features.patches))
        if self.task == "depth":
            return resize(np.float32(self.unit) * np.exp(outputs[0]), shape)
        return resize(probabilities_of(outputs)[1], shape)


def fit_task_head(
    task: str,
    samples: Mapping[str, Sample],
    features: Mapping[str, TaskFeatures],
    *,
    steps: int | None,
    seed: int,
    run: Pass,
) -> TaskHead:
    chosen = some_of(list(samples.values()), _MOST_PHOTOS, seed)
    loss: Loss = LogLoss() if task == "depth" else ClassLoss(2)
    unit = 1.0
    if task == "depth":
        known = [np.asarray(sample.depth)[np.asarray(sample.depth) > 0] for sample in chosen]
        unit = float(np.median([np.median(own) for own in known if len(own)] or [1]))

    def view(sample: Sample) -> View:
        patches = features[sample.id].patches
        assert patches
        if task == "depth":
            truth = np.asarray(sample.depth, np.float32) / np.float32(unit)
        else:
            truth = sample.saliency.view(np.uint8)
        return replace(_view(sample.image, patches), truth=resize_labels(truth, sample.shape))

    none_held_out = np.zeros(len(chosen), bool)
    views = thread_map(view, chosen)
    head, _ = fit_head(views, none_held_out, loss, steps=steps, upright=True, seed=seed, run=run)
    return TaskHead(task, head, unit)
