"""A config as the workflow sees it: data sets, cascades, their settings, shards and table rows."""

import functools
import importlib.util
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holistic.config.settings import (
    USER_CONFIG,
    Settings,
    checked,
    defaults,
    lookup,
    nested,
    overlay,
    read_yaml,
    reserved_names,
)
from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.listing import open_dataset
from holistic.datasets.shards import scored_splits, shard_entries
from holistic.errors import InputError, refuse

TASKS = ("event", "depth", "scene", "saliency")
_CASCADE_ROWS: dict[str, Settings] = {
    "all_features": {"all_features": True, "sparse": True, "rounds": 0},
    "ccm": {"sparse": False, "rounds": 0, "lambda": None},
    "ccm_feedback": {"sparse": False, "lambda": None},
    "sparse_ccm": {"sparse": True, "rounds": 0},
    "sparse_ccm_feedback": {"sparse": True},
}


def user_config() -> Any:
    return read_yaml(USER_CONFIG) if USER_CONFIG.exists() else None


def has_deep_extra() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "transformers"))


def require_deep_extra() -> None:
    if not has_deep_extra():
        raise InputError(
            "Deep features need torch and transformers. In the holistic checkout, run "
            "`pip install '.[deep]'`, or else `pip install torch transformers`."
        )


@dataclass(frozen=True)
class Row:
    """One trained model of a table, with all the settings that its training reads."""

    method: str
    variant: str | None
    settings: Settings

    @property
    def name(self) -> str:
        return f"{self.method}.{self.variant}" if self.variant else self.method


