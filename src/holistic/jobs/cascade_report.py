"""A job that writes a cascade's tables."""

from itertools import cycle

from holistic.cascade.stack import Stack
from holistic.evaluation.outcomes import row_key
from holistic.evaluation.tasks import TaskOutcome, TaskResults
from holistic.jobs.reports import ReportJob
from holistic.tasks.inputs import TASKS


class CascadeReportJob(ReportJob):
    def task_results(self) -> list[TaskResults]:
        rows = list(map(row_key, self.settings["rows"]))
        return [
            (
                self.by_file(f"{task}_outcomes", TaskOutcome),
                list(zip(cycle(rows), self.records(f"{task}_stacks", Stack))),
            )
            for task in TASKS
            if self.paths(f"{task}_outcomes")
        ]
