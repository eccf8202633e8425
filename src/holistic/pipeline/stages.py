"""What a stage is: a model that is fitted on training photos, and adds to what is known of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.datasets.labels import ImageLabels
from holistic.detection.detections import Detections
from holistic.features.patches import Description
from holistic.features.scores import PixelScores
from holistic.folds import FOLDS
from holistic.joint.evidence import Evidence
from holistic.pipeline.pixels import Overview
from holistic.sample import Category, Sample
from holistic.scenes.classifier import SceneFeatures
from holistic.segments.regions import Regions
from holistic.settings import EvidenceSettings
from holistic.unaries.unary import Unary
from holistic.windows import Shape


class Observation:
    """What the stages have made of one photo so far. Each sets the attributes that are its own.

    A feature set's stages pass other results on in `notes`. `scratch` is for what is large and
    quick to compute again, and training empties it after each stage.
    """

    pixels: PixelScores
    regions: Regions
    unary: Unary
    scene: SceneFeatures
    presence_scores: np.ndarray
    scene_scores: np.ndarray
    evidence: Evidence

    def __init__(self, photo: Sample | np.ndarray, description: Description) -> None:
        self._photo = photo
        self.description = description
        self.shape = (photo.shape[0], photo.shape[1])
        self.detections = Detections.join([])
        self.cues: np.ndarray | None = None
        self.notes: dict[str, Any] = {}
        self.scratch: dict[str, Any] = {}

    @property
    def image(self) -> np.ndarray:
        """RGB bytes at the working size."""
        if "image" not in self.scratch:
            photo = self._photo
            self.scratch["image"] = photo.image if isinstance(photo, Sample) else photo
        return self.scratch["image"]

    def overview(self, shape: Shape) -> Overview:
        """What decoding needs of it, for a photo of that `shape`."""
        image = self._photo.image if isinstance(self._photo, Sample) else self._photo
        patches = self.description.patches
        return Overview(shape, image, patches, self.pixels, self.regions, self.evidence)


@dataclass(frozen=True)
class Photos:
    """Training photos in order of id, with what is known of each so far, and its inner fold."""

    samples: list[Sample]
    observations: list[Observation]
    fold: np.ndarray


@dataclass(frozen=True)
class Training:
    """The `masked` photos with their image-level `labels`, and the `boxed` ones.

    Masks may be guesses. `real` has the same photos as they were labelled.
    """

    classes: Sequence[Category]
    masked: Photos
    labels: ImageLabels
    boxed: Photos
    settings: EvidenceSettings
    real: Sequence[Sample]


@dataclass(frozen=True)
class Stage:
    """One step from a photo to its evidence.

    Attributes:
        title: what the progress bar calls it.
        effort: roughly its percentage of the training time.
        apply: adds a model's results to an observation.
        name: the field that holds its model; None for a stage without one.
        fit: gives a model without each inner fold, then one fitted on all photos.
    """

    title: str
    effort: float
    apply: Callable[[Any, Observation], None]
    name: str | None = None
    fit: Callable[[Training], Sequence[Any]] = lambda training: for_every_fold(None)


def for_every_fold(model: Any) -> list[Any]:
    """For a model that learns too little of any one photo's labels to need holding out."""
    return [model] * len(FOLDS)


ShapeMask = tuple[int, np.ndarray, float]
"""A class position, a mask of bytes, and its height over its width."""


@dataclass(frozen=True)
class OwnStages:
    """The stages that a feature set brings, by what they set, and the record of all `models`.

    `shape_masks` gives the detector's typical masks, from those models or from their detections.
    """

    models: type
    pixels: list[Stage]
    unary: list[Stage]
    detections: Stage
    scene: Stage
    shape_masks: Callable[[Any, Sequence[Detections]], list[ShapeMask]]
