"""What the workflow and its jobs tell `holistic run`, as small files in a folder that it names.

Files, unlike pipes, also reach it from a cluster's nodes. Without that folder nothing is written.
"""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from holistic.store.atomic import write_text
from holistic.store.fingerprint import digest

FOLDER_VARIABLE = "HOLISTIC_EVENTS"
_EFFORTS = {
    "download": 50,
    "describe": 20,
    "task_features": 10,
    "fit_evidence": 50,
    "label_budget": 50,
    "observe": 8,
    "predict_shard": 10,
    "fit_joint": 3,
    "score": 3,
    "joint_study": 20,
    "object_counter": 10,
    "first_layer": 5,
    "second_layer": 3,
    "cascade_study": 8,
}


def effort_of(rule: str) -> int:
    """A job's rough share of the progress bar."""
    return _EFFORTS.get(rule, 1)


def job_name(rule: str, log: str) -> str:
    """The name of a job's event. No two jobs have the same log."""
    return f"{rule}-{digest([str(log)])}"


def announce(name: str, **event: Any) -> None:
    """Replace the event of that name."""
    if (folder := os.environ.get(FOLDER_VARIABLE)) and Path(folder).is_dir():
        with contextlib.suppress(OSError):
            write_text(Path(folder, f"{name}.json"), json.dumps(event))


def read_event(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}
