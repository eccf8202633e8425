"""All that each job's outputs depend on: its code, its settings, and the recipes before it.

A recipe is a rule's one parameter, and each Parquet file records the recipe that made it. So a file
is current exactly when it records the recipe that the config gives now. Each method here is named
after its rule, and takes that rule's wildcards.
"""

import dataclasses
import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holistic.config.project import Project
from holistic.config.rows import SAVED_CASCADE, SAVED_JOINT, cascade_rows, study_rows
from holistic.config.targets import budget_runs, result_files, studies
from holistic.datasets.shards import entries_fingerprint, splits_fingerprint
from holistic.datasets.weights import weight_files
from holistic.pipeline.feature_sets import FEATURE_SETS, code_of
from holistic.settings import EvidenceSettings, SplitSettings
from holistic.store.fingerprint import (
    PACKAGE,
    WORKFLOW,
    code_fingerprint,
    digest,
    files_fingerprint,
)

_JOINT_TASKS = ("segmentation", "detection", "scene")


@dataclass(frozen=True)
class Recipe:
    """Sorted JSON, since Snakemake misses changes inside other types and sees them in key order."""

    text: str

    @functools.cached_property
    def digest(self) -> str:
        return digest([self.text])


@functools.cache
def _code(script: str) -> str:
    return code_fingerprint(WORKFLOW / "scripts" / f"{script}.py")


def _recipe(script: str, after: Iterable[Recipe] = (), **settings: Any) -> Recipe:
    upstream = digest(recipe.digest for recipe in after)
    content = {"code": _code(script), "settings": settings, "upstream": upstream}
    return Recipe(json.dumps(content, sort_keys=True))


