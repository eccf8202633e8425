"""Removing intermediates that a changed data set no longer has. Snakemake only overwrites."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from holistic.datasets.shards import SHARD_PATTERN, SPLIT_PATTERN


def remove_other_shards(steps: Path, shards: Collection[str]) -> None:
    """Beside the current ones, they would count images twice in a query over a folder."""
    for path in steps.rglob("*.parquet"):
        if re.fullmatch(SHARD_PATTERN, path.stem) and path.stem not in shards:
            path.unlink()


def remove_other_splits(steps: Path, splits: Collection[str]) -> None:
    """Such as `test`, once a data set has folds instead."""
    for path in steps.iterdir():
        if (split := re.fullmatch(SPLIT_PATTERN, path.name)) and split[1] not in splits:
            shutil.rmtree(path)
