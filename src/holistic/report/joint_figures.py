"""The figures of the joint model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from holistic.detection.detections import suppress_by_class
from holistic.evaluation.methods import Labelling
from holistic.evaluation.outcomes import Outcome
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence
from holistic.report.charts import chart, confusion_matrix, log_axis, matrix, node
from holistic.report.painting import captioned, heat_map, labelled, named_boxes, save_picture, sheet
from holistic.sample import Category, Sample
from holistic.store.parquet import write_frame

_GALLERY = 6
_CLASS_BONUS = 0.02
"""Of equally good photos, those with more classes make the better examples."""
_MASK_SIDE = 96
_MASKS_A_ROW = 9
_AXES = {
    "thresholds": "contour threshold",
    "training_time": "seconds of training",
    "inference_time": "milliseconds of inference an image",
    "learning_curve": "labelled images",
}


def write_curves(path: str, points: Sequence[tuple[str, str, float, float, float]]) -> pd.DataFrame:
    frame = pd.DataFrame(points, columns=["curve", "series", "x", "average", "global"])
    write_frame(
        path,
        frame,
        "The `average` and `global` accuracy of each `series` of a `curve`, at `x`.",
        x=_AXES,
    )
    return frame


def curve_figure(path: str, curves: pd.DataFrame, name: str) -> None:
    """Average and global accuracy against `x`, with a line for each `series`."""
    with chart(path, (8, 3.2), columns=2) as panels:
        for axes, metric in zip(panels, ("average", "global"), strict=True):
            for series, points in curves[curves["curve"] == name].groupby("series", sort=False):
                axes.plot(points["x"], points[metric], "o-", label=series)
            axes.set(xlabel=_AXES[name], ylabel=f"{metric} accuracy (%)")
            axes.grid(alpha=0.3)
            if name == "learning_curve":
                log_axis(axes, sorted(set(curves["x"][curves["curve"] == name])))
        panels[0].legend()


def tree_figure(path: str, tree: PresenceTree, classes: Sequence[Category]) -> None:
    children: dict[int, list[int]] = {}
    for parent, child in tree.edges.tolist():
        children.setdefault(parent, []).append(child)
    places: dict[int, tuple[int, float]] = {}

    def place(label: int, depth: int, row: int) -> int:
        end = row
        for child in children.get(label, []):
            end = place(child, depth + 1, end)
        places[label] = depth, (row + max(end - 1, row)) / 2
        return max(end, row + 1)

    leaves = place(int(tree.edges[0, 0]), 0, 0) if len(tree.edges) else 1
    depth = max((x for x, _ in places.values()), default=0)
    with chart(path, (min(4 + 1.1 * depth, 60), 1.2 + 0.35 * leaves)) as (axes,):
        for edge, affinity, information in zip(
            tree.edges, tree.affinity, tree.information, strict=True
        ):
            colour = "tab:blue" if affinity[1, 1] > 0 else "tab:red"
            axes.plot(
                *zip(*(places[end] for end in edge), strict=True), colour, lw=0.6 + 15 * information
            )
        for label, (x, y) in places.items():
            node(axes, x, y, classes[label].name)
        axes.set(
            title="Chow-Liu tree: blue attracts, red repels",
            xlim=(-0.5, depth + 0.5),
            ylim=(-1, leaves),
        )
        axes.axis("off")


def scene_table_figure(path: str, table: SceneTable, classes: Sequence[Category]) -> None:
    with chart(path, (7, 6)) as (axes,):
        matrix(axes, table.frequency, table.scenes, [category.name for category in classes])
        axes.set(title="Share of a scene's images that show a class")


def confusion_figure(path: str, confusion: pd.DataFrame, classes: Sequence[Category]) -> None:
    names = [category.name for category in classes]
    counts = confusion.pivot(index="true", columns="predicted", values="pixels").reindex(
        index=names, columns=names
    )
    with chart(path, (7, 6)) as (axes,):
        confusion_matrix(axes, counts.fillna(0).to_numpy(float), names, "Pixels")


def shapes_figure(
    path: str, masks: Sequence[tuple[int, np.ndarray, float]], classes: Sequence[Category]
) -> None:
    """Masks of classes, each drawn at its height over width."""
    tiles = []
    for label, mask, aspect in masks:
        size = round(_MASK_SIDE * min(aspect, 1)), round(_MASK_SIDE / max(aspect, 1))
        margin = ((0, 0), (0, _MASK_SIDE - size[1]), (0, 0))
        picture = np.pad(heat_map(mask, 0, 255, size), margin, constant_values=255)
        tiles.append(captioned(picture, [(classes[label].name, None)]))
    blank = captioned(np.full((1, 200, 3), 255, np.uint8), [("no class has a detector", None)])
    rows = [tiles[start : start + _MASKS_A_ROW] for start in range(0, len(tiles), _MASKS_A_ROW)]
    save_picture(path, sheet(rows or [[blank]]))


def best_and_worst(outcomes: Sequence[Outcome]) -> tuple[list[str], list[str]]:
    """The ids of the best and the worst photos, by the mean recall of their classes."""
    merit: dict[str, float] = {}
    for outcome in outcomes:
        true, predicted, pixels = np.asarray(outcome.confusion).T
        shown = np.bincount(true, pixels)
        recall = np.bincount(true, pixels * (true == predicted))[shown > 0] / shown[shown > 0]
        if len(recall):
            merit[outcome.id] = recall.mean() + _CLASS_BONUS * len(recall)
    merit = merit or dict.fromkeys((outcome.id for outcome in outcomes), 0.0)
    order = sorted(merit, key=merit.__getitem__)
    return order[::-1][:_GALLERY], order[:_GALLERY]


def gallery_row(
    sample: Sample,
    classes: Sequence[Category],
    scenes: Sequence[str],
    separate: np.ndarray,
    evidence: Evidence,
    joint: Labelling,
) -> list[np.ndarray]:
    """The image, its truth, each task's strongest separate answer, and the joint one."""
    image = sample.image
    sure = suppress_by_class(evidence.corners, evidence.label, evidence.supported)
    sure &= evidence.supported > 0
    own_scene = scenes[int(evidence.scene.argmax())] if len(scenes) > 1 else None
    panels = [
        ("truth", sample.scene, sample.mask, sample.boxes.corners, sample.boxes.label),
        ("separate", own_scene, separate, evidence.corners[sure], evidence.label[sure]),
        ("joint", joint.scene, joint.labels, joint.corners, joint.label),
    ]
    return [captioned(image, [(sample.id, None)])] + [
        labelled(
            image, labels, classes, named_boxes(corners, label, classes), f"{title}: {scene or ''}"
        )
        for title, scene, labels, corners, label in panels
    ]


def labels_figure(path: str, table: pd.DataFrame) -> None:
    """Mean IoU by budget of labels, with and without the CRF, on an axis from zero."""
    rows = table[table["metric"] == "mean_iou"]
    place, budgets = pd.factorize(rows["variant"])
    with chart(path, (7, 1.2 + 0.45 * len(budgets))) as (axes,):
        for number, (method, own) in enumerate(rows.assign(place=place).groupby("method")):
            bars = axes.barh(own["place"] + 0.4 * number - 0.2, own["value"], 0.4, label=method)
            axes.bar_label(bars, fmt="%.1f", padding=2)
        axes.set_yticks(range(len(budgets)), budgets)
        axes.set(xlabel="mean IoU (%)", xlim=(0, 108), ylim=(len(budgets) - 0.5, -0.5))
        axes.figure.legend(loc="outside upper right", ncols=2)