class Recipes:
    def __init__(self, project: Project) -> None:
        self._project = project
        for name, method in vars(Recipes).items():
            if not name.startswith("_"):
                setattr(self, name, functools.cache(method.__get__(self)))

    def _own(self, name: str, features: str, kind: type[SplitSettings]) -> dict[str, Any]:
        return self._project.settings(name, features).model_dump(include=set(kind.model_fields))

    def _backbone_if_any(self, features: str) -> list[Recipe]:
        return [self.backbone()] if FEATURE_SETS[features].has_backbone else []

    def _listing(self, name: str) -> dict[str, Any]:
        project = self._project
        return {
            "dataset": project.options(name),
            "splits": splits_fingerprint(project.catalogue(name)),
        }

    def _shard(
        self,
        script: str,
        name: str,
        features: str,
        shard: str,
        method: str,
        side_key: str,
        **more: Any,
    ) -> Recipe:
        """Split files change no sample, so they are not part of it."""
        project, settings = self._project, self._project.settings(name, features)
        options = project.options(name)
        legend = [Path(options["path"], options["classes"])] if "classes" in options else []
        has_backbone = FEATURE_SETS[features].has_backbone
        return _recipe(
            script,
            [self.classes(name), *self._backbone_if_any(features)],
            dataset=options,
            features=code_of(FEATURE_SETS[features], method),
            legend=files_fingerprint(legend),
            raw=entries_fingerprint(project.shards(name, features).get(shard, [])),
            side=settings.side,
            shard_size=settings.shard_size,
            unlabelled=settings.unlabelled,
            evaluate_on=project.config.evaluate_on,
            backbone_side=getattr(project.config, side_key) if has_backbone else None,
            **more,
        )

    def download(self, dataset: str) -> Recipe:
        return _recipe("download", dataset=self._project.options(dataset))

    def demo_photos(self) -> Recipe:
        return _recipe("demo_photos")

    def backbone(self) -> Recipe:
        config = self._project.config
        files = files_fingerprint(weight_files(Path(config.backbone).expanduser()))
        return _recipe("backbone", source=config.backbone_source, files=files)

    def classes(self, name: str) -> Recipe:
        classes = self._project.catalogue(name).classes
        return _recipe("classes", classes=[dataclasses.asdict(category) for category in classes])

    def describe(self, name: str, features: str, shard: str) -> Recipe:
        scale = self._scale(name, features)
        return self._shard(
            "describe", name, features, shard, "describe", "backbone_side", scale=scale
        )

    def _scale(self, name: str, features: str) -> dict[str, Any] | None:
        scale = self._project.scale(name, features)
        return dataclasses.asdict(scale) if scale else None

    def _described(self, name: str, features: str) -> list[Recipe]:
        return [self.describe(name, features, s) for s in self._project.shards(name, features)]

    def fit_evidence(self, name: str, features: str) -> Recipe:
        settings = self._own(name, features, EvidenceSettings)
        settings["scale"] = self._scale(name, features)
        for method in ("stages", "appearance"):
            settings[method] = code_of(FEATURE_SETS[features], method)
        return _recipe(
            "fit_evidence", self._described(name, features), **self._listing(name), **settings
        )

    def observe(self, name: str, features: str) -> Recipe:
        ablations = self._project.settings(name, features).ablations
        return _recipe("observe", [self.fit_evidence(name, features)], ablations=ablations)

    def fit_joint(self, name: str, features: str, row: str) -> Recipe:
        settings = self._project.row(name, features, row).settings.model_dump()
        return _recipe("fit_joint", [self.fit_evidence(name, features)], **settings)

    def score(self, name: str, features: str, row: str) -> Recipe:
        return _recipe("score", [self.observe(name, features), self.fit_joint(name, features, row)])

    def joint_study(self, name: str, features: str, study: str) -> Recipe:
        settings = self._project.settings(name, features)
        rows = study_rows(settings, self._project.variables(name), study)
        return _recipe(
            "joint_study",
            [self.observe(name, features)],
            rows=[(row.name, row.settings.model_dump()) for row in rows],
            context_boxes=settings.rows.context_boxes,
            **self._own(name, features, EvidenceSettings),
        )

    def _scored(self, name: str, features: str, sweep: bool = False) -> list[Recipe]:
        project = self._project
        rows = [row.name for row in project.rows(name, features, sweep)]
        extra = [] if sweep else studies(project, name, features)
        if name in project.cascades:
            layers = [self.second_layer(name, features, row) for row in rows]
            return (
                layers
                + self._heads(name, features)
                + [self.cascade_study(name, features) for _ in extra]
            )
        scored = [self.score(name, features, row) for row in rows]
        return scored + [self.joint_study(name, features, study) for study in extra]

    def joint_model(self, name: str, features: str) -> Recipe:
        return self._model(
            "joint_model", name, features, [self.fit_joint(name, features, SAVED_JOINT)]
        )

    def predict_shard(self, name: str, features: str, batch: str) -> Recipe:
        folder, count = self._project.folder_to_label(name)
        files = files_fingerprint(self._project.prediction_shards(name).get(batch, {}))
        after = [self.joint_model(name, features)]
        return _recipe("predict_shard", after, folder=str(folder), count=count, files=files)

    def predictions(self, name: str, features: str) -> Recipe:
        folder, count = self._project.folder_to_label(name)
        after = [
            self.predict_shard(name, features, b) for b in self._project.prediction_shards(name)
        ]
        return _recipe("predictions", after, folder=str(folder), count=count)

    def _model(self, script: str, name: str, features: str, after: list[Recipe]) -> Recipe:
        return _recipe(script, after, config=self._project.recorded_settings(name, features))

    def _tables(
        self, script: str, name: str, features: str, sweep: bool = False, **more: Any
    ) -> Recipe:
        """What a table says of itself, and the data sets that may have published figures."""
        project = self._project
        is_cascade = name in project.cascades
        datasets = project.tasks(name) if is_cascade else dict.fromkeys(_JOINT_TASKS, name)
        names = sorted(set(datasets.values()))
        captions = sorted({project.catalogue(each).caption for each in names} - {""})
        for kind, dataset in datasets.items() if is_cascade else [("mask", name)]:
            if count := project.unscored_photos(dataset, kind):
                captions.append(
                    f"Photos of {dataset} not scored, for want of a {kind} label: {count}."
                )
        if project.validating:
            captions.append("Scored on validation images.")
        return _recipe(
            script,
            self._scored(name, features, sweep),
            caption=" ".join(captions),
            standard={t: project.options(d) for t, d in datasets.items() if project.is_standard(d)},
            published=digest([(PACKAGE / "report/published.csv").read_text(encoding="utf-8")]),
            data=entries_fingerprint([e for each in names for e in project.used_entries(each)]),
            config=project.recorded_settings(name, features),
            seed=project.settings(name, features).seed,
            **{"rows": [row.name for row in project.rows(name, features, sweep)]} | more,
        )

    def joint_report(self, name: str, features: str) -> Recipe:
        # With the list of results in it, a run follows when one is dropped, and removes that one.
        files = result_files(self._project, name, features)
        return self._tables("joint_report", name, features, files=files)

    def joint_table(self, name: str, features: str, table: str) -> Recipe:
        return self._tables("joint_table", name, features, table == "sweep")

    def joint_ladder(self, name: str, features: str) -> Recipe:
        needed = studies(self._project, name, features, "ladder")
        digests = [self.joint_study(name, features, study).digest for study in needed]
        return self._tables("joint_ladder", name, features, studies=digests)

    def label_budget(self, name: str, features: str) -> Recipe:
        return _recipe(
            "label_budget",
            [self.fit_evidence(name, features)],
            scale=self._scale(name, features),
            crf=self._project.row(name, features, SAVED_JOINT).settings.model_dump(),
            **self._own(name, features, EvidenceSettings),
        )

    def joint_labels(self, name: str, features: str) -> Recipe:
        runs, budget = budget_runs(self._project, name, features), self.label_budget(name, features)
        return self._tables("joint_labels", name, features, runs=runs, budget=budget.digest)

    def curves(self, name: str, features: str) -> Recipe:
        seed = self._project.settings(name, features).seed
        return _recipe("curves", [self.score(name, features, SAVED_JOINT)], seed=seed)

    def evidence_figure(self, name: str, features: str) -> Recipe:
        return _recipe("evidence_figure", [self.observe(name, features)])

    def learning_curve(self, name: str) -> Recipe:
        sizes = {f: self._project.settings(name, f).learning_curve for f in FEATURE_SETS}
        return _recipe(
            "learning_curve", [self.score(name, f, SAVED_JOINT) for f in sizes], sizes=sizes
        )

    def task_features(self, name: str, features: str, shard: str) -> Recipe:
        return self._shard(
            "task_features", name, features, shard, "describe_tasks", "backbone_cascade_side"
        )

    def _task_sets(self, name: str, features: str) -> tuple[list[Recipe], dict[str, Any]]:
        project = self._project
        tasks = project.tasks(name)
        after = [
            self.task_features(d, features, s)
            for d in tasks.values()
            for s in project.shards(d, features)
        ]
        return after, {task: self._listing(dataset) for task, dataset in tasks.items()}

    def object_counter(self, name: str, features: str) -> Recipe:
        after, tasks = self._task_sets(name, features)
        dataset, settings = (
            self._project.cascades[name]["objects"],
            self._project.settings(name, features),
        )
        return _recipe(
            "object_counter",
            [*after, *self._described(dataset, features)],
            tasks=tasks | {"objects": self._listing(dataset)},
            counted=settings.cascade.objects,
            validating=self._project.validating,
            **settings.model_dump(include={"detection", "likeness", "seed"}),
        )

    def object_counts(self, name: str, features: str) -> Recipe:
        return _recipe("object_counts", [self.object_counter(name, features)])

    def _from_features(self, script: str, name: str, features: str, **more: Any) -> Recipe:
        after, tasks = self._task_sets(name, features)
        if self._project.counted_objects(name, features):
            after.append(self.object_counts(name, features))
        settings = self._project.settings(name, features)
        own = settings.model_dump(include={"likeness", "seed"})
        own["inputs"] = code_of(FEATURE_SETS[features], "task_inputs")
        folds = settings.cascade.folds.model_dump()
        return _recipe(script, after, tasks=tasks, task_folds=folds, **own, **more)

    def first_layer(self, name: str, features: str) -> Recipe:
        return self._from_features("first_layer", name, features)

    def cascade_study(self, name: str, features: str) -> Recipe:
        settings = self._project.settings(name, features).model_copy(update={"ablations": True})
        rows = {row.name: row.settings.model_dump() for row in cascade_rows(settings, False)}
        return self._from_features("cascade_study", name, features, rows=rows)

    def second_layer(self, name: str, features: str, row: str) -> Recipe:
        settings = self._project.row(name, features, row).settings.model_dump()
        return _recipe("second_layer", [self.first_layer(name, features)], **settings)

    def task_head(self, name: str, features: str) -> Recipe:
        settings = self._project.settings(name, features)
        after = [self.first_layer(name, features)]
        return _recipe("task_head", after, steps=settings.detail.steps, seed=settings.seed)

    def _heads(self, name: str, features: str) -> list[Recipe]:
        return [self.task_head(name, features)] if self._project.dense_tasks(name, features) else []

    def cascade_model(self, name: str, features: str) -> Recipe:
        after = [self.second_layer(name, features, SAVED_CASCADE), *self._heads(name, features)]
        return self._model("cascade_model", name, features, after)

    def cascade_report(self, name: str, features: str) -> Recipe:
        files = result_files(self._project, name, features)
        return self._tables("cascade_report", name, features, files=files)

    def cascade_sweep(self, name: str, features: str) -> Recipe:
        return self._tables("cascade_sweep", name, features, sweep=True)

    def study_tables(self, name: str, features: str) -> Recipe:
        study = self.cascade_study(name, features).digest
        return self._tables("study_tables", name, features, rows=[SAVED_CASCADE], study=study)

    def task_figures(self, name: str, features: str) -> Recipe:
        return _recipe("task_figures", self._scored(name, features))
