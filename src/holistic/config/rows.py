"""The rows of a table: which models are trained, and with which settings."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from holistic.config.files import overlay
from holistic.config.schema import checked
from holistic.evaluation.joint_rows import LADDER
from holistic.evaluation.outcomes import AS_WRITTEN, LITERAL
from holistic.joint.departures import with_departures
from holistic.settings import JointSettings, SecondLayerSettings, Settings

SAVED_JOINT = "full"
SAVED_CASCADE = "sparse_ccm_feedback"

_CASCADE_ABLATIONS: dict[str, dict[str, Any]] = {
    "all_features": {"all_features": True, "rounds": 0},
    "ccm": {"sparse": False, "rounds": 0, "penalty": None},
    "ccm_feedback": {"sparse": False, "penalty": None},
    "sparse_ccm": {"rounds": 0},
}


@dataclass(frozen=True)
class TableRow:
    """One trained model, with all the settings that its training reads."""

    method: str
    variant: str | None
    settings: JointSettings | SecondLayerSettings

    @property
    def name(self) -> str:
        return f"{self.method}.{self.variant}" if self.variant else self.method


def _shown(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _swept(settings: Settings, section: str) -> Iterator[tuple[str, Settings]]:
    """The name and settings of each combination of the values under `sweep`."""
    sweep = {
        key: values for key, values in sorted(settings.sweep.items()) if key.startswith(section)
    }
    for values in itertools.product(*sweep.values()) if sweep else ():
        changed, names = settings.model_dump(), []
        for key, value in zip(sweep, values, strict=True):
            path = key.split(".")
            for name in reversed(path):
                value = {name: value}
            change = typed = checked(value)
            for name in path:
                typed = typed[name]
            changed = overlay(changed, change)
            names.append(f"{key.partition('.')[2]}={_shown(typed)}")
        yield ",".join(names), Settings(**changed)


def joint_settings(
    settings: Settings, method: str, available: str, **changes: Any
) -> JointSettings:
    """Those of a CRF with the variables that `method` names, as far as they are `available`."""
    variables = "".join(v for v in available if method == SAVED_JOINT or v in method)
    changes |= {} if "s" in variables else {"tau": None}
    return JointSettings(**settings.crf.model_dump() | changes, variables=variables)


def joint_rows(settings: Settings, available: str, sweep: bool) -> list[TableRow]:
    """The table's rows, or else the sweep's. `available` holds those of xyzsb that have labels."""
    if sweep:
        return [
            TableRow(SAVED_JOINT, variant, joint_settings(changed, SAVED_JOINT, available))
            for variant, changed in _swept(settings, "crf")
        ]
    wanted: list[tuple[str, str | None, dict[str, Any]]] = [(SAVED_JOINT, None, {})]
    if settings.ablations:
        methods = ("x", "xyz", "xyzs", "xyzb")
        wanted += [(method, None, {}) for method in methods if set(method) <= set(available)]
    if "s" in available:
        wanted += [(SAVED_JOINT, f"tau={_shown(tau)}", {"tau": tau}) for tau in settings.rows.taus]
        if settings.ablations:
            wanted += [("xyzs", f"tau={_shown(t)}", {"tau": t}) for t in settings.rows.taus[:1]]
    if "b" in available:
        wanted += [("xyzb", f"classes={n}", {"box_classes": n}) for n in settings.rows.box_classes]
    return [
        TableRow(method, variant, joint_settings(settings, method, available, **changes))
        for method, variant, changes in wanted
    ]


def study_rows(settings: Settings, available: str, study: str) -> list[TableRow]:
    """The table's rows `as_written`, or the rungs of the `ladder` between those and the default."""
    full = joint_settings(settings, SAVED_JOINT, available)
    step = LADDER.index(AS_WRITTEN)
    if study == "ladder":
        steps = range(step + 1, len(LADDER) - 1)
        return [TableRow(SAVED_JOINT, LADDER[n], with_departures(full, n)) for n in steps]
    rows = [TableRow(SAVED_JOINT, LITERAL, with_departures(full, LADDER.index(LITERAL)))]
    for row in joint_rows(settings.model_copy(update={"ablations": True}), available, False):
        assert isinstance(row.settings, JointSettings)
        printed = with_departures(row.settings, step)
        if (row.variant or "").startswith("tau="):
            if row.settings.tau == printed.tau:
                continue
            printed = printed.model_copy(update={"tau": row.settings.tau})
        rows.append(
            TableRow(row.method, ",".join(filter(None, [AS_WRITTEN, row.variant])), printed)
        )
    return rows


def cascade_rows(settings: Settings, sweep: bool) -> list[TableRow]:
    """The table's rows, or else the sweep's."""

    def second_layer(of: Settings, **changes: Any) -> SecondLayerSettings:
        own = {"penalty": of.cascade.penalty, "rounds": of.cascade.rounds, "seed": of.seed}
        return SecondLayerSettings.model_validate(own | changes)

    if sweep:
        swept = _swept(settings, "cascade")
        return [TableRow(SAVED_CASCADE, name, second_layer(changed)) for name, changed in swept]
    methods = {**(_CASCADE_ABLATIONS if settings.ablations else {}), SAVED_CASCADE: {}}
    return [TableRow(name, None, second_layer(settings, **own)) for name, own in methods.items()]
