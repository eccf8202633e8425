"""The two feature sets, behind one protocol. No other code asks which of them it has.

Methods import their stages when they are called, since planning a run needs none of them.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from holistic.datasets.weights import BackboneFiles
from holistic.errors import InputError
from holistic.extras import can_run_a_backbone, has_torch
from holistic.features.appearance import Appearance
from holistic.features.patches import Description
from holistic.parallel import has_accelerator, thread_map
from holistic.store.fingerprint import PACKAGE, code_fingerprint

if TYPE_CHECKING:
    from holistic.dense.head import Pass
    from holistic.features.backbone import Backbone
    from holistic.pipeline.stages import OwnStages
    from holistic.sample import Sample
    from holistic.tasks.features import TaskFeatures
    from holistic.tasks.inputs import TaskInputs


@dataclass(frozen=True)
class Footprint:
    """Megabytes that a feature set's jobs take at most; `jobs.memory` has the formulas.

    Attributes:
        describer: a process that describes photos, with `describer_thread` for each thread.
        classifier: what the folds of the pixel and region classifiers share, with
            `classifier_thread` for each fold.
        detector_class: one fold's detector of one class.
        task_image: each image of a cascade's data sets, while a layer is fitted.
    """

    describer: int
    describer_thread: int
    classifier: int
    classifier_thread: int
    detector_class: int
    task_image: float


class FeatureSet(Protocol):
    """How photos are described, and the stages that turn descriptions into evidence.

    `defaults` replace the general ones. `backbone` is None unless the set `has_backbone`, and
    `backbone_side` is its input's size. With `counts_objects`, the event module uses detectors.
    Unless it is `always_dense`, it gets a dense head only for thin labels or deep bands, and
    none for depth and saliency. If it `separates_objects`, that head also learns instances.
    `code` names the module that each method imports, for the recipes of the jobs that call it.
    """

    name: ClassVar[str]
    defaults: ClassVar[Mapping[str, Any]]
    code: ClassVar[Mapping[str, str]]
    environment: ClassVar[str]
    footprint: ClassVar[Footprint]
    advice: ClassVar[str | None]
    has_backbone: ClassVar[bool]
    counts_objects: ClassVar[bool]
    always_dense: ClassVar[bool]
    separates_objects: ClassVar[bool]
    backbone: BackboneFiles | None
    backbone_side: int | None

    def __init__(self, backbone: BackboneFiles | None, backbone_side: int | None) -> None: ...

    @staticmethod
    def require() -> None:
        """Raise an `InputError` that says what to install, if anything is missing."""

    def prepare(self) -> None:
        """Load what `describe` needs now, rather than on first use."""

    def describe(self, images: Sequence[np.ndarray]) -> list[Description]:
        """What the joint model's stages need of each RGB image, besides its pixels."""

    def describe_tile(self, image: np.ndarray, side: int) -> Description:
        """As `describe`, for part of a photo, which any backbone sees at that long `side`."""

    @staticmethod
    def appearance(sample: Sample, description: Description) -> Appearance:
        """What its mask is guessed from."""

    @staticmethod
    def head_pass() -> Pass:
        """What computes the dense head's gradients."""

    def describe_tasks(self, images: Sequence[np.ndarray]) -> list[TaskFeatures]:
        """The features of a cascade's tasks, for each RGB image."""

    @staticmethod
    def stages() -> OwnStages: ...

    @staticmethod
    def task_inputs() -> type[TaskInputs]: ...


class Classic:
    """The papers' hand-crafted features."""

    name: ClassVar = "classic"
    defaults: ClassVar[Mapping[str, Any]] = {}
    code: ClassVar[Mapping[str, str]] = {
        "appearance": "features/looks.py",
        "describe_tasks": "tasks/features.py",
        "head_pass": "dense/head.py",
        "stages": "pipeline/classic.py",
        "task_inputs": "tasks/inputs.py",
    }
    environment: ClassVar = "holistic.yaml"
    footprint: ClassVar = Footprint(
        describer=500,
        describer_thread=50,
        classifier=1400,
        classifier_thread=1000,
        detector_class=180,
        task_image=0.5,
    )
    advice: ClassVar[str | None] = (
        "Set `features: deep` in the config: a pretrained backbone needs far fewer labelled photos."
    )
    has_backbone: ClassVar = False
    counts_objects: ClassVar = True
    always_dense: ClassVar = False
    separates_objects: ClassVar = False

    def __init__(self, backbone: BackboneFiles | None, backbone_side: int | None) -> None:
        self.backbone: BackboneFiles | None = None
        self.backbone_side: int | None = None

    @staticmethod
    def require() -> None:
        pass

    def prepare(self) -> None:
        pass

    def describe(self, images: Sequence[np.ndarray]) -> list[Description]:
        """Dense descriptors take longer to read from disk than to compute, so none are kept."""
        return [Description() for _ in images]

    def describe_tile(self, image: np.ndarray, side: int) -> Description:
        return Description()

    @staticmethod
    def appearance(sample: Sample, description: Description) -> Appearance:
        from holistic.features.looks import appearance_of

        return appearance_of(sample.image)

    @staticmethod
    def head_pass() -> Pass:
        from holistic.dense.head import processor_pass

        return processor_pass

    def describe_tasks(self, images: Sequence[np.ndarray]) -> list[TaskFeatures]:
        from holistic.tasks.features import classic_features

        return thread_map(classic_features, images)

    @staticmethod
    def stages() -> OwnStages:
        from holistic.pipeline.classic import STAGES

        return STAGES

    @staticmethod
    def task_inputs() -> type[TaskInputs]:
        from holistic.tasks.inputs import HandCraftedInputs

        return HandCraftedInputs


