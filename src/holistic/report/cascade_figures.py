"""The figures of the cascade's results (Figures 2 to 4 of Li et al.)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from holistic.evaluation.cascade_rows import AS_WRITTEN, CASCADE, LITERAL, SEPARATE, SHUFFLED
from holistic.evaluation.maps import depth_metrics, saliency_metrics
from holistic.evaluation.tasks import TaskOutcome
from holistic.report.charts import chart, confusion_matrix
from holistic.report.painting import captioned, save_picture, sheet
from holistic.sample import Sample, resize_labels
from holistic.seeds import stable_hash
from holistic.tasks.target import depth_map, saliency_map

_GALLERY = 5
_BAR_COLOURS = {"": "#6c9bc4", AS_WRITTEN: "#d9a35f", LITERAL: "#d9a35f", SHUFFLED: "#b0b0b0"}
_CYAN = np.array([0, 255, 255])
_CYAN_SHARE = 0.7


def bars_figure(path: str, table: pd.DataFrame) -> None:
    """Each task's main metric, on an axis from zero."""
    variants = table["variant"].fillna("")
    shown = table["label"].isna() & variants.isin(_BAR_COLOURS) & (table["source"] == "measured")
    rows = table.assign(variant=variants)[shown & table["metric"].isin(["accuracy", "rmse"])]
    place, names = pd.factorize((rows["method"] + ", " + rows["variant"]).str.removesuffix(", "))
    tasks = rows.assign(place=place).groupby("task", sort=False)
    size = (2.6 + 2.6 * len(tasks), 1.2 + 0.25 * len(names))
    with chart(path, size, columns=len(tasks)) as panels:
        for axes, (task, own) in zip(panels, tasks, strict=True):
            bars = axes.barh(
                own["place"],
                own["value"],
                xerr=own["std"].fillna(0),
                color=list(own["variant"].map(_BAR_COLOURS)),
            )
            axes.bar_label(bars, fmt="%.3f" if task == "depth" else "%.1f", padding=2)
            axes.set(title=task, xlabel=f"{own['metric'].iloc[0]} ({own['unit'].iloc[0]})")
            axes.set_xlim(0, 1.25 * (own["value"] + own["std"].fillna(0)).max() or 1)
            axes.set_yticks(range(len(names)), names)
            axes.set_ylim(len(names), -1)
            axes.tick_params(labelleft=axes is panels[0])


def task_confusion_figure(path: str, outcomes: Sequence[TaskOutcome]) -> None:
    names = sorted({name for o in outcomes for name in (o.true, o.predicted) if name})
    counts = np.zeros((len(names), len(names)))
    for outcome in outcomes:
        counts[names.index(str(outcome.true)), names.index(str(outcome.predicted))] += 1
    with chart(path, (6, 5)) as (axes,):
        confusion_matrix(axes, counts, names, outcomes[0].task.capitalize())


def strongest_separate(outcomes: Sequence[TaskOutcome]) -> str:
    """Of the methods without other tasks' labels, the one whose maps score best."""

    def error(method: str) -> float:
        sums = np.array([o.totals for o in outcomes if o.method == method]).sum(0, keepdims=True)
        if outcomes[0].task == "depth":
            return depth_metrics(sums)["rmse"].item()
        return -saliency_metrics(sums)["accuracy"].item()

    return min((m for m in SEPARATE if any(o.method == m for o in outcomes)), key=error)


def _depth_pictures(sample: Sample, scores: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The truth and each answer on one scale, from black for near to white for far."""
    truth = np.asarray(sample.depth)
    maps = [truth, *(depth_map(each, sample.shape) for each in scores)]
    levels = ((255 * each / (truth.max() or 1)).clip(0, 255).astype(np.uint8) for each in maps)
    return [np.dstack([resize_labels(each, sample.shape)] * 3) for each in levels]


def _saliency_pictures(sample: Sample, scores: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The truth and each answer, with what is salient in cyan."""
    image = sample.image
    masks = [resize_labels(sample.saliency.astype(np.uint8), sample.shape) > 0]
    masks += [saliency_map(each, image, sample.shape) > 0.5 for each in scores]
    cyan = (_CYAN_SHARE * _CYAN + (1 - _CYAN_SHARE) * image).astype(np.uint8)
    return [np.where(mask[..., None], cyan, image) for mask in masks]


def map_gallery(path: str, samples: Sequence[Sample], outcomes: Sequence[TaskOutcome]) -> None:
    """Image, truth, then the strongest separate model, CCM and Sparse-CCM with feedback."""
    scores = {(o.id, o.method): np.asarray(o.scores, np.float32) for o in outcomes}
    separate = strongest_separate(outcomes)
    methods = [m for m in (separate, "ccm", CASCADE) if (samples[0].id, m) in scores]
    paint = _depth_pictures if outcomes[0].task == "depth" else _saliency_pictures
    rows = []
    for sample in samples:
        pictures = [sample.image, *paint(sample, [scores[sample.id, m] for m in methods])]
        titles = (sample.id, "truth", f"separate: {separate}", *methods[1:])
        rows.append(
            [
                captioned(picture, [(word, None) for word in title.split()])
                for picture, title in zip(pictures, titles, strict=True)
            ]
        )
    save_picture(path, sheet(rows))


def gallery_images(outcomes: Sequence[TaskOutcome]) -> list[str]:
    """A few at random or, if the task has classes, one of each."""
    true = {outcome.id: outcome.true for outcome in outcomes}
    ids = sorted(true, key=stable_hash)
    return list({true[name]: name for name in ids}.values()) if outcomes[0].true else ids[:_GALLERY]


def results_figure(path: str, samples: Sequence[Sample], outcomes: Sequence[TaskOutcome]) -> None:
    """The confusion matrix of a task with classes, or else the maps of some samples."""
    outcomes = [outcome for outcome in outcomes if outcome.variant is None]
    if outcomes[0].true:
        task_confusion_figure(path, [o for o in outcomes if o.method == CASCADE])
    else:
        map_gallery(path, samples, outcomes)
