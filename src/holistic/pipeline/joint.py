"""A saved joint model applied to an image, by the stage functions that trained it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.boxes import rescale
from holistic.datasets.photos import Photo
from holistic.detection.detections import Detections
from holistic.detection.part_model import PartModels
from holistic.detection.rescoring import Rescorer
from holistic.detection.votes import BoxVoter
from holistic.features.vocabulary import Vocabulary, describe, word_maps
from holistic.joint.evidence import gather_evidence
from holistic.joint.model import JointModel
from holistic.joint.refinement import refine
from holistic.learners.linear import Linear
from holistic.learners.network import Network
from holistic.sample import Category
from holistic.scenes.classifier import SceneClassifier, SceneFeatures
from holistic.scenes.pyramid import Dictionary, scene_vector
from holistic.segments.enlarging import enlarge
from holistic.segments.hierarchy import Segmenter
from holistic.segments.regions import Regions
from holistic.unaries.patch_classifier import patch_scores
from holistic.unaries.pixels import PixelScores
from holistic.unaries.regions import score_regions
from holistic.unaries.stacking import Stacker, gather_opinions
from holistic.unaries.textonboost import TextonBoost, textonboost_scores
from holistic.unaries.unary import Unary, pooled_unary

Observed = tuple[PixelScores, Regions, Unary, SceneFeatures, Detections]


@dataclass(frozen=True)
class ClassicParts:
    vocabulary: Vocabulary
    textonboost: TextonBoost
    region_classifier: Linear
    stacker: Stacker
    dictionary: Dictionary
    detector: PartModels | None

    def observe(self, image: np.ndarray, segmenter: Segmenter, backbone: Any) -> Observed:
        descriptors = describe(image, self.vocabulary)
        pixels = textonboost_scores(word_maps(descriptors, self.vocabulary), self.textonboost)
        regions = segmenter(image, pixels)
        scores = score_regions(descriptors, self.vocabulary, regions, self.region_classifier)
        unary = self.stacker(gather_opinions(regions, pixels, scores))
        boxes = self.detector(image) if self.detector else Detections.join([])
        return pixels, regions, unary, SceneFeatures.of(scene_vector(image, self.dictionary)), boxes


@dataclass(frozen=True)
class DeepParts:
    backbone_side: int
    classifier: Network
    detector: BoxVoter | None

    def observe(self, image: np.ndarray, segmenter: Segmenter, backbone: Any) -> Observed:
        (patches,), shape = backbone([image], self.backbone_side), (image.shape[0], image.shape[1])
        pixels = patch_scores(patches, self.classifier, shape)
        regions = segmenter(image, pixels)
        boxes = self.detector(patches, pixels, shape) if self.detector else Detections.join([])
        return (
            pixels,
            regions,
            pooled_unary(regions, pixels),
            SceneFeatures.of(patches.vector),
            boxes,
        )


@dataclass(frozen=True)
class Box:
    """An object, with corners in pixels of the upright photo."""

    name: str
    probability: float
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class JointPrediction:
    """`labels` holds each pixel's class index, at the photo's size; `classes` gives their names.

    `boxes` are the `candidates` that the model accepts, best first. `presence` and `scenes` hold a
    probability for each class and each scene type.
    """

    labels: np.ndarray
    classes: dict[int, str]
    boxes: list[Box]
    candidates: list[Box]
    presence: dict[str, float]
    scene: str | None
    scenes: dict[str, float]


@dataclass(frozen=True)
class JointPipeline:
    """Every stage of the joint model, for its `classes` and images of a working `side`.

    Exactly one of `classic` and `deep` is there. It observes an image for the `segmenter`, the
    `scene_classifier` and the box `rescorer`, whose evidence the `joint` model weighs.
    """

    classes: list[Category]
    side: int
    classic: ClassicParts | None
    deep: DeepParts | None
    segmenter: Segmenter
    scene_classifier: SceneClassifier
    rescorer: Rescorer
    joint: JointModel

    def __call__(self, photo: Photo, backbone: Any) -> JointPrediction:
        parts, image = self.classic or self.deep, photo.image
        assert parts is not None
        pixels, regions, unary, scene, detections = parts.observe(image, self.segmenter, backbone)
        evidence = gather_evidence(
            regions, unary, scene, detections, self.scene_classifier, self.rescorer
        )
        answer, names = self.joint(evidence), [category.name for category in self.classes]
        labels = refine(image, answer.segment[regions.segment], pixels, self.joint.loyalty)
        corners = rescale(evidence.corners, image.shape, photo.shape)
        order = np.argsort(-answer.box_probability, kind="stable")
        boxes = [
            Box(
                names[evidence.label[row]],
                float(answer.box_probability[row]),
                *corners[row].tolist(),
            )
            for row in order
        ]
        scenes = self.scene_classifier.scenes
        return JointPrediction(
            enlarge(np.array([c.index for c in self.classes], np.uint8)[labels], photo.shape),
            {category.index: category.name for category in self.classes},
            [box for box, on in zip(boxes, answer.on[order], strict=True) if on],
            boxes,
            dict(zip(names, answer.presence_probability.tolist(), strict=True)),
            scenes[answer.scene] if answer.scene >= 0 else None,
            dict(zip(scenes, answer.scene_probability.tolist(), strict=False)),
        )