class Deep:
    """The patch features of a frozen vision transformer."""

    name: ClassVar = "deep"
    defaults: ClassVar[Mapping[str, Any]] = {
        "side": 448,
        "unlabelled": 500,
        "unaries": {"balance": 0.3},
        "segments": {"evidence_weight": 40},
        "detection": {"propose": False},
        "crf": {"balance": 0.3},
    }
    code: ClassVar[Mapping[str, str]] = {
        "describe": "features/backbone.py",
        "describe_tasks": "features/backbone.py",
        "describe_tile": "features/backbone.py",
        "head_pass": "dense/accelerated.py",
        "stages": "pipeline/deep.py",
        "task_inputs": "tasks/inputs.py",
    }
    environment: ClassVar = "deep.yaml"
    footprint: ClassVar = Footprint(
        describer=1100,
        describer_thread=150,
        classifier=500,
        classifier_thread=600,
        detector_class=0,
        task_image=1.0,
    )
    advice: ClassVar[str | None] = None
    has_backbone: ClassVar = True
    counts_objects: ClassVar = False
    always_dense: ClassVar = True
    separates_objects: ClassVar = True

    def __init__(self, backbone: BackboneFiles | None, backbone_side: int | None) -> None:
        self.backbone = backbone
        self.backbone_side = backbone_side
        self._loading = threading.Lock()

    @staticmethod
    def require() -> None:
        if not can_run_a_backbone():
            raise InputError(
                "Deep features need a runtime. In the holistic checkout, run "
                "`pip install '.[light]'`, or for a GPU `pip install '.[deep]'`."
            )

    @functools.cached_property
    def _network(self) -> Backbone:
        self.require()
        from holistic.features.backbone import Backbone

        assert self.backbone
        return Backbone(self.backbone.folder, self.backbone.precision == "int8")

    def prepare(self) -> None:
        with self._loading:
            _ = self._network

    def describe(self, images: Sequence[np.ndarray]) -> list[Description]:
        self.prepare()
        assert self.backbone_side
        return [Description(patches) for patches in self._network(images, self.backbone_side)]

    def describe_tile(self, image: np.ndarray, side: int) -> Description:
        self.prepare()
        return Description(*self._network([image], side))

    @staticmethod
    def appearance(sample: Sample, description: Description) -> Appearance:
        assert description.patches
        return Appearance.of(description.patches)

    @staticmethod
    def head_pass() -> Pass:
        """Importing torch takes seconds, so that is done only where there may be a GPU."""
        if has_accelerator() and has_torch():
            from holistic.dense.accelerated import fastest_pass

            return fastest_pass()
        return Classic.head_pass()

    def describe_tasks(self, images: Sequence[np.ndarray]) -> list[TaskFeatures]:
        from holistic.tasks.features import TaskFeatures

        self.prepare()
        assert self.backbone_side
        squares = self._network(images, self.backbone_side, square=True)
        return [TaskFeatures(patches=patches) for patches in squares]

    @staticmethod
    def stages() -> OwnStages:
        from holistic.pipeline.deep import STAGES

        return STAGES

    @staticmethod
    def task_inputs() -> type[TaskInputs]:
        from holistic.tasks.inputs import PatchInputs

        return PatchInputs


FEATURE_SETS: dict[str, type[FeatureSet]] = {"classic": Classic, "deep": Deep}


def best_installed() -> str:
    """The name of the most accurate feature set that can run here."""
    return Deep.name if can_run_a_backbone() else Classic.name


def code_of(features: FeatureSet | type[FeatureSet], method: str) -> str | None:
    """A hash of the code behind one method of a feature set; None if it does nothing."""
    module = features.code.get(method)
    return code_fingerprint(Path(__file__).resolve(), PACKAGE / module) if module else None