class Project:
    def __init__(self, *configs: Any) -> None:
        """Later configs override earlier ones."""
        self._user = overlay(*map(checked, configs))
        self.config = overlay(defaults(), self._user)
        self.datasets, self.cascades = self.config["datasets"], self.config["cascades"]
        self.validating = self.config["evaluate_on"] == "validation"
        self.catalogue = functools.cache(lambda name: open_dataset(self.options(name)))
        self.settings, self.shards = functools.cache(self._settings), functools.cache(self._shards)
        self.rows = functools.cache(self._rows)
        rules = reserved_names()
        refuse(
            "The config cannot be used",
            [
                *(
                    f"datasets.{n}: needs a format"
                    for n, d in self.datasets.items()
                    if "format" not in d
                ),
                *(
                    f"{n}: names a data set and a cascade"
                    for n in self.cascades
                    if n in self.datasets
                ),
                *(
                    f"{n}: is the name of a rule"
                    for n in (*self.datasets, *self.cascades)
                    if n in rules
                ),
                *(f"cascades.{n}: has no task" for n in self.cascades if not self.tasks(n)),
                *(
                    f"cascades.{name}.{key}: no data set is named {value}"
                    for name, cascade in self.cascades.items()
                    for key, value in cascade.items()
                    if key != "settings" and value not in self.datasets
                ),
            ],
        )

    def options(self, name: str) -> Settings:
        """What the data set's reader is told."""
        if name not in self.datasets:
            raise InputError(f"no data set is named {name}; there are {', '.join(self.datasets)}")
        entry = {key: value for key, value in self.datasets[name].items() if key != "settings"}
        if entry.get("ground_truth") == "clean" and name != "msrc":
            entry.setdefault("path", self.options("msrc")["path"])
        path = Path(entry.get("path", Path(self.config["data_dir"], name))).expanduser()
        cache = Path(self.config["results_dir"], name, "mask_values.json")
        return entry | {"name": name, "path": str(path), "cache": str(cache)}

    def _settings(self, name: str, features: str) -> Settings:
        """Defaults, then packaged presets, then the user's general and particular settings."""
        kind = "datasets" if name in self.datasets else "cascades"
        preset, own = (
            c.get(kind, {}).get(name, {}).get("settings", {}) for c in (defaults(), self._user)
        )
        merged = overlay(
            defaults(), preset, defaults()["deep"] if features == "deep" else {}, self._user, own
        )
        return {
            key: value
            for key, value in merged.items()
            if key not in ("datasets", "cascades", "deep")
        }

    def _shards(self, name: str, features: str) -> dict[str, list[Entry]]:
        shards = shard_entries(
            self.catalogue(name).entries, self.settings(name, features)["shard_size"]
        )
        return {
            shard: e
            for shard, e in shards.items()
            if not (self.validating and shard.startswith("test"))
        }

    def entries(self, name: str, kind: str) -> list[Entry]:
        catalogue: Catalogue = self.catalogue(name)
        refuse(
            f"The data set {name} cannot be used", [] if catalogue.entries else catalogue.problems
        )
        if entries := [entry for entry in catalogue.entries if entry.has(kind)]:
            return entries
        hint = "; without them it can only serve in a cascade" if kind == "mask" else ""
        raise InputError(f"the data set {name} has no {kind} labels{hint}")

    def is_standard(self, name: str) -> bool:
        """Whether it is a packaged data set, scored as published figures were."""
        own = set(self._user.get("datasets", {}).get(name, {})) - {"path", "settings", "sources"}
        same = name in defaults()["datasets"] and all(
            self.datasets[name][k] == defaults()["datasets"][name].get(k) for k in own
        )
        return same and not self.validating

    def recorded_settings(self, name: str, features: str) -> Settings:
        """The settings that can change its results, for its tables and model to record."""
        idle = [
            "data_dir",
            "results_dir",
            "shard_size",
            "learning_curve",
            "sweep",
            "features",
            "rows",
        ]
        idle += (
            ["crf", "segments", "scenes", "unaries", "folds"]
            if name in self.cascades
            else ["cascade"]
        )
        return {
            key: value
            for key, value in self.settings(name, features).items()
            if key not in idle and (features == "deep" or not key.startswith("backbone"))
        }

    def has_scenes(self, name: str) -> bool:
        return (
            len({e.scene for e in self.entries(name, "mask") if e.scene and e.split != "test"}) > 1
        )

    def has_objects(self, name: str) -> bool:
        return any(category.is_object for category in self.catalogue(name).classes)

    def tasks(self, cascade: str) -> dict[str, str]:
        return {
            task: self.cascades[cascade][task] for task in TASKS if task in self.cascades[cascade]
        }

    def splits(self, name: str, features: str, task: str | None = None) -> list[str]:
        """The scored splits of a data set, or of one task of a cascade."""
        settings = self.settings(name, features)
        entries = self.entries(self.tasks(name)[task], task) if task else self.entries(name, "mask")
        folds = settings["cascade"]["folds"][task] if task else settings["folds"]
        return scored_splits(entries, folds, self.config["evaluate_on"])

    def default_targets(self) -> list[str]:
        """What the user's config adds, less data sets that are there only for its cascades."""
        cascades = list(self._user.get("cascades", {}))
        serving = {
            value
            for name in cascades
            for value in self.cascades[name].values()
            if isinstance(value, str)
        }
        datasets = [
            name
            for name in self._user.get("datasets", {})
            if self.catalogue(name).classes
            or not (name in serving or name in defaults()["datasets"])
        ]
        return datasets + cascades or ["demo"]

    def _crf_row(self, name: str, method: str, variant: str | None, settings: Settings) -> Row:
        absent = "s" * (not self.has_scenes(name)) + "b" * (not self.has_objects(name))
        variables = "".join(v for v in ("xyzsb" if method == "full" else method) if v not in absent)
        settings = {"box_classes": None} | settings | {"variables": variables}
        return Row(method, variant, settings if "s" in variables else settings | {"tau": None})

    def _rows(self, name: str, features: str) -> list[Row]:
        settings = self.settings(name, features)
        if name in self.cascades:
            shared = {"all_features": False} | {
                key: settings["cascade"][key] for key in ("lambda", "rounds")
            }
            return [Row(method, None, shared | own) for method, own in _CASCADE_ROWS.items()]
        wanted: list[tuple[str, str | None, Settings]] = [
            (method, None, {}) for method in ("x", "xyz", "full")
        ]
        if self.has_scenes(name):
            wanted += [
                ("xyzs", None, {}),
                *(("full", f"tau={t}", {"tau": t}) for t in settings["rows"]["taus"]),
            ]
        if self.has_objects(name):
            counts = settings["rows"]["box_classes"]
            wanted += [
                ("xyzb", None, {}),
                *(("xyzb", f"classes={n}", {"box_classes": n}) for n in counts),
            ]
        return [
            self._crf_row(name, method, variant, settings["crf"] | own)
            for method, variant, own in wanted
        ]

    def sweep_rows(self, name: str, features: str) -> list[Row]:
        """The best model at every combination of the values under `sweep`."""
        settings = self.settings(name, features)
        section = "cascade" if name in self.cascades else "crf"
        sweep = {
            key: values
            for key, values in sorted(settings["sweep"].items())
            if key.startswith(section)
        }
        rows = []
        for values in itertools.product(*sweep.values()) if sweep else ():
            changes = checked(overlay(*map(nested, sweep, values)))
            variant = ",".join(f"{key.partition('.')[2]}={lookup(changes, key)}" for key in sweep)
            if section == "crf":
                rows.append(self._crf_row(name, "full", variant, overlay(settings, changes)["crf"]))
            else:
                best = self.rows(name, features)[-1]
                rows.append(Row(best.method, variant, best.settings | changes["cascade"]))
        return rows

    def row(self, name: str, features: str, row: str) -> Row:
        return {
            each.name: each for each in self.sweep_rows(name, features) + self.rows(name, features)
        }[row]
