"""A job that reads one shard of raw files, through the cache of what photos alone give."""

from pathlib import Path
from typing import Any

import numpy as np

from holistic import progress
from holistic.datasets.listing import open_dataset
from holistic.datasets.shards import shard_entries, unlabelled_entries, used_entries
from holistic.dense.scale import Scale
from holistic.jobs.features import feature_set
from holistic.jobs.job import Job
from holistic.pipeline.describe import method_of, read_photos
from holistic.pipeline.tiles import Cutter, SourceTiles, Tile, cached_describer
from holistic.store import parquet
from holistic.store.cache import PhotoCache


class DescribingJob(Job):
    """It has read the shard's `samples` and `checks` once it is made."""

    def __init__(self, snakemake: Any) -> None:
        super().__init__(snakemake)
        settings = self.settings
        self.features = feature_set(self, settings["backbone_side"])
        self.cache = PhotoCache(Path(snakemake.params.cache))
        self.catalogue = catalogue = open_dataset(settings["dataset"])
        parquet.class_names[:] = [category.name for category in catalogue.classes]
        entries = used_entries(catalogue.entries, settings["evaluate_on"])
        entries += unlabelled_entries(catalogue, settings["evaluate_on"], settings["unlabelled"])
        shard = shard_entries(entries, settings["shard_size"])[self.wildcards.shard]
        with progress.step(0.3, "reading photos"):
            self.samples, self.checks = read_photos(catalogue, shard, settings["side"], self.cache)

    def write_tiles(self) -> None:
        scale = Scale(**self.settings["scale"]) if self.settings["scale"] else None
        method = method_of(self.features, "describe_tile")
        describe = cached_describer(self.features, method, self.cache)
        cutter = Cutter(scale, self.settings["side"], describe) if scale else None
        tiles = SourceTiles(self.catalogue, self.samples, cutter)
        blank = Tile.of_overview(np.zeros((1, 1, 3), np.uint8))
        with progress.step(0.4, "describing tiles"):
            parquet.write_stream(self.output.tiles, blank, tiles)

    def write_shard(self) -> None:
        """The checks also list the cache's files that are in use."""
        self.write_images("samples", self.samples)
        self.write_images("checks", self.checks, cached=sorted(self.cache.used))
