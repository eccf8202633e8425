"""Removing results that a clean build would not have. Snakemake only overwrites."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from holistic.config.project import Project
from holistic.config.targets import STUDY_TABLES, optional_files, result_files, studies
from holistic.datasets.shards import model_split
from holistic.errors import InputError
from holistic.store.atomic import remove_abandoned
from holistic.store.cache import PhotoCache
from holistic.store.parquet import read_metadata

Wildcards = Mapping[str, str]
Producer = Callable[[Path], Wildcards | None]
"""The wildcards with which a rule would write a file, or None if no rule does."""


def _is_needed(project: Project, name: str, features: str, study: str) -> bool:
    """Whether a group of extra rows is in the main tables, or in another that was built."""
    folder = project.result_folder(name, features) / "tables"
    tables = [None, *(t for t in STUDY_TABLES if (folder / f"{t}.parquet").exists())]
    return any(study in studies(project, name, features, table) for table in tables)


def _is_current(project: Project, path: Path, wildcards: Wildcards) -> bool:
    """Beside the current shards, splits and rows, others would count images twice in a query."""
    name, features = wildcards["name"], wildcards["features"]
    if "dataset" in wildcards and wildcards["dataset"] not in project.tasks(name).values():
        return False
    if "shard" in wildcards:
        shards = project.shards(wildcards.get("dataset", name), features)
        # Until new shards follow it, an old one keeps its photos in the cache.
        return wildcards["shard"] in shards or not any(path.with_stem(s).exists() for s in shards)
    if (task := wildcards.get("task")) and task not in project.tasks(name):
        return False
    try:
        if "study" in wildcards and not _is_needed(project, name, features, wildcards["study"]):
            return False
        if "row" in wildcards:
            project.row(name, features, wildcards["row"])
        splits = project.splits(name, features, task) if "split" in wildcards else []
        if "-" in wildcards.get("split", ""):
            return wildcards["split"] in project.curve_splits(name, features)
    except InputError:  # It has no such row, or no such labels, any more.
        return False
    return not splits or wildcards["split"] in (*splits, model_split(splits))


def remove_old_steps(project: Project, name: str, features: str, producer: Producer) -> None:
    """Remove intermediates of no rule, shard or split of today, and their share of the cache."""
    steps = project.result_folder(name, features) / "steps"
    for path in list(steps.rglob("[!.]*.parquet")):
        wildcards = producer(path)
        if wildcards is None or not _is_current(project, path, wildcards):
            path.unlink()
    remove_abandoned(steps.parent)
    for path in sorted(steps.rglob("*/"), reverse=True):
        if not any(path.iterdir()):
            path.rmdir()
    shared = project.results / name / features
    checks = shared.glob("**/steps/*checks/[!.]*.parquet")
    used = {key for path in checks for key in read_metadata(path).get("cached", [])}
    PhotoCache(shared / "cache").keep_only(used)


def remove_old_results(project: Project, name: str, features: str, asked: Collection[Path]) -> None:
    """Remove tables and figures that its labels and settings no longer give, unless `asked` for."""
    folder = project.result_folder(name, features)
    for file in set(optional_files()) - set(result_files(project, name, features)):
        if folder / file not in asked:
            (folder / file).unlink(missing_ok=True)


def remove_superseded(
    project: Project,
    jobs: Iterable[tuple[str, Wildcards]],
    asked: Collection[Path],
    producer: Producer,
) -> None:
    """After a run of `jobs`, each a rule name with wildcards, that was `asked` for some files."""
    touched = {(rule, w["name"], w["features"]) for rule, w in jobs if "features" in w}
    for name, features in {(name, features) for _, name, features in touched}:
        remove_old_steps(project, name, features, producer)
    for rule, name, features in touched:
        if rule.endswith("_report"):
            remove_old_results(project, name, features, asked)
