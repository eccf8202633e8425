"""The names of the joint model's rows, their order, and which of them each table compares."""

import itertools
from collections.abc import Iterator, Sequence

from holistic.evaluation.outcomes import AS_WRITTEN, LITERAL, RowKey
from holistic.joint.departures import DEPARTURES

LADDER = (LITERAL, AS_WRITTEN, *(f"+{name}" for name in DEPARTURES[1:-1]), None)
"""The variant of `full` with each number of departures. The last gives the default."""
_CRFS = ("x", "xyz", "xyzs", "xyzb", "full")
_DETECTORS = ("detector", "detector_context", "pieces", "pieces_scored", "rescorer")
_METHODS = ("pixel", "pixel_pooled", *_DETECTORS, "classifier", "unary", *_CRFS, "best_possible")
_BASELINES = {"segmentation": ("pixel", "x"), "detection": _DETECTORS, "scene": ("classifier",)}


def family(row: RowKey) -> str | None:
    """`as_written` for a row of the paper's own method, and None for one of ours."""
    return AS_WRITTEN if (row[1] or "").startswith((AS_WRITTEN, LITERAL)) else None


def row_order(row: RowKey) -> tuple[object, ...]:
    """The paper's rows and then ours, baselines first. A ladder leads up to the default."""
    method, variant = row
    rung = LADDER.index(variant if variant in LADDER[2:] else None)
    name = variant or ""
    plain = name in ("", AS_WRITTEN)
    place = _METHODS.index(method) if method in _METHODS else len(_METHODS)
    return not family(row), place, rung, plain, len(name), name


def comparisons(table: str, task: str, rows: Sequence[RowKey]) -> Iterator[tuple[RowKey, RowKey]]:
    """Rows with their baselines: in a `ladder` the row before, and else each task's own."""
    if table == "ladder":
        yield from ((row, before) for before, row in itertools.pairwise(rows))
        return
    for row, method in itertools.product(rows, _BASELINES[task]):
        # The scene classifier is the same in both families.
        baseline = method, family(row) if task != "scene" else None
        if row[0] in _CRFS and row[0] != method and baseline in rows:
            yield row, baseline
