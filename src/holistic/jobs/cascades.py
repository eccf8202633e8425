"""A job of a cascade, whose inputs are named by task."""

from collections.abc import Sequence

from holistic.datasets.ingest import Check
from holistic.datasets.listing import open_dataset
from holistic.datasets.task_splits import TaskRole, TaskSet, task_roles
from holistic.jobs.job import Job
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.pipeline.roles import checked_set
from holistic.sample import Sample
from holistic.settings import SplitSettings
from holistic.tasks.event import ObjectCounts
from holistic.tasks.features import TaskFeatures
from holistic.tasks.inputs import TASKS
from holistic.tasks.target import TaskImages


class CascadeJob(Job):
    def task_sets(self) -> dict[str, TaskSet]:
        """Each task's data set, and any for `objects`, checked and ready to split."""
        return {
            task: checked_set(
                listing["dataset"]["name"],
                open_dataset(listing["dataset"]),
                self.images(f"{task}_checks", Check),
                "mask" if task == "objects" else task,
                self.settings.get("task_folds", {}).get(task, 0),
                self.typed(SplitSettings),
            )
            for task, listing in self.settings["tasks"].items()
        }

    def split(self) -> tuple[list[TaskRole], dict[str, str]]:
        """Every image's role in the job's split of its target, and each task's data set."""
        sets = self.task_sets()
        roles = task_roles(sets, self.wildcards.task, self.wildcards.split)
        return roles, {task: sets[task].name for task in TASKS if task in sets}

    def part(self, roles: Sequence[TaskRole], task: str, part: str) -> TaskImages:
        """One task's `train` or `test` images. Those of a helper have only its own features."""
        own = {each.id: each.role for each in roles if each.task == task and each.role.part == part}
        kind = FEATURE_SETS[self.wildcards.features].task_inputs()
        fields = None if task == self.wildcards.task else kind.fields(task)
        inputs = kind(
            self.images(f"{task}_features", TaskFeatures, own, fields),
            self.images(f"{task}_counts", ObjectCounts, own),
        )
        return TaskImages(inputs, self.images(f"{task}_samples", Sample, own), own)
