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

_STARTED = time.time() - 1


def is_outdated(path: Path, recipe: Recipe) -> bool:
    """Whether a Parquet file records another recipe, or is the receipt of a folder that changed."""
    try:
        recorded = read_metadata(path)
    except FileNotFoundError:
        return False  # Snakemake knows whether it is needed.
    except OSError, ValueError, pa.ArrowException:
        return True
    if "folder" in recorded and recorded["files"] != folder_fingerprint(Path(recorded["folder"])):
        return True
    return recorded.get("recipe") != recipe.digest


def backdate(seen: Path, results: Path) -> None:
    """If the file `seen` is dated ahead, as copies can be, give all such results one past date.

    Snakemake redoes only what is older than its inputs, and refuses outputs that are.
    """
    now = time.time()
    if seen.exists() and seen.stat().st_mtime > now:
        for path in results.rglob("*"):
            if not path.is_symlink() and path.stat().st_mtime > now:
                os.utime(path, (_STARTED, _STARTED))
