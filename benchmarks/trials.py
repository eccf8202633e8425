"""Deep models of one shared data set, trained in memory on changed labels and scored alike."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from holistic.config.project import Project
from holistic.config.rows import SAVED_JOINT, joint_settings
from holistic.datasets.ingest import check_of
from holistic.datasets.layouts import recognise
from holistic.datasets.shards import model_split
from holistic.datasets.weights import find_backbone
from holistic.evaluation.measures import segmentation_measures
from holistic.evaluation.outcomes import pixel_outcome
from holistic.evaluation.tables import Measure, Weighting, gains_table
from holistic.folds import Role, members
from holistic.joint.training import fit_joint
from holistic.pipeline.describe import describe_photos, method_of, read_photos
from holistic.pipeline.evidence import observe
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.pipeline.fitting import fit_evidence
from holistic.pipeline.pixels import Tiling, decode
from holistic.pipeline.roles import assign_roles
from holistic.pipeline.tiles import Cutter, SourceTiles, cached_describer
from holistic.store.cache import PhotoCache


class Trained(NamedTuple):
    """Its `seconds` of training leave out the backbone."""

    stages: Any
    dense: Any
    joint: Any
    seconds: float


@dataclass(frozen=True)
class Score:
    mean_iou: Measure
    seconds: float

    def __str__(self):
        return f"mean IoU {self.mean_iou.summary[0]:.1f}, in {self.seconds:.0f} s"

    def over(self, other):
        gain, low, high = gains_table([([self.mean_iou], [other.mean_iou])]).iloc[0, 5:8]
        return f"{self}; {gain:+.1f} [{low:.1f}, {high:.1f}]"


class Trials:
    """Its `training` photos have all their labels. Keywords are keys of the config."""

    def __init__(self, name, **config):
        is_own = name not in Project(writes=False).datasets
        datasets = {name: recognise(Path("data", name), None)} if is_own else {}
        project = Project({"features": "deep", "datasets": datasets, **config}, writes=False)
        self._settings, catalogue = project.settings(name, "deep"), project.catalogue(name)
        self._crf = joint_settings(self._settings, SAVED_JOINT, project.variables(name))
        self._scale, self.classes = project.scale(name, "deep"), catalogue.classes
        self._cache = PhotoCache(project.results / name / "deep/cache")
        backbone = find_backbone(*project.config.backbone_source)
        self._features = FEATURE_SETS["deep"](backbone, project.config.backbone_side)
        self._samples, checks = self.read(catalogue, project.used_entries(name))
        split = model_split(project.splits(name, "deep"))
        self._roles = assign_roles(name, catalogue, checks, split, self._settings)
        self.training = {name: self._samples[name] for name in members(self._roles, "train")}
        method = method_of(self._features, "describe_tile")
        describe = cached_describer(self._features, method, self._cache)
        cutter = Cutter(self._scale, self._settings.side, describe)
        self._tiles = SourceTiles(catalogue, self._samples, cutter)

    def read(self, catalogue, entries):
        return read_photos(catalogue, entries, self._settings.side)

    def described(self, samples):
        return replace(describe_photos(self._features, samples, self._cache), tiles=self._tiles)

    def train(self, labelled, unlabelled):
        """Each maps ids to samples."""
        roles = {name: self._roles[name] for name in labelled}
        roles |= {name: Role("unlabelled", k % 4) for k, name in enumerate(unlabelled)}
        photos = self.described(labelled | unlabelled)
        checks = {name: check_of(own, len(self.classes)) for name, own in photos.samples.items()}
        for name in labelled:  # The backbone sees the tiles before the clock starts.
            self._tiles(name)
        began = time.process_time()
        fitted = fit_evidence(
            self._features, self.classes, roles, checks, photos, self._settings, self._scale
        )
        joint, _ = fit_joint(fitted.training_set, self.classes, self._crf)
        return Trained(fitted.models, fitted.dense, joint, time.process_time() - began)

    def labels(self, model, sample):
        description = self.described({sample.id: sample}).descriptions[sample.id]
        observed = observe(self._features, model.stages, sample, description)
        seen = observed.overview(sample.full_shape)
        tiling = Tiling.of(self._tiles(sample.id), seen.image)
        return decode(model.joint, model.dense, seen, tiling)[0].classes.best()[0]

    def score(self, model):
        scored, row = sorted(members(self._roles, "test")), ("full", None)
        confusions = [
            np.asarray(pixel_outcome(own.id, row, self.labels(model, own), own.full_mask).confusion)
            for own in map(self._samples.get, scored)
        ]
        names = [category.name for category in self.classes]
        weights = Weighting.of([scored], 0).weights
        *_, mean_iou = segmentation_measures(row, confusions, names, weights)
        return Score(mean_iou, model.seconds)

    def run(self, labelled, unlabelled):
        return self.score(self.train(labelled, unlabelled))
