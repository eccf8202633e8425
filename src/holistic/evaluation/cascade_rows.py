"""The names of a cascade's rows, their order, and which of them each table compares."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

from holistic.cascade.kernel_machine import KERNEL
from holistic.evaluation.outcomes import AS_WRITTEN, LITERAL, RowKey
from holistic.tasks.variants import DEPARTURES

CASCADE = "sparse_ccm_feedback"
DENSE = "dense"
_ALONE = ("base", "all_features", KERNEL)
SEPARATE = (*_ALONE, DENSE)
"""The methods that learn from no other task's labels."""
METHODS = ("chance", *_ALONE, "ccm", "ccm_feedback", "sparse_ccm", CASCADE, DENSE)
SHUFFLED = "shuffled_helpers"
LADDER = (LITERAL, AS_WRITTEN, *(f"+{name}" for name in list(DEPARTURES)[1:-1]), None)
"""The variant with each number of departures. The paper's method cannot work without the first,
and the last gives the default.
"""


def variant_name(*parts: int | str | None) -> str | None:
    """Of a number of examples and other parts, any of which may be missing."""
    return ",".join(f"examples={p}" if isinstance(p, int) else p for p in parts if p) or None


def row_order(row: RowKey) -> tuple[float, ...]:
    """Chance, then from the paper to the default, and from few examples to all."""
    method, variant = row
    examples = re.match(r"examples=(\d+)", variant or "")
    return (
        method != "chance",
        LADDER.index(variant if variant in LADDER else None),
        int(examples[1]) if examples else math.inf,
        METHODS.index(method),
    )


def is_shown(table: str, row: RowKey) -> bool:
    """The `ladder` and `labels` tables take only some of the main table's rows."""
    if table == "ladder":
        return row[0] == CASCADE and row[1] in LADDER
    return table != "labels" or row[0] in (CASCADE, KERNEL)


def comparisons(table: str, rows: Sequence[RowKey]) -> Iterator[tuple[RowKey, RowKey]]:
    """Rows with their baselines: in a ladder the row before; else `base` and the controls."""
    if table == "ladder":
        yield from ((row, before) for before, row in itertools.pairwise(rows))
        return
    for row in rows:
        method, variant = row
        baselines = []
        if method not in ("chance", "base"):
            baselines.append(("base", AS_WRITTEN if variant in (LITERAL, AS_WRITTEN) else None))
        if method == CASCADE:
            baselines += [(KERNEL, variant), (CASCADE, variant_name(variant, SHUFFLED))]
        yield from ((row, baseline) for baseline in baselines if baseline in rows)
