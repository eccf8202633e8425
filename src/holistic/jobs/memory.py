"""The memory and threads that each rule asks for, and how much memory this machine has.

The formulas bound the peaks that jobs log; `benchmarks/run.py memory` compares the two.
"""

import contextlib
import functools
import math
from dataclasses import dataclass
from pathlib import Path

import psutil

from holistic.config.project import Project
from holistic.datasets.photos import opened
from holistic.errors import InputError
from holistic.folds import FOLDS
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.pipeline.roles import ENOUGH_OBJECTS
from holistic.pipeline.tiles import MOST_BYTES, PIXELS_AT_ONCE
from holistic.sample import object_positions

_USABLE_SHARE = 0.9
"""Snakemake itself and the system need the rest."""
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_PROCESS = 500
_THREAD = 100
"""Megabytes of a process with its libraries, and of each thread at work on one photo."""
_VIEW = 1.6
"""Megabytes of a photo as a task's dense head learns from it."""
_SIZED_PHOTOS = 20
_GENERATED_MEGAPIXELS = 0.02
_FULL_SAMPLE = 400
"""With so many photos, the classifiers' bounded samples of points and regions are full."""
_MOST_DETECTOR_PHOTOS = 6000
_OBJECTS_A_PHOTO = 2


def machine_megabytes() -> int:
    """What jobs may use together: most of the machine's memory, or of its container's."""
    limits = [psutil.virtual_memory().total]
    for path in _CGROUP_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return int(_USABLE_SHARE * min(limits) / 2**20)


@dataclass(frozen=True)
class Need:
    """Megabytes: `shared` by a job's threads, and for `each` of up to so many `threads`."""

    shared: float
    each: float = 0
    threads: int = 1

    def threads_within(self, limit: int | None) -> int:
        room = self.threads if not (limit and self.each) else (limit - self.shared) // self.each
        return max(1, min(self.threads, int(room)))

    def megabytes(self, threads: int) -> int:
        return math.ceil(self.shared + threads * self.each)


