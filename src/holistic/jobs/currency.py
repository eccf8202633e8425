"""Whether a file on disk is current, by what it records of itself.

Snakemake's own records are lost with `.snakemake/`, and say nothing of a file that was copied in.
"""

import os
import time
from pathlib import Path

import pyarrow as pa

from holistic.jobs.recipes import Recipe
from holistic.store.fingerprint import folder_fingerprint
from holistic.store.parquet import read_metadata

_DAY = 86400


def is_outdated(path: Path, recipe: Recipe) -> bool:
    """Whether a Parquet file records another recipe, or is the receipt of a folder that changed."""
    try:
        recorded = read_metadata(path)
    except FileNotFoundError:
        return False  # Snakemake knows whether it is needed.
    except (OSError, ValueError, pa.ArrowException):
        return True
    if "folder" in recorded and recorded["files"] != folder_fingerprint(Path(recorded["folder"])):
        return True
    return recorded.get("recipe") != recipe.digest


def backdate(path: Path) -> None:
    """Snakemake redoes only what is older than its inputs, and a copied file may be dated ahead."""
    if path.stat().st_mtime > time.time():
        os.utime(path, (time.time() - _DAY,) * 2)
