"""A job of the cascade, whose inputs are named by task."""

import functools

from holistic.datasets.task_splits import TaskRole
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.tasks.event import ObjectCounts
from holistic.tasks.features import TaskFeatures
from holistic.tasks.inputs import Described
from holistic.tasks.target import TaskImages


class TaskJob(Job):
    @functools.cached_property
    def _task_roles(self) -> list[TaskRole]:
        return self.records("task_roles", TaskRole)

    def part(self, task: str, part: str) -> TaskImages:
        """The `train` or `test` images of one task's data set."""
        roles = {r.id: r.role for r in self._task_roles if r.task == task and r.role.part == part}
        features = self.images(f"{task}_features", TaskFeatures, roles)
        counts = self.images(f"{task}_counts", ObjectCounts, roles)
        return TaskImages(
            Described(features, counts), self.images(f"{task}_samples", Sample, roles), roles
        )
