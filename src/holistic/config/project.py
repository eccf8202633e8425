"""A config as the workflow sees it: data sets, cascades, their settings, shards and table rows."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holistic.config.files import overlay, packaged
from holistic.config.predictions import prediction_shards
from holistic.config.rows import TableRow, cascade_rows, joint_rows
from holistic.config.scales import measured_thinness, scale_of
from holistic.config.schema import Config, DatasetEntry, checked
from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.listing import open_dataset
from holistic.datasets.shards import scored_splits, shard_entries, unlabelled_entries, used_entries
from holistic.dense.scale import Scale, Thinness
from holistic.errors import InputError, refuse
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.settings import Settings
from holistic.store.fingerprint import WORKFLOW

TASKS = ("event", "depth", "scene", "saliency")
_SHAPE_NO_RESULT = {
    "shard_size",
    "learning_curve",
    "label_budgets",
    "label_draws",
    "sweep",
    "rows",
    "ablations",
}
_NOT_READ = {"settings", "predict", "prediction_shards"}
_JOINT_ONLY = {"crf", "segments", "scenes", "unaries", "folds", "unlabelled", "teach_by_crf"}


def _rule_names() -> set[str]:
    files = [WORKFLOW / "Snakefile", *WORKFLOW.glob("rules/*.smk")]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    return set(re.findall(r"^rule (\w+):", text, re.MULTILINE))


class Project:
    """Later configs override earlier ones. Unless it `writes`, listing data keeps no cache."""

    def __init__(self, *configs: Any, writes: bool = True) -> None:
        self._user = overlay(*map(checked, configs))
        self._writes = writes
        merged = overlay(packaged(), self._user)
        self.datasets: dict[str, Any] = merged.pop("datasets")
        self.cascades: dict[str, Any] = merged.pop("cascades")
        self.config = Config(**merged)
        self.validating = self.config.evaluate_on == "validation"
        self.results = Path(self.config.results_dir).expanduser()
        self.catalogue = functools.cache(self._catalogue)
        self.settings = functools.cache(self._settings)
        self.shards = functools.cache(self._shards)
        self.rows = functools.cache(self._rows)
        self.splits = functools.cache(self._splits)
        self.prediction_shards = functools.cache(
            lambda name: prediction_shards(*self.folder_to_label(name))
        )
        self.thinness = functools.cache(self._thinness)
        refuse("The config cannot be used", self._problems())

    def _problems(self) -> Iterator[str]:
        yield from (
            f"datasets.{n}: needs a format" for n, d in self.datasets.items() if "format" not in d
        )
        # A data set's name is also a target.
        taken = _rule_names() | {
            f"{name}_{target}"
            for name in self.datasets
            for target in ("download", "learning_curve", "ladder", "labels", "predictions")
        }
        taken |= {f"{name}_{target}" for name in self.cascades for target in ("ladder", "labels")}
        yield from (f"{n}: is the name of a rule" for n in self.names if n in taken)
        for name, cascade in self.cascades.items():
            if name in self.datasets:
                yield f"{name}: names a data set and a cascade"
            if not self.tasks(name):
                yield f"cascades.{name}: has no task"
            for key, value in cascade.items():
                if key != "settings" and value not in self.datasets:
                    yield f"cascades.{name}.{key}: no data set is named {value}"

    @property
    def names(self) -> list[str]:
        return [*self.datasets, *self.cascades]

    def options(self, name: str) -> dict[str, Any]:
        """What the data set's reader is told."""
        if name not in self.datasets:
            raise InputError(f"no data set is named {name}; there are {', '.join(self.datasets)}")
        entry = {key: value for key, value in self.datasets[name].items() if key not in _NOT_READ}
        if entry.get("ground_truth") == "clean" and name != "msrc":
            entry.setdefault("path", self.options("msrc")["path"])
        entry.setdefault("path", Path(self.config.data_dir, name))
        for key in {"path", "recorded_folds"} & set(entry):
            entry[key] = str(Path(entry[key]).expanduser())
        cache = {"cache": str(self.results / name / "mask_values.json")} if self._writes else {}
        return entry | {"name": name} | cache

    def _catalogue(self, name: str) -> Catalogue:
        return open_dataset(self.options(name))

    def _settings(self, name: str, features: str) -> Settings:
        """Packaged presets, the feature set's defaults, then the user's general and own keys."""
        kind = "datasets" if name in self.datasets else "cascades"
        preset, own = (
            config.get(kind, {}).get(name, {}).get("settings", {})
            for config in (packaged(), self._user)
        )
        general = {key: value for key, value in self._user.items() if key in Settings.model_fields}
        return Settings(**overlay(preset, FEATURE_SETS[features].defaults, general, own))

    def folder_to_label(self, name: str) -> tuple[Path, int]:
        """That of the target `<name>_predictions`, and its number of shards."""
        entry = DatasetEntry(**{k: v for k, v in self.datasets[name].items() if k in _NOT_READ})
        if not entry.predict:
            raise InputError(f"datasets.{name}.predict: name the folder of photos to label")
        return Path(entry.predict).expanduser(), entry.prediction_shards

    def _thinness(self, name: str) -> Thinness:
        unused = ("test", "val") if self.validating else ("test",)
        file = f"{'validation_' * self.validating}thinness.json"
        cache = self.results / name / file if self._writes else None
        return measured_thinness(self.catalogue(name), unused, self.options(name), cache)

    def scale(self, name: str, features: str) -> Scale | None:
        """That of the data set's dense head, if it has one."""
        return scale_of(self.thinness(name), self.settings(name, features), FEATURE_SETS[features])

    def used_entries(self, name: str) -> list[Entry]:
        return used_entries(self.catalogue(name).entries, self.config.evaluate_on)

    def result_folder(self, name: str, features: str) -> Path:
        """Where its steps, tables, figures and model go. Validation runs have their own."""
        return self.results / name / features / ("validation" if self.validating else "")

    def _shards(self, name: str, features: str) -> dict[str, list[Entry]]:
        return shard_entries(
            self.read_entries(name, features), self.settings(name, features).shard_size
        )

    def read_entries(self, name: str, features: str) -> list[Entry]:
        """The `used_entries`, and the unlabelled photos that teach."""
        most = self.settings(name, features).unlabelled
        unlabelled = unlabelled_entries(self.catalogue(name), self.config.evaluate_on, most)
        return self.used_entries(name) + unlabelled

    def entries(self, name: str, kind: str) -> list[Entry]:
        """Those with labels of one `kind`, of which there must be some."""
        catalogue = self.catalogue(name)
        if not catalogue.entries:
            refuse(f"The data set {name} cannot be used", catalogue.problems)
        if entries := [entry for entry in catalogue.entries if entry.has(kind)]:
            return entries
        hint = "; without them it can only serve in a cascade" if kind == "mask" else ""
        raise InputError(f"the data set {name} has no {kind} labels{hint}")

    def unscored_photos(self, name: str, kind: str) -> int:
        """How many photos would be scored if they had labels of one `kind`."""
        catalogue = self.catalogue(name)
        lacking = [*catalogue.unlabelled, *(e for e in catalogue.entries if not e.has(kind))]
        labelled_parts = {entry.split for entry in catalogue.entries if entry.has(kind)}
        scored = {"val"} if self.validating else {"test"}
        if not scored & labelled_parts:  # In folds, any photo can be scored.
            return sum(entry.split != "boxes" for entry in lacking)
        if "val" not in labelled_parts:  # The validation photos may have become the test photos.
            scored.add("val")
        return sum(entry.split in scored for entry in lacking)

    def is_standard(self, name: str) -> bool:
        """Whether it is a packaged data set, read and scored as it was for published figures."""
        preset = packaged()["datasets"].get(name)
        changed = set(self._user.get("datasets", {}).get(name, {})) - {
            "path",
            "sources",
            *_NOT_READ,
        }
        same = preset and all(self.datasets[name][key] == preset.get(key) for key in changed)
        return bool(same) and not self.validating

    def recorded_settings(self, name: str, features: str) -> dict[str, Any]:
        """The settings that can change its results, for its tables and model to record."""
        idle = _SHAPE_NO_RESULT | (_JOINT_ONLY if name in self.cascades else {"cascade"})
        general = {"evaluate_on"}
        if FEATURE_SETS[features].has_backbone:
            general |= {key for key in Config.model_fields if key.startswith("backbone")}
        own = self.settings(name, features).model_dump(exclude=idle)
        return own | self.config.model_dump(include=general)

    def variables(self, name: str) -> str:
        """Those of the paper's x, y, z, s and b that the data set has labels for."""
        self.entries(name, "mask")  # It refuses a data set without any.
        scenes = {e.scene for e in self.catalogue(name).entries if e.scene and e.split != "test"}
        objects = any(category.is_object for category in self.catalogue(name).classes)
        return "xyz" + ("s" if len(scenes) > 1 else "") + ("b" if objects else "")

    def tasks(self, cascade: str) -> dict[str, str]:
        """The data set of each task that a cascade has."""
        return {
            task: self.cascades[cascade][task] for task in TASKS if task in self.cascades[cascade]
        }

    def dense_tasks(self, cascade: str, features: str) -> list[str]:
        """Those of a cascade's tasks that get a dense head."""
        wanted = self.settings(cascade, features).detail.steps != 0
        if not (wanted and FEATURE_SETS[features].always_dense):
            return []
        return [task for task in self.tasks(cascade) if task in ("depth", "saliency")]

    def counted_objects(self, cascade: str, features: str) -> str | None:
        """The data set that trains the event module's detectors, if it has any."""
        own = self.cascades[cascade]
        return (
            own.get("objects") if "event" in own and FEATURE_SETS[features].counts_objects else None
        )

    def _splits(self, name: str, features: str, task: str | None = None) -> list[str]:
        """The scored splits of a data set, or of one task of a cascade."""
        settings = self.settings(name, features)
        entries = self.entries(self.tasks(name)[task], task) if task else self.entries(name, "mask")
        folds = getattr(settings.cascade.folds, task) if task else settings.folds
        return scored_splits(entries, folds, self.config.evaluate_on)

    def curve_splits(self, name: str, features: str) -> list[str]:
        """The learning curve's splits, from the smallest training set to the whole one.

        A fold's whole set is named by a size too, since the plain fold waits for the saved model.
        """
        first, *others = self.splits(name, features)
        photos = sum(entry.split != "test" for entry in self.entries(name, "mask"))
        sizes = [size for size in self.settings(name, features).learning_curve if size < photos]
        return [*(f"{first}-{size}" for size in sizes), f"{first}-{photos}" if others else first]

    def default_targets(self) -> list[str]:
        """What the user's config adds, less data sets that are there only for its cascades."""
        cascades = list(self._user.get("cascades", {}))
        serving = {
            value
            for name in cascades
            for key, value in self.cascades[name].items()
            if key != "settings"
        }
        datasets = [
            name
            for name in self._user.get("datasets", {})
            if self.catalogue(name).classes
            or not (name in serving or name in packaged()["datasets"])
        ]
        return datasets + cascades

    def _rows(self, name: str, features: str, sweep: bool = False) -> list[TableRow]:
        """The rows of its tables, or else of its sweep."""
        settings = self.settings(name, features)
        if name in self.cascades:
            return cascade_rows(settings, sweep)
        return joint_rows(settings, self.variables(name), sweep)

    def row(self, name: str, features: str, row: str) -> TableRow:
        rows = {r.name: r for sweep in (True, False) for r in self.rows(name, features, sweep)}
        if row not in rows:
            raise InputError(
                f"{name} has no row {row}, only {', '.join(rows)}; see the key `ablations`"
            )
        return rows[row]
