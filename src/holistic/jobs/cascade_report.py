"""A job that writes a cascade's tables."""

from itertools import cycle

from holistic.cascade.stack import Stack
from holistic.evaluation.outcomes import row_key
from holistic.evaluation.tasks import RowStack, TaskOutcome, TaskResults
from holistic.jobs.reports import ReportJob
from holistic.tasks.inputs import TASKS


class CascadeReportJob(ReportJob):
    def task_results(self) -> list[TaskResults]:
        rows = list(map(row_key, self.settings["rows"]))
        results: list[TaskResults] = []
        for task in TASKS:
            stacks = zip(cycle(rows), self.records(f"{task}_stacks", Stack))
            named = [RowStack(*row, stack) for row, stack in stacks]
            named += self.records(f"{task}_study_stacks", RowStack)
            if outcomes := self.by_file(f"{task}_outcomes", TaskOutcome):
                results.append((outcomes, named))
        return results
