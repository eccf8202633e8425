"""A job that writes tables."""

import functools
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from holistic.datasets.ingest import Check
from holistic.datasets.listing import open_dataset
from holistic.datasets.published import is_published
from holistic.jobs.job import Job
from holistic.report.tables import write_table


class ReportJob(Job):
    @property
    def title(self) -> str:
        return f"{self.wildcards.name}, with {self.wildcards.features} features"

    @functools.cached_property
    def _published_for(self) -> dict[str, str]:
        """The data set of each task whose images are those of published figures."""

        @functools.cache
        def unchanged(name: str) -> bool:
            task, options = next(
                p for p in self.settings["standard"].items() if p[1]["name"] == name
            )
            checks = self.images(
                f"{task}_checks" if self.paths(f"{task}_checks") else "checks", Check
            )
            return is_published(name, open_dataset(options).entries, checks)

        standard = self.settings["standard"]
        return {task: own["name"] for task, own in standard.items() if unchanged(own["name"])}

    def write_table(
        self, name: str, frame: pd.DataFrame, remarks: Sequence[str] = (), note: str | None = None
    ) -> None:
        """In each format, beside the rule's output of that name, with that or another `note`."""
        caption = " ".join(filter(None, [self.settings["caption"], *remarks]))
        context = {"caption": caption, "published_for": self._published_for, "note": note}
        write_table(Path(self.output[f"{name}_parquet"]), frame, context, self.classes)
