"""`holistic suggest`: the photos to label next."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from holistic.cli.pool import photo_pool
from holistic.config.files import read_yaml, user_config
from holistic.config.project import Project
from holistic.datasets.copies import Copies
from holistic.datasets.ingest import thumbnail_of
from holistic.datasets.photos import read_photo
from holistic.datasets.weights import find_backbone
from holistic.errors import InputError
from holistic.parallel import limit_libraries, thread_count, thread_map
from holistic.pipeline.feature_sets import FEATURE_SETS, FeatureSet, best_installed
from holistic.pipeline.model import Model
from holistic.pipeline.suggestions import SIDE, Coverage, doubt, photo_vectors

_PHOTOS_A_THREAD = 8


def _features(project: Project, model: Model | None) -> FeatureSet:
    """The model's, or those that the config names, or else the best that are installed."""
    if model:
        return type(model.pipeline.features)(model.pipeline.features.backbone, SIDE)
    config = project.config
    kind = FEATURE_SETS[
        config.features if "features" in config.model_fields_set else best_installed()
    ]
    kind.require()
    backbone = find_backbone(*config.backbone_source) if kind.has_backbone else None
    return kind(backbone, SIDE)


def _summaries(
    paths: Sequence[Path], features: FeatureSet
) -> dict[Path, tuple[np.ndarray, np.ndarray]]:
    """The vector and thumbnail of each photo that can be read. The others are reported."""
    summaries, step = {}, _PHOTOS_A_THREAD * thread_count()
    with tqdm(total=len(paths), unit="image", disable=None, leave=False) as progress:

        def read(path: Path) -> np.ndarray | None:
            try:
                return read_photo(path, SIDE).image
            except InputError as error:
                progress.write(f"Skipped {error}", sys.stderr)
                return None

        for start in range(0, len(paths), step):
            batch = paths[start : start + step]
            pairs = zip(batch, thread_map(read, batch), strict=True)
            images = {path: image for path, image in pairs if image is not None}
            vectors = photo_vectors(features, list(images.values()))
            for (path, image), vector in zip(images.items(), vectors, strict=True):
                summaries[path] = vector, thumbnail_of(image)
            progress.update(len(batch))
    return summaries


def print_suggestions(
    folder: Path, count: int, model_folder: Path | None, configfile: Path | None
) -> bool:
    """Whether every photo could be read. Only paths go to the standard output."""
    limit_libraries()
    configs = user_config(), read_yaml(configfile) if configfile else None
    project = Project(*configs, writes=False)
    pool = photo_pool(
        folder, project, [name for c in configs if c for name in c.get("datasets") or ()]
    )
    model = Model.load(model_folder) if model_folder else None
    if model and model.kind != "joint":
        raise InputError(f"{model_folder}: is a cascade; its doubt says nothing about masks")
    listed = [*pool.unlabelled, *pool.training, *pool.held_out]
    summaries = _summaries(listed, _features(project, model)) if pool.unlabelled else {}
    paths, chosen = list(summaries), []
    if summaries:
        vectors, thumbnails = zip(*summaries.values(), strict=True)
        copies = Copies(thumbnails, project.config.likeness)
        unlabelled, training = set(pool.unlabelled), set(pool.training)
        allowed = np.array([path in unlabelled for path in paths])
        for copied in copies.of(np.flatnonzero(~allowed).tolist()):
            allowed[copied] = False
        taught = [k for k, path in enumerate(paths) if path in training]
        coverage = Coverage(np.array(vectors), taught, copies)
        chosen = (
            coverage.choose_doubted(allowed, count, lambda k: doubt(model, model.read(paths[k])))
            if model
            else coverage.choose(allowed, count)
        )
    # As bytes, so that any name reaches the next command as it is.
    sys.stdout.buffer.writelines(os.fsencode(paths[k]) + b"\n" for k in chosen)
    if len(chosen) < count:
        print(f"The other photos in {folder} are labelled, or are copies", file=sys.stderr)
    return not pool.unlabelled or len(summaries) == len(listed)
