"""The figures of the cascade (Figures 2 to 7 of Li et al.)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from holistic.cascade.stack import Stack
from holistic.cascade.views import COARSE
from holistic.evaluation.tasks import TaskOutcome
from holistic.report.charts import chart, confusion_matrix, matrix, node
from holistic.report.painting import captioned, heat_map, save_picture, sheet
from holistic.sample import Sample
from holistic.seeds import stable_hash
from holistic.tasks.target import Modules, depth_map, saliency_map

_GALLERY = 5
GALLERY_METHODS = ("base", "ccm", "sparse_ccm_feedback", "dense")


def bars_figure(path: str, table: pd.DataFrame) -> None:
    shown = table["label"].isna() & table["variant"].isna() & (table["source"] == "measured")
    rows = table[shown & table["metric"].isin(["accuracy", "rmse"]) & (table["method"] != "chance")]
    with chart(path, (3 * rows["task"].nunique(), 3.8), columns=rows["task"].nunique()) as panels:
        for axes, (task, own) in zip(panels, rows.groupby("task", sort=False), strict=True):
            axes.bar(list(own["method"]), own["value"], yerr=own["std"].fillna(0), color="#6c9bc4")
            margin = np.ptp(own["value"]) / 2 + 1.5 * own["std"].fillna(0).max() + 1e-3
            axes.set_ylim(own["value"].min() - margin, own["value"].max() + margin)
            axes.set(title=task, ylabel=f"{own['metric'].iloc[0]} ({own['unit'].iloc[0]})")
            axes.tick_params(axis="x", rotation=90)


def task_confusion_figure(path: str, outcomes: Sequence[TaskOutcome]) -> None:
    names = sorted({name for o in outcomes for name in (o.true, o.predicted) if name})
    counts = np.zeros((len(names), len(names)))
    for outcome in outcomes:
        counts[names.index(str(outcome.true)), names.index(str(outcome.predicted))] += 1
    with chart(path, (6, 5)) as (axes,):
        confusion_matrix(axes, counts, names, outcomes[0].task.capitalize())


def map_gallery(path: str, samples: Sequence[Sample], outcomes: Sequence[TaskOutcome]) -> None:
    """Image, truth, then the base model, CCM and Sparse-CCM with feedback, on one colour scale."""
    scores = {
        (o.id, o.method): np.asarray(o.scores, np.float32) for o in outcomes if o.variant is None
    }
    methods = [method for method in GALLERY_METHODS if (samples[0].id, method) in scores]
    rows = []
    for sample in samples:
        image = sample.image
        maps = [scores[sample.id, method] for method in methods]
        if outcomes[0].task == "depth":
            maps = [np.asarray(sample.depth), *(depth_map(each, sample.shape) for each in maps)]
        else:
            maps = [
                sample.saliency * 1.0,
                *(saliency_map(each, image, sample.shape) for each in maps),
            ]
        pictures = [image, *(heat_map(each, 0, maps[0].max(), sample.shape) for each in maps)]
        titles = (sample.id, "truth", *methods)
        rows.append(
            [captioned(p, [(title, None)]) for p, title in zip(pictures, titles, strict=True)]
        )
    save_picture(path, sheet(rows))


def gallery_images(outcomes: Sequence[TaskOutcome]) -> list[str]:
    return sorted({outcome.id for outcome in outcomes}, key=stable_hash)[:_GALLERY]


def results_figure(path: str, samples: Sequence[Sample], outcomes: Sequence[TaskOutcome]) -> None:
    """The confusion matrix of a task with classes, or else the maps of some samples."""
    if outcomes[0].true:
        task_confusion_figure(path, [o for o in outcomes if o.method == GALLERY_METHODS[-1]])
    else:
        map_gallery(path, samples, outcomes)


def weights_figure(path: str, stack: Stack, modules: Modules) -> None:
    """A row for each link: a map for each of the target's classes, or a table of weights."""
    links, classes = [link for link in stack.links if not link.raw], modules.classes
    names = list(classes[stack.target] if len(stack.bias) > 1 else [stack.target])  # type: ignore[arg-type]
    with chart(path, (9, 3 * max(len(links), 1)), rows=max(len(links), 1)) as panels:
        for axes, link in zip(panels, links, strict=False):
            axes.set_title(f"Weights from {link.task} to {stack.target}")
            if link.task in ("depth", "saliency") and stack.target in ("event", "scene"):
                maps = np.pad(
                    link.weights.reshape(COARSE, -1, len(names)), ((0, 0), (0, 1), (0, 0))
                )
                matrix(axes, np.hstack(list(maps.transpose(2, 0, 1)))[:, :-1], [], [], signed=True)
                axes.set_xticks(
                    maps.shape[1] * (np.arange(len(names)) + 0.5) - 1, names, rotation=30
                )
                continue
            values = link.weights.reshape(len(link.mean), -1)
            sources = list(classes[link.task] if len(values) > 1 else [link.task])  # type: ignore[arg-type]
            columns = (
                names if values.shape[1] == len(names) else ["level", "row", "row²", "column²"]
            )
            matrix(axes, values.T, columns, sources, signed=True)


def task_graph_figure(path: str, stacks: Mapping[str, Stack]) -> None:
    place = {task: -row for row, task in enumerate(stacks)}
    with chart(path, (6, 1.2 + 0.7 * len(stacks))) as (axes,):
        for target, stack in stacks.items():
            sizes = {
                link.task: float(np.linalg.norm(link.weights))
                for link in stack.links
                if not link.raw
            }
            for task, size in sizes.items():
                axes.plot(
                    [0, 1],
                    [place[task], place[target]],
                    "tab:blue",
                    lw=0.5 + 5 * size / max(sizes.values()),
                )
            node(axes, 0, place[target], target)
            node(axes, 1, place[target], f"{target}: {stack.inputs_kept} of {stack.inputs} inputs")
        axes.set(
            title="Links kept from the first layer to the second",
            xlim=(-0.2, 1.4),
            ylim=(-len(stacks), 1),
        )
        axes.axis("off")
