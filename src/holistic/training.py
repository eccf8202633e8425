"""The workflow's phases, run in memory on one folder."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from holistic.config.project import Project
from holistic.config.rows import SAVED_JOINT, joint_settings
from holistic.datasets.layouts import recognise
from holistic.datasets.options import DatasetOptions
from holistic.datasets.shards import model_split
from holistic.datasets.weights import find_backbone
from holistic.errors import InputError
from holistic.joint.training import fit_joint
from holistic.parallel import limited_libraries
from holistic.pipeline.describe import describe_photos, read_photos
from holistic.pipeline.feature_sets import FEATURE_SETS, best_installed
from holistic.pipeline.fitting import fit_evidence
from holistic.pipeline.joint import JointPipeline
from holistic.pipeline.model import Model
from holistic.pipeline.roles import assign_roles, needed_photos
from holistic.pipeline.tiles import Cutter, SourceTiles

_NAME = "photos"


def _project(folder: Path, settings: Mapping[str, Any]) -> Project:
    # `scenes` names a file of scene labels, or as a mapping, holds the scene classifier's settings.
    options = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in settings.items()
        if key in DatasetOptions.model_fields and not (key == "scenes" and isinstance(value, dict))
    }
    general = {key: value for key, value in settings.items() if key not in options}
    try:
        dataset = recognise(folder, options.get("format")) | options
    except InputError:
        if not {"masks", "run_order"} & set(options):  # These settle a layout that is in doubt.
            raise
        dataset = {"format": "folders", "path": str(folder)} | options
    config = {"features": best_installed(), **general, "datasets": {_NAME: dataset}}
    return Project(config, writes=False)


def train_folder(folder: str | os.PathLike[str], given: Mapping[str, Any]) -> Model:
    """See `holistic.train`."""
    project = _project(Path(folder).expanduser(), given)
    config, kind = project.config, FEATURE_SETS[project.config.features]
    settings, catalogue = project.settings(_NAME, kind.name), project.catalogue(_NAME)
    split = model_split(project.splits(_NAME, kind.name))
    kind.require()
    with limited_libraries():
        samples, checks = read_photos(
            catalogue, project.read_entries(_NAME, kind.name), settings.side
        )
        roles = assign_roles(str(folder), catalogue, checks, split, settings)
        backbone = find_backbone(*config.backbone_source) if kind.has_backbone else None
        features = kind(backbone, config.backbone_side)
        trained = {name: samples[name] for name in needed_photos(roles, samples, settings.seed)}
        scale = project.scale(_NAME, kind.name)
        cutter = Cutter(scale, settings.side, features.describe_tile) if scale else None
        tiles = SourceTiles(catalogue, trained, cutter)
        described = replace(describe_photos(features, trained), tiles=tiles)
        classes = catalogue.classes
        fitted = fit_evidence(features, classes, roles, checks, described, settings, scale)
        crf = joint_settings(settings, SAVED_JOINT, project.variables(_NAME))
        joint, _ = fit_joint(fitted.training_set, classes, crf)
    pipeline = JointPipeline(classes, settings.side, features, fitted.models, joint, fitted.dense)
    return Model(pipeline, project.recorded_settings(_NAME, kind.name))
