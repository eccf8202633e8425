"""The first thing that a user reads after a run: the scores, the worst photos, what to try next."""

import base64
import io
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

import pandas as pd
from PIL import Image

from holistic.report.text import Block, html_table, plain_table
from holistic.store.atomic import write_text

_MOST_CLASSES = 21
"""On the console. With more, it lists the weakest."""
_FEW_PHOTOS = 10
_WEAK_IOU = 60.0
_OFTEN_CONFUSED = 0.15
_STYLE = """<meta charset="utf-8"><style>
.prose:has(.holistic) {max-width: 65vw}
.holistic {font: 14px sans-serif; max-width: 70em}
.holistic h2 {font-size: 1.4em; font-weight: bold; margin: 1em 0 0.3em}
.holistic h3 {font-weight: bold; margin: 1em 0 0.3em}
.holistic table {border-collapse: collapse; white-space: nowrap; margin: 0.5em 0}
.holistic th, .holistic td {padding: 0.15em 0.7em; text-align: right; border-bottom: 1px solid #ddd}
.holistic tr > :first-child {text-align: left}
.holistic ul {list-style: disc; margin-left: 1.5em}
.holistic img {max-width: 100%}
</style>"""


@dataclass(frozen=True)
class Summary:
    """`headline` sentences, the `scores` by class or task, and `advice` on what to try next."""

    title: str
    headline: list[str]
    scores: Block
    advice: list[str]


def _measured(table: pd.DataFrame, method: str, metric: str) -> pd.DataFrame:
    return table[
        (table["method"] == method) & (table["metric"] == metric) & table["variant"].isna()
    ]


def _overall(table: pd.DataFrame, method: str, metric: str) -> float:
    rows = _measured(table, method, metric)
    return float(rows["value"][rows["label"].isna()].iloc[0]) if len(rows) else float("nan")


def _by_class(table: pd.DataFrame, method: str, metric: str) -> pd.Series:
    return _measured(table, method, metric).dropna(subset="label").set_index("label")["value"]


def _percent(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.1f}"


