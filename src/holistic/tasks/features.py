"""Every task's features of an image. None is fitted, so all targets and folds share them."""

from dataclasses import dataclass

import cv2
import numpy as np

from holistic.features.gist import gist
from holistic.features.patches import Patches
from holistic.tasks.depth import depth_features
from holistic.tasks.saliency import saliency_features
from holistic.tasks.superpixels import Superpixels


@dataclass(frozen=True)
class TaskFeatures:
    """Either the hand-crafted `gist`, global `colour`, and `depth` and `saliency` feature maps, or
    a backbone's `patches`.
    """

    gist: np.ndarray | None = None
    colour: np.ndarray | None = None
    depth: np.ndarray | None = None
    saliency: np.ndarray | None = None
    patches: Patches | None = None


def classic_features(image: np.ndarray) -> TaskFeatures:
    spaces = (image, cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
    colour = np.ravel([cv2.meanStdDev(space) for space in spaces]).astype(np.float32)
    superpixels = Superpixels.of(image)
    depth, saliency = (
        extract(superpixels).astype(np.float16) for extract in (depth_features, saliency_features)
    )
    return TaskFeatures(gist(image), colour, depth, saliency)
