"""The metrics of segmentation, detection and classification, from outcomes."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from holistic.evaluation.instances import mask_metrics
from holistic.evaluation.joint_rows import LADDER, comparisons, family, row_order
from holistic.evaluation.outcomes import BoxOutcome, Outcome, RowKey
from holistic.evaluation.precision import average_precision, recall_at
from holistic.evaluation.tables import (
    Measure,
    Weighting,
    class_mean,
    gains_table,
    long_table,
    ratio,
)
from holistic.sample import VOID, Category

_TASKS = ("segmentation", "detection", "scene")


def _per_class(
    task: str, row: RowKey, metric: str, names: Sequence[str], values: np.ndarray
) -> Measure:
    return Measure(task, *row, metric, class_mean(values), dict(zip(names, values.T, strict=True)))


def _pixel_counts(
    confusions: Sequence[np.ndarray], classes: int, weights: np.ndarray
) -> np.ndarray:
    """Each class's right, true and predicted pixels under each weighting."""
    counts = np.zeros((3, len(confusions), VOID + 1))
    for image, confusion in enumerate(confusions):
        true, predicted, pixels = confusion.T
        for kind, (label, count) in enumerate(
            [(true, pixels * (true == predicted)), (true, pixels), (predicted, pixels)]
        ):
            counts[kind, image] = np.bincount(label, count, VOID + 1)
    return weights @ counts[..., :classes]


def _overlap_measure(row: RowKey, metric: str, names: Sequence[str], counts: np.ndarray) -> Measure:
    right, shown, claimed = counts
    union = (shown + claimed - right) * (shown > 0)
    return _per_class("segmentation", row, metric, names, 100 * ratio(right, union))


def segmentation_measures(
    row: RowKey, confusions: Sequence[np.ndarray], names: Sequence[str], weights: np.ndarray
) -> Iterator[Measure]:
    """A class that no scored image shows has no figure, and is left out of the means."""
    right, shown, _ = counts = _pixel_counts(confusions, len(names), weights)
    yield _per_class("segmentation", row, "average", names, 100 * ratio(right, shown))
    yield Measure("segmentation", *row, "global", 100 * ratio(right.sum(axis=1), shown.sum(axis=1)))
    yield _overlap_measure(row, "mean_iou", names, counts)


def accuracy_measure(
    task: str,
    row: RowKey,
    true: Sequence[str | None],
    predicted: Sequence[str | None],
    weights: np.ndarray,
) -> Measure:
    names = sorted({name for name in true if name is not None})
    shown = np.array([[name == other for other in names] for name in true], float)
    right = weights @ (
        shown * np.equal(np.array(true, object), np.array(predicted, object))[:, None]
    )
    by_label = dict(zip(names, 100 * ratio(right, weights @ shown).T, strict=True))
    return Measure(
        task,
        *row,
        "accuracy",
        100 * ratio(right.sum(axis=1), weights @ shown.sum(axis=1)),
        by_label,
    )


