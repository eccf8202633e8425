"""Training the dense head, and what learns from its held-out tiles: the CRF's weight and the
instance head.
"""

import heapq
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic import progress
from holistic.datasets.sparse import is_mostly_strokes
from holistic.dense.head import fit_head
from holistic.dense.losses import ClassLoss, ObjectLoss
from holistic.dense.scale import Scale
from holistic.dense.views import View
from holistic.instance_map import Block
from holistic.instances.grouper import Lesson, fit_grouper
from holistic.instances.matching import Overlaps, true_areas
from holistic.instances.truth import Instances, interior_of, true_instances
from holistic.joint.shift import PixelSample, sample_pixels
from holistic.learners.linear import sigmoid
from holistic.parallel import thread_map, tracked_map
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.objects import cues_of, fragments_of
from holistic.pipeline.pixels import Dense, DenseOutputs, view_of
from holistic.pipeline.stages import Observation, Training
from holistic.pipeline.tiles import MOST_BYTES, Tile
from holistic.sample import VOID, Sample, object_positions
from holistic.seeds import generator, stable_hash
from holistic.unaries.unary import pooled_unary
from holistic.windows import Shape, Window

_MOST_SAMPLED = 400
_DENSITY = (150, 0.5, 8)
"""The first over the number of sampled tiles, kept between the other two."""
_TRAINING_SHARE = 0.9
_ENOUGH_OBJECTS = 300
_MOST_EXTRA_LESSONS = 30
"""If the held-out tiles have fewer objects, the instance head also learns from some others."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Piece:
    """A `window` of the `photo` at that position, at its `working` size, with any `objects`."""

    photo: int
    window: Window
    working: Shape
    layout: str | None
    view: View
    objects: Block | None

    @property
    def size(self) -> int:
        view = self.view
        arrays = (
            view.image,
            view.bands,
            view.truth,
            view.interior,
            view.patches.levels if view.patches else None,
        )
        return sum(array.nbytes for array in arrays if array is not None)


def _has_objects(sample: Sample) -> bool:
    """Whether its labels, or the boxes that its mask was guessed from, tell objects apart."""
    return not sample.is_partial or sample.instance_runs is not None


def _pieces(
    training: Training, tiles_of: Callable[[str], Sequence[Tile]], objects: Sequence[int]
) -> list[_Piece]:
    """A weighted sample of the tiles that have labels, read a photo at a time."""
    photos, seed = training.masked, training.settings.seed
    rarity = 1 / np.maximum(training.labels.present.sum(axis=0), 1)
    kept, size = list[tuple[float, int, int, _Piece]](), 0
    for index, (sample, seen) in enumerate(zip(photos.samples, photos.observations, strict=True)):
        mask = sample.full_mask
        numbers = (
            true_instances(sample, objects).numbers if objects and _has_objects(sample) else None
        )
        for number, tile in enumerate(tiles_of(sample.id) or [Tile.of_overview(sample.image)]):
            truth = tile.window.labels_from(mask, tile.working.shape)
            shown = np.bincount(truth.ravel(), minlength=VOID + 1)[: len(rarity)] > 0
            if not shown.any():
                continue
            view = replace(view_of(tile, seen.description.patches, seen.pixels), truth=truth)
            block = None
            if objects and numbers is None:
                view = replace(view, interior=np.full_like(truth, VOID))
            elif numbers is not None:
                own = tile.window.labels_from(numbers, tile.working.shape)
                view, block = replace(view, interior=interior_of(own)), Block.of(tile.window, own)
            piece = _Piece(index, tile.window, tile.working.shape, tile.layout, view, block)
            priority = -generator(seed, "tiles", sample.id, number).exponential() / (shown @ rarity)
            heapq.heappush(kept, (float(priority), index, number, piece))
            size += piece.size
            while size > MOST_BYTES and len(kept) > 1:
                size -= heapq.heappop(kept)[3].size
    return [piece for *_, piece in sorted(kept, key=lambda entry: entry[1:3])]


def _density(count: int) -> float:
    return float(np.clip(_DENSITY[0] / max(count, 1), *_DENSITY[1:]))


def _pooled(seen: Observation) -> np.ndarray:
    return pooled_unary(seen.regions, seen.pixels).log_probabilities


def _cell_samples(training: Training) -> dict[int, PixelSample]:
    """Without a head, every photo's own cell scores are held out."""
    photos, classes = training.masked, np.arange(len(training.classes))
    order = sorted(range(len(photos.samples)), key=lambda k: stable_hash(photos.samples[k].id))
    chosen = [index for index in order if (training.real[index].mask != VOID).any()][:_MOST_SAMPLED]

    def one(index: int) -> PixelSample:
        sample, seen = training.real[index], photos.observations[index]
        logits = seen.pixels.log_probabilities(classes, sample.shape)
        rng = generator(training.settings.seed, "pixels", sample.id)
        where = sample.mask, seen.regions.segment, _pooled(seen)
        return sample_pixels(logits, *where, _density(len(chosen)), rng)

    return dict(zip(chosen, tracked_map(one, chosen), strict=True))


