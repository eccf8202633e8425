"""`holistic predict`: a saved model on files and folders."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from holistic.parallel import limit_libraries
from holistic.report.batches import label_files
from holistic.report.naming import given_photos


def predict_files(
    folder: Path, arguments: Sequence[Path], out: Path, tools: Sequence[str], coco: bool
) -> bool:
    """Whether every file could be read. One that cannot is reported, and the rest are done."""
    limit_libraries()
    tqdm.set_lock(threading.RLock())  # Its own lock starts another Python.
    wanted = given_photos(arguments, out)
    outcomes = label_files(folder, wanted, out, tools, coco)
    earlier = failed = 0
    for outcome in tqdm(outcomes, total=len(wanted), unit="image", disable=None):
        if isinstance(outcome, Exception):
            tqdm.write(f"Skipped {outcome}", sys.stderr)
            failed += 1
        else:
            earlier += not outcome
    before = f"; {earlier} were done before" if earlier else ""
    print(f"Labelled {len(wanted) - failed} of {len(wanted)} images into {out}{before}")
    return not failed
