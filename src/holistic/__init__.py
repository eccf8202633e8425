"""Holistic scene understanding.

The functions here import their code when they are called, so that `holistic --help` and the
workflow's jobs start without it.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from holistic.pipeline.model import Model


def load(path: str | os.PathLike[str]) -> Model:
    """The model saved in a folder, by this or any earlier release. Loading runs no code from it.

    Raises:
        InputError: if the folder is not a model, or one of its files is damaged.
    """
    from holistic.pipeline.model import Model

    return Model.load(path)


def train(folder: str | os.PathLike[str], **settings: Any) -> Model:
    """The joint model that `holistic init` and `holistic run` would save, trained in memory.

    Args:
        folder: labelled photos, in any layout that `holistic init` recognises. Those that its
            split holds out are not trained on.
        settings: keys of the config or of a data set, such as `features="classic"`,
            `crf={"tau": 3}` or `unpainted="ignore"`. As with `init`, the features are `deep` if
            an extra for them is installed.

    Raises:
        InputError: with every file or setting that cannot be used.
    """
    from holistic.training import train_folder

    return train_folder(folder, settings)