class Needs:
    """Each method is named after the rules that use it, and takes some of their wildcards."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._megapixels = functools.cache(self._largest_photo)

    def _largest_photo(self, name: str) -> float:
        """Megapixels, judged by the headers of the largest files."""
        paths = [e.files["image"] for e in self._project.used_entries(name) if "image" in e.files]
        paths = sorted(filter(Path.exists, paths), key=lambda path: -path.stat().st_size)
        pixels = [0]
        for path in paths[:_SIZED_PHOTOS]:
            with contextlib.suppress(InputError), opened(path) as picture:
                pixels.append(picture.width * picture.height)
        return max(pixels) / 1e6

    def _photo(self, name: str, features: str) -> float:
        """A sample with its description: PNG files, and a byte for each of a backbone's numbers."""
        megapixels = self._megapixels(name) or _GENERATED_MEGAPIXELS
        working = min(self._project.settings(name, features).side ** 2 / 1e6, megapixels)
        patches = 0.8 * (self._project.config.backbone_side / 448) ** 2
        return 1.7 * working + 0.02 * megapixels + patches * FEATURE_SETS[features].has_backbone

    def _observation(self, name: str, features: str) -> float:
        """What the stages make of a photo: maps of words and segments, and scores of each class."""
        megapixels = self._project.settings(name, features).side ** 2 / 1e6
        classes = len(self._project.catalogue(name).classes)
        return 0.25 + 2 * megapixels + classes * (megapixels / 16 + 0.004)

    def _tiles(self, name: str, features: str) -> float:
        """The largest photo at the dense head's scale, with its patches and any bands."""
        project = self._project
        if not (scale := project.scale(name, features)):
            return 0
        megapixels = self._megapixels(name) or _GENERATED_MEGAPIXELS
        working = min((scale.side or 1e9) ** 2 / 1e6, (scale.factor or 1) ** 2 * megapixels)
        deep = FEATURE_SETS[features].has_backbone
        return working * (5 + 8 * deep + 30 * project.thinness(name).has_bands)

    def _decoding(self, name: str, features: str) -> float:
        """A thread that holds a photo's tiles, a tile's logits, and labels at full size."""
        classes = len(self._project.catalogue(name).classes)
        return _THREAD + self._tiles(name, features) + 8 * classes + 14 * self._megapixels(name)

    def _count(self, name: str, *parts: str | None) -> int:
        return sum(entry.split in parts for entry in self._project.used_entries(name))

    def _training(self, name: str) -> int:
        return self._count(name, None, "train", "val")

    def _scored(self, name: str) -> int:
        return self._count(name, "test") or self._training(name) // 2

    def _labelled(self, name: str) -> int:
        return self._training(name) + self._count(name, "test")

    def _boxed(self, name: str, classes: int) -> int:
        """The photos with only boxes that the detectors of so many classes need."""
        return min(self._count(name, "boxes"), ENOUGH_OBJECTS * classes // _OBJECTS_A_PHOTO)

    def _detectors(self, features: str, classes: int, photos: int) -> float:
        """A third is hard negatives, which soon fill up, and the rest grows with the photos."""
        share = (min(1, photos / _FULL_SAMPLE) + 2 * min(1, photos / _MOST_DETECTOR_PHOTOS)) / 3
        return FEATURE_SETS[features].footprint.detector_class * classes * share

    def _threads(self, name: str, features: str) -> int:
        """Many small jobs fill the cores better than threads do."""
        project = self._project
        return (
            4 if len(project.rows(name, features)) * len(project.splits(name, features)) == 1 else 1
        )

    def small(self) -> Need:
        return Need(_PROCESS)

    def describe(self, name: str, features: str, shard: str) -> Need:
        footprint = FEATURE_SETS[features].footprint
        photos = len(self._project.shards(name, features).get(shard, []))
        each = footprint.describer_thread + 30 * self._megapixels(name)
        at_once = min(photos, max(1, PIXELS_AT_ONCE / 1e6 / (self._megapixels(name) or 1)))
        held = 3 * photos * self._photo(name, features) + at_once * self._tiles(name, features)
        return Need(footprint.describer + held, each, 8)

    def task_features(self, name: str, features: str, shard: str) -> Need:
        need = self.describe(name, features, shard)
        photos = len(self._project.shards(name, features).get(shard, []))
        maps = FEATURE_SETS[features].footprint.task_image * photos
        return Need(need.shared + maps, need.each, need.threads)

    def fit_evidence(self, name: str, features: str) -> Need:
        """Each thread fits a fold. The pixel and region classifiers end before detectors start."""
        footprint = FEATURE_SETS[features].footprint
        objects = len(object_positions(self._project.catalogue(name).classes))
        project = self._project
        unlabelled = len(project.read_entries(name, features)) - len(project.used_entries(name))
        taught = self._training(name) + unlabelled
        photos = taught + self._boxed(name, objects)
        held = photos * self._photo(name, features)
        held += taught * self._observation(name, features)
        tiles = self._tiles(name, features)
        held += tiles + min(taught * tiles, MOST_BYTES / 1e6)
        filled = min(1, photos / _FULL_SAMPLE)
        classifier = footprint.classifier_thread * filled
        each = max(classifier, self._detectors(features, objects, photos))
        shared = max(0, footprint.classifier * filled + classifier - each)
        return Need(_PROCESS + held + shared, _THREAD + each, len(FOLDS))

    def label_budget(self, name: str, features: str) -> Need:
        need = self.fit_evidence(name, features)
        return Need(need.shared + self.observe(name, features).shared, need.each, need.threads)

    def observe(self, name: str, features: str) -> Need:
        photo = self._photo(name, features) + 2 * self._observation(name, features)
        return Need(_PROCESS + self._scored(name) * photo, self._decoding(name, features), 8)

    def fit_joint(self, name: str, features: str) -> Need:
        graph = 0.04 * len(self._project.catalogue(name).classes)
        return Need(_PROCESS + self._training(name) * graph, _THREAD, self._threads(name, features))

    def score(self, name: str, features: str) -> Need:
        need = self.observe(name, features)
        return Need(need.shared, need.each, self._threads(name, features))

    def joint_study(self, name: str, features: str) -> Need:
        """Beside its observation, a photo has a map of basins, at 4 bytes a pixel."""
        basins = 4 * self._project.settings(name, features).side ** 2 / 1e6
        photo = self._photo(name, features) + 2 * self._observation(name, features) + basins
        shared = self.fit_joint(name, features).shared + self._labelled(name) * photo
        return Need(shared, self._decoding(name, features), 4)

    def report(self, name: str, features: str) -> Need:
        project = self._project
        datasets = set(project.tasks(name).values()) if name in project.cascades else {name}
        return Need(
            _PROCESS + sum(self._labelled(d) * (0.5 + self._photo(d, features)) for d in datasets)
        )

    def predict_shard(self, name: str, features: str) -> Need:
        """For photos like the training photos. A retry doubles it."""
        footprint = FEATURE_SETS[features].footprint
        return Need(
            footprint.describer, footprint.describer_thread + self._decoding(name, features), 4
        )

    def model(self) -> Need:
        return Need(2 * _PROCESS)

    def object_counter(self, name: str, features: str) -> Need:
        dataset = self._project.cascades[name]["objects"]
        classes = len(self._project.settings(name, features).cascade.objects)
        photos = self._labelled(dataset) + self._boxed(dataset, classes)
        held = photos * self._photo(dataset, features)
        return Need(3 * _PROCESS + held + self._detectors(features, classes, photos))

    def object_counts(self, dataset: str, features: str, shard: str) -> Need:
        photos = len(self._project.shards(dataset, features).get(shard, []))
        return Need(_PROCESS + 2 * photos * self._photo(dataset, features))

    def layer(self, name: str, features: str) -> Need:
        """A few photos fill a map's sample of points, and many the kernels between images."""
        photos = sum(map(self._labelled, self._project.tasks(name).values()))
        return Need(
            _PROCESS
            + FEATURE_SETS[features].footprint.task_image * photos
            + 400 * min(1, photos / 100)
            + 1100 * min(1, photos / 2000)
        )

    def task_head(self, name: str, features: str, task: str) -> Need:
        dataset = self._project.tasks(name)[task]
        photos = self._labelled(dataset)
        held = 2 * photos * self._photo(dataset, features)
        return Need(_PROCESS + held + _VIEW * photos)
