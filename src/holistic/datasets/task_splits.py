"""Splits across a cascade's data sets: no image scored for the target trains any module."""

from collections.abc import Mapping
from dataclasses import dataclass

from holistic.datasets.catalogue import Entry
from holistic.datasets.ingest import Check
from holistic.datasets.splits import Splitter
from holistic.errors import InputError
from holistic.folds import Role, members


@dataclass(frozen=True)
class TaskRole:
    """The `role` in a target's split of the image `id` from one `task`'s data set."""

    task: str
    id: str
    role: Role


@dataclass(frozen=True)
class TaskSet:
    name: str
    entries: list[Entry]
    splitter: Splitter


def _training(own: TaskSet, scored: Mapping[str, list[Check]]) -> dict[str, Role]:
    """Roles for a helper, which loses all scored images, their copies and groups."""
    ids = {check.id for check in scored.get(own.name, [])}
    groups = {entry.group for entry in own.entries if entry.id in ids} - {None}
    entries = [entry for entry in own.entries if entry.id not in ids and entry.group not in groups]
    roles = own.splitter.roles(
        entries, "all", [check for checks in scored.values() for check in checks]
    )
    return {name: role for name, role in roles.items() if role.part != "test"}


def task_roles(sets: Mapping[str, TaskSet], target: str, split: str) -> list[TaskRole]:
    own = sets[target]
    roles = own.splitter.roles(own.entries, split)
    scored = {own.name: [own.splitter.checks[name] for name in members(roles, "test")]}
    return [
        TaskRole(task, name, role)
        for task, other in sets.items()
        for name, role in (roles if task == target else _training(other, scored)).items()
    ]


def object_roles(sets: Mapping[str, TaskSet], validating: bool) -> dict[str, Role]:
    """One set of detectors serves every target and fold, so it avoids all that can be scored."""
    scored: dict[str, dict[str, Check]] = {}
    for task in sets.keys() - {"objects"}:
        own = sets[task]
        names = [entry.id for entry in own.entries if entry.split == "test"]
        if names and validating:
            names = members(own.splitter.roles(own.entries, "validation"), "test")
        checks = own.splitter.checks
        avoided = scored.setdefault(own.name, {})
        avoided |= {n: checks[n] for n in names or [e.id for e in own.entries] if n in checks}
    ordered = {name: [scored[name][n] for n in sorted(scored[name])] for name in sorted(scored)}
    try:
        return _training(sets["objects"], ordered)
    except InputError as error:
        raise InputError(
            f"{sets['objects'].name} cannot serve as the cascade's `objects`, which needs photos "
            f"that no task scores: {error}. Give it a fixed split, or name another data set."
        ) from None
