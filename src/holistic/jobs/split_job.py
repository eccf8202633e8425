"""A job that splits data sets."""

from collections.abc import Mapping
from typing import Any

from holistic.datasets.ingest import Check
from holistic.datasets.listing import open_dataset
from holistic.datasets.splits import Splitter, refuse_problems
from holistic.datasets.task_splits import TaskSet
from holistic.jobs.job import Job


class SplitJob(Job):
    def dataset(self, options: Mapping[str, Any], checks: str, kind: str, folds: int) -> TaskSet:
        catalogue, found = open_dataset(options), self.images(checks, Check)
        refuse_problems(options["name"], catalogue, found)
        splitter = Splitter(found, kind, folds, self.settings["likeness"], self.settings["seed"])
        return TaskSet(options["name"], catalogue.entries, splitter)

    def task_sets(self) -> dict[str, TaskSet]:
        folds = self.settings.get("folds", {})
        return {
            task: self.dataset(
                own["dataset"], task, "mask" if task == "objects" else task, folds.get(task, 0)
            )
            for task, own in self.settings["tasks"].items()
        }
