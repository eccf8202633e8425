import subprocess
import sys

import pandas as pd

from projects import Workspace, install

OUTCOMES = "results/own/classic/steps/test/baseline_outcomes.parquet"
POOLING = """
import numpy as np
from holistic.segments.pooling import count_pairs

labels = np.eye(2, dtype="{}")
print(count_pairs(labels, labels, 2, 2).trace())
"""


def unwritable(tmp_path):
    """A file in the place of each cache folder stops even root from writing there."""
    package = install(tmp_path)
    for folder in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    return package


def count_pixels(environment, kinds):
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", POOLING.format(kind)], env=environment, stdout=subprocess.PIPE
        )
        for kind in kinds
    ]
    return [int(run.communicate()[0]) for run in runs]


def test_a_read_only_installation_runs_the_workflow(built, copy, tmp_path):
    package = unwritable(tmp_path)
    before = set(package.rglob("*"))
    copy.environment |= {"PYTHONPATH": str(package.parent), "HOME": str(tmp_path)}
    copy.environment |= {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    copy.run(OUTCOMES, "--force")
    assert set(package.rglob("*")) == before
    assert list(tmp_path.rglob("*.nbi"))
    pd.testing.assert_frame_equal(*(pd.read_parquet(w.folder / OUTCOMES) for w in (built, copy)))


def test_kernels_run_where_nothing_is_writable(tmp_path):
    package = unwritable(tmp_path)
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(package / "__pycache__"))
    environment = Workspace(tmp_path).environment | nowhere | {"PYTHONPATH": str(package.parent)}
    assert count_pixels(environment, ["uint8"]) == [4]


def test_jobs_that_fill_a_cold_cache_at_once_all_keep_their_kernels(tmp_path):
    environment = Workspace(tmp_path).environment | {"NUMBA_CACHE_DIR": str(tmp_path)}
    kinds = ["uint8", "int16", "int32", "int64"]
    assert count_pixels(environment, kinds) == [4] * 4
    saved = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert count_pixels(environment, kinds) == [4] * 4
    assert len(saved) >= 4
    assert saved == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