def _lesson(
    piece: _Piece, outputs: np.ndarray, seen: Observation, objects: Sequence[int], scale: Scale
) -> Lesson:
    """Many small things are too fine for the overview, so only a fitted frame has its cues."""
    assert piece.objects and piece.view.truth is not None
    whole = Window.whole(shape := piece.window.shape)
    found = DenseOutputs.empty(len(outputs) - 1, shape, shape, has_interior=True)
    found.add(whole, outputs)
    fragments = fragments_of(found.classes, found.interior, objects)
    cues = None
    if scale.side and seen.evidence.cues is not None:
        probability = sigmoid(seen.evidence.supported)
        cues = cues_of(seen.evidence, probability, seen.shape, piece.working, piece.window)
    numbers = piece.objects.numbers(piece.window)
    label = np.zeros(max(numbers.max(), 0), np.int64)
    label[numbers[numbers > 0] - 1] = piece.view.truth[numbers > 0]
    overlaps = Overlaps.of(fragments.picture(), numbers)
    return Lesson(fragments, cues, overlaps, label, true_areas(Instances(numbers, label)))


def fit_dense(
    training: Training,
    tiles_of: Callable[[str], Sequence[Tile]],
    scale: Scale | None,
    features: FeatureSet,
) -> tuple[Dense | None, dict[int, PixelSample]]:
    """The head, unless it has no `scale`, and held-out pixels by the position of their photo."""
    separates = features.separates_objects and any(map(_has_objects, training.masked.samples))
    objects = object_positions(training.classes) if separates else []
    if scale is None or not (pieces := _pieces(training, tiles_of, objects)):
        return None, _cell_samples(training)
    photos, settings = training.masked, training.settings
    folds = photos.fold[[piece.photo for piece in pieces]]
    held_out = (folds == folds.min()) & (folds.min() < folds.max())
    from_strokes = is_mostly_strokes(sample.mask for sample in photos.samples)
    log.info("The dense head learns from %d tiles, %s", len(pieces), scale)
    with progress.step(_TRAINING_SHARE):
        head, earlier = fit_head(
            [piece.view for piece in pieces],
            held_out,
            (ObjectLoss if objects else ClassLoss)(len(training.classes), from_strokes),
            steps=settings.detail.steps,
            upright=scale.factor is None,
            seed=settings.seed,
            run=features.head_pass(),
        )
    is_told = [
        not s.is_partial or s.full_boxes is not None or (s.mask != VOID).any()
        for s in training.real
    ]
    held = [pieces[k] for k in np.flatnonzero(held_out) if is_told[pieces[k].photo]][:_MOST_SAMPLED]

    def one(piece: _Piece) -> tuple[PixelSample, Lesson | None]:
        seen = photos.observations[piece.photo]
        assert piece.view.truth is not None
        segment = piece.window.labels_from(seen.regions.segment, piece.working)
        rng = generator(settings.seed, "pixels", photos.samples[piece.photo].id, piece.window)
        truth = piece.view.truth
        if (real := training.real[piece.photo]).is_partial:
            truth = piece.window.labels_from(real.full_mask, piece.working)
        where = truth, segment, _pooled(seen)
        outputs = earlier(piece.view)
        pixels = sample_pixels(outputs[: len(training.classes)], *where, _density(len(held)), rng)
        return pixels, _lesson(piece, outputs, seen, objects, scale) if piece.objects else None

    judged = tracked_map(one, held)
    lessons, grouper = [lesson for _, lesson in judged if lesson], None
    if lessons:
        count = sum(np.count_nonzero(lesson.area) for lesson in lessons)
        more = min(_MOST_EXTRA_LESSONS, int(len(lessons) * (_ENOUGH_OBJECTS / max(count, 1) - 1)))
        others = generator(settings.seed, "lessons").permutation(np.flatnonzero(~held_out))
        extra = thread_map(one, [pieces[index] for index in others[: max(more, 0)]])
        grouper = fit_grouper(lessons + [lesson for _, lesson in extra if lesson], settings.seed)
    parts: dict[int, list[PixelSample]] = {}
    for piece, (sample, _) in zip(held, judged, strict=True):
        if len(sample.true):
            parts.setdefault(piece.photo, []).append(sample)
    layouts = {piece.layout for piece in pieces}
    longest = max(max(piece.working) for piece in pieces)
    dense = Dense(head, scale, longest, layouts.pop() if len(layouts) == 1 else None, grouper)
    return dense, {photo: PixelSample.join(own) for photo, own in parts.items()}
