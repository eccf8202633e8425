"""Holistic scene understanding."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from holistic.pipeline.model import Model


def load(path: str | os.PathLike[str]) -> Model:
    """The model saved in a folder. Loading runs no code from it."""
    from holistic.pipeline.model import Model  # Kept out of `holistic --help` and of every job.

    return Model(path)
