"""The job that writes a data set's main tables, its galleries and its summary."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from holistic.datasets.ingest import Check
from holistic.datasets.labels import ImageLabels
from holistic.evaluation.measures import joint_tables, of_best_model, unscored
from holistic.evaluation.methods import Labelling
from holistic.evaluation.outcomes import Outcome
from holistic.folds import members
from holistic.jobs.reports import ReportJob
from holistic.joint.cooccurrence import SceneTable
from holistic.joint.evidence import Evidence
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.report.joint_figures import best_and_worst, confusion_figure, gallery_row
from holistic.report.painting import save_picture, sheet
from holistic.report.summary import joint_summary, write_summary
from holistic.sample import Sample
from holistic.segments.regions import Regions


class JointReportJob(ReportJob):
    def __init__(self, snakemake: Any) -> None:
        super().__init__(snakemake)
        self._outcomes = self.by_file("outcomes", Outcome)
        self._tables = joint_tables(self._outcomes, self.classes, self.settings["seed"])

    def write_tables(self) -> None:
        for name, frame in self._tables.items():
            if self.output.get(f"{name}_parquet"):
                self.write_table(name, frame, unscored(name, self._outcomes))

    def _separate_labels(self, evidence: Mapping[str, Evidence]) -> dict[str, np.ndarray]:
        """The pixel model's labels, or the unary's if the table has that row and it is better."""
        table = self._tables["segmentation"].query("metric == 'mean_iou' and label.isna()")
        overlap = dict(zip(table["method"], table["value"], strict=True))
        if not overlap.get("unary", 0) > overlap["pixel"]:
            pixels = self.images("pixel_labellings", Labelling, evidence)
            return {name: own.labels for name, own in pixels.items()}
        return {
            name: evidence[name].unary.argmax(axis=1).astype(np.uint8)[regions.segment]
            for name, regions in self.images("segments", Regions, evidence).items()
        }

    def write_figures(self) -> None:
        confusion_figure(self.output.confusion, self._tables["confusion"], self.classes)
        best, worst = best_and_worst(of_best_model(self._outcomes))
        samples = self.images("samples", Sample, best + worst)
        evidence = self.images("evidence", Evidence, samples)
        pixels = self._separate_labels(evidence)
        joint = self.images("labellings", Labelling, samples)
        # A fold's classifier knows only the scenes of its own training photos.
        scenes = {
            name: tables[-1].scenes
            for tables, ids in zip(
                self.by_file("tables", SceneTable), self.ids("labellings"), strict=True
            )
            for name in ids
        }
        for path, names in ((self.output.best, best), (self.output.worst, worst)):
            rows = [
                gallery_row(samples[n], self.classes, scenes[n], pixels[n], evidence[n], joint[n])
                for n in names
            ]
            save_picture(path, sheet(rows))

    def write_summary(self) -> None:
        trained = self.images("checks", Check, members(self.roles, "train"))
        photos = ImageLabels.of(list(trained.values())).present.sum(axis=0).tolist()
        folds = len(self.paths("labellings"))
        scored = f"in {folds} folds" if folds > 1 else f"on {len(of_best_model(self._outcomes))}"
        remarks = [self.settings["caption"], *unscored("all", self._outcomes)]
        summary = joint_summary(
            f"{self.title}, trained on {len(trained)} photos and scored {scored}",
            self._tables,
            dict(zip((category.name for category in self.classes), photos, strict=True)),
            list(filter(None, remarks)),
            FEATURE_SETS[self.wildcards.features].advice,
        )
        write_summary(
            Path(self.output.summary_text).parent,
            summary,
            "worst",
            "The worst photos: truth, separate tasks, joint model",
        )