def _headline(tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    scores, gains = tables["segmentation"], tables["gains"]
    gain = _measured(gains[gains["baseline"] == "pixel"], "full", "mean_iou").iloc[0]
    yield (
        f"Mean IoU {_overall(scores, 'full', 'mean_iou'):.1f}, and "
        f"{_overall(scores, 'full', 'global'):.1f}% of pixels right. Against the pixel classifier "
        f"alone: {gain['value']:+.1f} [{gain['low']:+.1f}, {gain['high']:+.1f}]."
    )
    others = {
        "Box AP": _overall(tables["detection"], "full", "ap"),
        "Panoptic quality": _overall(tables["detection"], "full", "pq"),
        "Count error": _overall(tables["detection"], "full", "count_error"),
        "Scene accuracy": _overall(tables["scene"], "full", "accuracy"),
    }
    if known := [f"{name} {value:.1f}." for name, value in others.items() if pd.notna(value)]:
        yield " ".join(known)


def _advice(iou: pd.Series, photos: pd.Series, confusion: pd.DataFrame) -> Iterator[str]:
    weak = iou[iou < _WEAK_IOU].sort_values(kind="stable")
    if rare := [name for name in weak.index if photos[name] < _FEW_PHOTOS][:3]:
        counts = ", ".join(f"{name} ({photos[name]} now)" for name in rare)
        yield f"Label more photos of {counts}."
    shares = confusion["pixels"] / confusion.groupby("true")["pixels"].transform("sum")
    wrong = shares[confusion["true"] != confusion["predicted"]]
    if len(wrong) and wrong.max() > _OFTEN_CONFUSED:
        true, predicted = confusion.loc[wrong.idxmax(), ["true", "predicted"]]
        yield (
            f"{wrong.max():.0%} of {true} is taken for {predicted}: check those labels in the "
            "worst photos, and label more photos that show both."
        )
    if unscored := list(iou.index[iou.isna()]):
        yield f"No scored photo shows {', '.join(unscored[:5])}; add some to get a score."


def joint_summary(
    title: str,
    tables: Mapping[str, pd.DataFrame],
    labelled_photos: Mapping[str, int],
    remarks: Sequence[str],
    general_advice: str | None,
) -> Summary:
    """From the measured tables, and the number of photos that can teach each class."""
    iou = _by_class(tables["segmentation"], "full", "mean_iou")
    columns = {
        "IoU": iou,
        "pixel IoU": _by_class(tables["segmentation"], "pixel", "mean_iou"),
        "recall": _by_class(tables["segmentation"], "full", "average"),
        "box AP": _by_class(tables["detection"], "full", "ap"),
    }
    columns = {name: values for name, values in columns.items() if len(values)}
    scored = tables["counts"].set_index("label")["images"]
    rows = [
        [name, *(_percent(values.get(name)) for values in columns.values()), str(scored[name])]
        for name in iou.index
    ]
    advice = [*_advice(iou, pd.Series(labelled_photos), tables["confusion"]), general_advice]
    return Summary(
        title,
        [*_headline(tables), *remarks],
        Block("By class, in percent", ["class", *columns, "scored photos"], rows),
        [line for line in advice if line] or ["Look at the worst photos for wrong labels."],
    )


def cascade_summary(title: str, table: pd.DataFrame, saved: str) -> Summary:
    """Each task's own module and any kernel machine on all features, beside the `saved` method."""
    columns = {"alone": "base", "all features": "all_features_kernel", "cascade": saved}
    columns["dense head"] = "dense"
    columns = {name: m for name, m in columns.items() if (table["method"] == m).any()}
    has_head = "dense head" in columns
    rows = []
    for task, own in table.groupby("task", sort=False):
        metric, unit, digits = (
            ("rmse", "RMS error, m", 3) if task == "depth" else ("accuracy", "accuracy, %", 1)
        )
        values = (_overall(own, method, metric) for method in columns.values())
        rows.append(
            [f"{task} ({unit})", *("" if pd.isna(v) else f"{v:.{digits}f}" for v in values)]
        )
    headline = ["The saved model answers with the dense head where it has one."] * has_head
    return Summary(title, headline, Block("By task", ["task", *columns], rows), [])


def _console_scores(scores: Block) -> list[str]:
    if len(scores.rows) <= _MOST_CLASSES:
        return plain_table(scores)
    weakest = sorted(scores.rows, key=lambda row: float(row[1] or "inf"))[: _MOST_CLASSES - 1]
    more = f"and {len(scores.rows) - len(weakest)} better classes"
    return [*plain_table(replace(scores, rows=weakest)), more]


def _embedded(picture: Path) -> str:
    with Image.open(picture) as opened:
        opened.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'


def write_summary(folder: Path, summary: Summary, figure: str, figure_title: str) -> None:
    """Write `summary.txt`, which `holistic run` prints, and `summary.html` with one figure."""
    command = f"holistic predict {shlex.quote((folder / 'model').as_posix())} PHOTOS --out labels"
    lines = [summary.title, *summary.headline, *_console_scores(summary.scores)]
    lines += [f"- {line}" for line in summary.advice]
    lines += [f"Model, tables, figures and summary.html: {folder.as_posix()}", f"Next: {command}"]
    write_text(folder / "summary.txt", "\n".join(lines) + "\n")

    parts = [_STYLE, '<div class="holistic">', f"<h2>{escape(summary.title)}</h2>"]
    parts += [f"<p>{escape(line)}</p>" for line in summary.headline]
    parts += [html_table(summary.scores), "<h3>What to try next</h3><ul>"]
    parts += [f"<li>{escape(line)}</li>" for line in summary.advice]
    parts += [f"<li>Label new photos: <code>{escape(command)}</code></li></ul>"]
    parts += [f"<h3>{escape(figure_title)}</h3>", _embedded(folder / "figures" / f"{figure}.png")]
    write_text(folder / "summary.html", "\n".join([*parts, "</div>"]) + "\n")