class _Ranking:
    """All images' boxes in order of score."""

    def __init__(self, outcomes: Sequence[BoxOutcome], weights: np.ndarray) -> None:
        image = np.repeat(np.arange(len(outcomes)), [len(o.label) for o in outcomes])
        label, score, hit = (
            np.concatenate([getattr(o, f) for o in outcomes]) for f in ("label", "score", "hit")
        )
        order = np.argsort(-score, kind="stable")
        order = order[hit[order] >= 0]
        self._image, self._label, self._hit = image[order], label[order], hit[order] > 0
        self._objects = np.array([np.bincount(o.objects, minlength=VOID) for o in outcomes])
        self._weights = weights.astype(np.float32)

    def of(self, label: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One class's hits, their weights, and its number of objects."""
        rows = self._label == label
        return (
            self._hit[rows],
            self._weights[:, self._image[rows]],
            self._weights @ self._objects[:, label],
        )

    def false_positives(self, label: int) -> np.ndarray:
        hit, weights, _ = self.of(label)
        return weights @ ~hit


def _detection_measures(
    rows: Mapping[RowKey, Sequence[Outcome]], classes: Sequence[Category], weights: np.ndarray
) -> Iterator[Measure]:
    """Baselines get their recall at the full model's false positives, class by class."""
    labels = [k for k, category in enumerate(classes) if category.is_object]
    names = [classes[k].name for k in labels]
    chosen = {
        row: _Ranking([o.chosen for o in outcomes if o.chosen], weights)
        for row, outcomes in rows.items()
        if all(o.chosen for o in outcomes)
    }
    for row, outcomes in rows.items():
        if all(o.masks for o in outcomes):
            for metric, own in mask_metrics(
                [o.masks for o in outcomes if o.masks], labels, weights
            ):
                yield _per_class("detection", row, metric, names, own)
        if not all(o.ranked for o in outcomes):
            continue
        ranked = _Ranking([o.ranked for o in outcomes if o.ranked], weights)
        on = chosen.get(row, ranked)
        reference = chosen.get(row) or chosen.get(("full", family(row)))
        metrics = {
            "ap": [100 * average_precision(*ranked.of(k)) for k in labels],
            "ap_paper": [100 * average_precision(*on.of(k)) for k in labels],
        }
        if reference:
            allowed = {k: reference.false_positives(k) for k in labels}
            metrics["recall"] = [100 * recall_at(*on.of(k), allowed[k]) for k in labels]
            metrics["fppi"] = [allowed[k] / weights.sum(axis=1) for k in labels]
        for metric, values in metrics.items():
            yield _per_class("detection", row, metric, names, np.column_stack(values))


def _by_row(outcomes: Sequence[Outcome]) -> dict[RowKey, list[Outcome]]:
    """Each method's outcomes in order of id, baselines first."""
    rows: dict[RowKey, list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.id):
        rows.setdefault((outcome.method, outcome.variant), []).append(outcome)
    return {row: rows[row] for row in sorted(rows, key=row_order)}


def _measures(
    outcomes: Sequence[Outcome],
    classes: Sequence[Category],
    weights: np.ndarray,
    tasks: Collection[str],
) -> Iterator[Measure]:
    rows = _by_row(outcomes)
    for row, own in rows.items():
        if "segmentation" in tasks and (
            confusions := [o.confusion for o in own if o.confusion is not None]
        ):
            names = [category.name for category in classes]
            yield from segmentation_measures(row, confusions, names, weights)
            boundaries = [o.boundary for o in own if o.boundary is not None]
            counts = _pixel_counts(boundaries, len(names), weights)
            yield _overlap_measure(row, "boundary_iou", names, counts)
        if "scene" in tasks and any(o.scene for o in own):
            yield accuracy_measure(
                "scene", row, [o.true_scene for o in own], [o.scene for o in own], weights
            )
    if "detection" in tasks:
        yield from _detection_measures(rows, classes, weights)


def _confusion_frame(outcomes: Sequence[Outcome], classes: Sequence[Category]) -> pd.DataFrame:
    """Pixels and images for each pair of true and predicted class."""
    rows = np.vstack([o.confusion for o in outcomes if o.confusion is not None])
    frame = pd.DataFrame(rows, columns=["true", "predicted", "pixels"]).assign(images=1)
    frame = frame.groupby(["true", "predicted"], as_index=False).sum()
    names = dict(enumerate(category.name for category in classes)) | {VOID: "void"}
    return frame.assign(true=frame["true"].map(names), predicted=frame["predicted"].map(names))


def _counts_frame(outcomes: Sequence[Outcome], classes: Sequence[Category]) -> pd.DataFrame:
    """How many scored images, pixels and boxes each class's figures rest on."""
    counts = np.zeros((4, len(classes)), np.int64)
    for outcome in outcomes:
        if outcome.confusion is not None:
            pixels = np.bincount(outcome.confusion[:, 0], outcome.confusion[:, 2], len(classes))
            counts[:2] += np.array([pixels > 0, pixels], np.int64)
        if outcome.ranked:
            counts[2] += np.bincount(outcome.ranked.objects, minlength=len(classes))
            counts[3] += np.bincount(outcome.ranked.difficult, minlength=len(classes))
    columns = dict(zip(("images", "pixels", "boxes", "difficult"), counts, strict=True))
    return pd.DataFrame({"label": [category.name for category in classes], **columns})


def of_best_model(lists: Sequence[Sequence[Outcome]]) -> list[Outcome]:
    """One outcome an image: the full model's or, if it is not there, the first row's."""
    rows = _by_row([outcome for outcomes in lists for outcome in outcomes])
    return rows.get(("full", None)) or next(iter(rows.values()))


def unscored(name: str, lists: Sequence[Sequence[Outcome]]) -> list[str]:
    """Sentences on the photos and objects that do not count in a table, and why."""
    outcomes = of_best_model(lists)
    void = sum(o.confusion is not None and not len(o.confusion) for o in outcomes)
    nameless = sum(o.true_scene is None for o in outcomes) if any(o.scene for o in outcomes) else 0
    boxes = [o.ranked for o in outcomes if o.ranked]
    difficult = sum(len(image.difficult) for image in boxes)
    objects = difficult + sum(len(image.objects) for image in boxes)
    sentences = {
        "segmentation": (void, len(outcomes), "photos have only void pixels"),
        "scene": (nameless, len(outcomes), "photos have no scene label"),
        "detection": (difficult, objects, "objects are marked difficult or as a crowd"),
    }
    return [
        f"{count} of {whole} {reason}, and do not count in {task} scores."
        for task, (count, whole, reason) in sentences.items()
        if count and (name == task or name not in sentences)
    ]


def _all_measures(
    lists: Sequence[Sequence[Outcome]],
    classes: Sequence[Category],
    seed: int,
    tasks: Collection[str],
) -> tuple[list[Measure], int]:
    """The measures, and the number of folds."""
    weighting = Weighting.of([[outcome.id for outcome in outcomes] for outcomes in lists], seed)
    outcomes = [outcome for outcomes in lists for outcome in outcomes]
    return list(_measures(outcomes, classes, weighting.weights, tasks)), weighting.folds


def _gains(table: str, measures: Sequence[Measure]) -> pd.DataFrame:
    pairs = []
    for task in _TASKS:
        rows: dict[RowKey, list[Measure]] = {}
        for m in measures:
            if m.task == task:
                rows.setdefault((m.method, m.variant), []).append(m)
        pairs += [(rows[a], rows[b]) for a, b in comparisons(table, task, list(rows))]
    return gains_table(pairs)


def _summaries(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["label"].isna()].reset_index(drop=True)


def ladder_tables(
    lists: Sequence[Sequence[Outcome]], classes: Sequence[Category], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every task's summaries on each rung from the paper to the default, and each rung's gains."""
    rungs = [[o for o in own if o.method == "full" and o.variant in LADDER] for own in lists]
    measures, folds = _all_measures(rungs, classes, seed, _TASKS)
    return _summaries(long_table(measures, folds)), _gains("ladder", measures)


def joint_tables(
    lists: Sequence[Sequence[Outcome]], classes: Sequence[Category], seed: int
) -> dict[str, pd.DataFrame]:
    """Each task's table, with `gains`, `confusion` and `counts`. No list mixes splits."""
    measures, folds = _all_measures(lists, classes, seed, _TASKS)
    tables = {task: long_table([m for m in measures if m.task == task], folds) for task in _TASKS}
    return tables | {
        "gains": _gains("gains", measures),
        "confusion": _confusion_frame(of_best_model(lists), classes),
        "counts": _counts_frame(of_best_model(lists), classes),
    }


def joint_table(
    name: str, lists: Sequence[Sequence[Outcome]], classes: Sequence[Category], seed: int
) -> pd.DataFrame:
    """One task's table, or the `sweep` table, which has every task's summaries."""
    table = long_table(*_all_measures(lists, classes, seed, _TASKS if name == "sweep" else [name]))
    return _summaries(table) if name == "sweep" else table
