"""Training part models: latent SVM with hard negatives, for all classes in each pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from holistic.boxes import MATCH_OVERLAP, area, overlap
from holistic.detection.box_cues import BoxCues
from holistic.detection.detections import small_mask
from holistic.detection.initialisation import initial_components
from holistic.detection.part_model import SHORTLIST, Component, PartModels
from holistic.detection.roots import placements_at, root_responses, shortlist
from holistic.detection.whitening import Background
from holistic.features.hog import Pyramid, hog_pyramid
from holistic.learners.linear import fit_svms
from holistic.progress import track
from holistic.sample import Sample, some_of
from holistic.seeds import stable_hash

_MOST_OBJECTS = 400
_LEAST_IMAGES = 400
_SMALLEST_AREA = 24**2
_NEW_NEGATIVES = 300
_NEGATIVES_AN_IMAGE = 3
_TRIED_PLACEMENTS = 6
_PLACEMENTS_AN_OBJECT = 2
_NEGATIVE_OVERLAP = 0.35
_POSITIVE_OVERLAP = 0.7
"""A positive must overlap its object this much, or nearly as much as any placement can."""
_OVERLAP_SLACK = 0.05
_LOOSEST_REWARD = -0.1
"""A part's squared displacement must cost something, or the part would have no anchor."""
_PRUNE_AT = 1.3 * _NEW_NEGATIVES
_THRESHOLDS = (-1.5, -1.1)
"""A class's threshold if no negative was seen, and its highest: just under the SVM's margin."""
_BACKGROUND_IMAGES = 80
_FALSE_ALARMS = 6
"""A class's threshold lets this many negative windows through in an average training image."""


@dataclass(frozen=True)
class _Search:
    """Where one image is searched. The proposal filters are fixed, so it is worked out once.

    For each component, its shortlist; for each object, some components' placements that fit it.
    """

    shortlists: list[np.ndarray]
    objects: list[tuple[np.ndarray, dict[int, np.ndarray]]]


@dataclass
class _Examples:
    """One component's positives, masks and hardest negatives in one pass. `key` seeds draws."""

    key: tuple[int, ...]
    positives: list[np.ndarray] = field(default_factory=list)
    masks: list[np.ndarray] = field(default_factory=list)
    negatives: list[tuple[float, np.ndarray]] = field(default_factory=list)
    random_negatives: list[np.ndarray] = field(default_factory=list)
    scores: list[np.ndarray] = field(default_factory=list)
    least_hard_score: float = -np.inf

    def prune(self) -> None:
        self.negatives.sort(key=lambda negative: -negative[0])
        if len(self.negatives) > _NEW_NEGATIVES:
            self.least_hard_score = self.negatives[_NEW_NEGATIVES][0]
            del self.negatives[_NEW_NEGATIVES:]


def _usable(sample: Sample, label: int) -> np.ndarray:
    """The corners of a class's boxes that are neither difficult nor too small for a root filter."""
    boxes = sample.boxes
    large = area(boxes.corners) >= _SMALLEST_AREA
    return boxes.corners[(boxes.label == label) & ~boxes.difficult & large]


def _plan_search(sample: Sample, pyramid: Pyramid, components: list[Component]) -> _Search:
    responses = root_responses(pyramid, [component.proposal for component in components])
    objects = []
    for label in np.unique(sample.boxes.label):
        truth = _usable(sample, label)
        options = {}
        for index, component in enumerate(components):
            if component.label == label:
                best = responses[index].max(axis=0)
                cells = np.argsort(-best, kind="stable")[: np.isfinite(best).sum()]
                placements = placements_at(pyramid, responses[index], cells)
                options[index] = placements, overlap(truth, component.corners(pyramid, placements))
        for row, corners in enumerate(truth):
            best_overlap = max((fit[row].max(initial=0) for _, fit in options.values()), default=0)
            needed = max(MATCH_OVERLAP, min(_POSITIVE_OVERLAP, best_overlap - _OVERLAP_SLACK))
            fitting = {
                index: placements[fit[row] >= needed][:_TRIED_PLACEMENTS]
                for index, (placements, fit) in options.items()
            }
            both_ways = {i: np.vstack([p, p ^ [0, 0, 0, 1]]) for i, p in fitting.items() if len(p)}
            if both_ways:
                objects.append((corners, both_ways))
    return _Search([shortlist(pyramid, response, SHORTLIST) for response in responses], objects)


def _collect(
    sample: Sample,
    pyramid: Pyramid,
    search: _Search,
    components: list[Component],
    examples: list[_Examples],
) -> None:
    """Relabel the image's objects with their best placements, and mine its hard negatives."""
    cues = BoxCues(sample.image)
    for corners, options in search.objects:
        # Objects are few, so each teaches every component whose aspect fits it.
        for index, placements in options.items():
            component = components[index]
            pool = examples[index]
            score, _ = component.score(pyramid, cues, placements, slack=0)
            best = placements[np.argsort(-score, kind="stable")[:_PLACEMENTS_AN_OBJECT]]
            pool.positives += list(component.features(pyramid, cues, best))
            if sample.mask_png:
                mask = small_mask(sample.mask == component.label, corners.clip(0))
                pool.masks.append(mask[:, ::-1] if best[0, 3] else mask)
    boxes = sample.boxes
    for component, placements, pool in zip(components, search.shortlists, examples, strict=True):
        score, moved = component.score(pyramid, cues, placements)
        if len(own := boxes.corners[boxes.label == component.label]):
            clear = overlap(component.corners(pyramid, moved), own).max(axis=1) < _NEGATIVE_OVERLAP
            score = score[clear]
            moved = moved[clear]
        pool.scores.append(score)
        if len(score) and len(pool.random_negatives) < _NEW_NEGATIVES:
            any_one = [stable_hash(sample.id, pool.key) % len(score)]
            pool.random_negatives.append(component.features(pyramid, cues, moved[any_one])[0])
        hard = np.argsort(-score, kind="stable")[
            : min(_NEGATIVES_AN_IMAGE, (score > pool.least_hard_score).sum())
        ]
        if len(hard):
            vectors = map(np.copy, component.features(pyramid, cues, moved[hard]))
            pool.negatives += zip(score[hard], vectors, strict=True)
            if len(pool.negatives) > _PRUNE_AT:
                pool.prune()


def _refit(
    component: Component, examples: _Examples, support: list[np.ndarray], cost: float
) -> Component:
    """The SVM on this pass's examples and earlier support vectors, which `support` then holds."""
    examples.prune()
    negatives = support + examples.random_negatives + [vector for _, vector in examples.negatives]
    if not examples.positives or not negatives:
        return component
    inputs = np.array(examples.positives + negatives)
    positive = np.arange(len(inputs)) < len(examples.positives)
    dual = fit_svms(inputs @ inputs.T, positive[:, None], cost)
    support[:] = map(np.copy, inputs[dual.weights[:, 0] < 0])
    weights, cue_weights = np.split(dual.weights[:, 0] @ inputs, [len(component.weights)])
    squares = weights[len(weights) - 4 * len(component.anchors) + 1 :: 2]
    np.minimum(squares, _LOOSEST_REWARD, out=squares)
    return replace(component, weights=weights, cue_weights=cue_weights, bias=float(dual.bias[0]))


def _finish(components: list[Component], examples: list[_Examples], images: int) -> PartModels:
    """Give each component its mean mask, and each class its threshold."""
    finished = []
    for component, own in zip(components, examples, strict=True):
        peers = [e for c, e in zip(components, examples, strict=True) if c.label == component.label]
        scores = np.sort(
            np.concatenate([[_THRESHOLDS[0]], *(s for peer in peers for s in peer.scores)])
        )
        threshold = min(scores[-min(_FALSE_ALARMS * images, len(scores))], _THRESHOLDS[1])
        masks = own.masks or [mask for peer in peers for mask in peer.masks]
        shape = (255 * np.mean(masks, axis=0)).astype(np.uint8) if masks else component.shape
        if own.positives:
            finished.append(replace(component, threshold=float(threshold), shape=shape))
    return PartModels(finished)


def _training_images(samples: Sequence[Sample], labels: Sequence[int], seed: int) -> list[Sample]:
    """A bounded set of images that still holds up to `_MOST_OBJECTS` of each class."""
    seen = dict.fromkeys(labels, 0)
    kept = list[Sample]()
    for sample in some_of(samples, len(samples), seed):
        wanted = [label for label in sample.boxes.label if seen.get(label, np.inf) < _MOST_OBJECTS]
        if wanted or len(kept) < _LEAST_IMAGES:
            kept.append(sample)
            for label in wanted:
                seen[label] += 1
    return kept


def fit_part_models(
    samples: Sequence[Sample],
    names: Mapping[int, str],
    *,
    components: int,
    rounds: int,
    cost: float,
    seed: int,
) -> PartModels:
    """A mixture of part models (Felzenszwalb et al.) for each class in `names` that has boxes.

    Each class gets up to `components`. Each of the `rounds` relabels the positives, mines hard
    negatives and refits an SVM whose C is `cost`.
    """
    samples = _training_images(samples, list(names), seed)
    background = Background([sample.image for sample in samples[:_BACKGROUND_IMAGES]])
    models = []
    for label, name in names.items():
        found = [(sample, _usable(sample, label)) for sample in samples]
        corners = np.vstack([boxes for _, boxes in found])[:_MOST_OBJECTS]
        images: list[np.ndarray] = []
        for sample, boxes in found:
            if len(boxes) and len(images) < len(corners):
                images += [sample.image] * len(boxes)
        models += initial_components(label, name, images, corners, background, components)
    searches: dict[str, _Search] = {}
    supports: list[list[np.ndarray]] = [[] for _ in models]
    for number in range(rounds):
        examples = [_Examples((seed, number, index)) for index in range(len(models))]
        for sample in track(samples, 1 / rounds):
            pyramid = hog_pyramid(sample.image)
            if sample.id not in searches:
                searches[sample.id] = _plan_search(sample, pyramid, models)
            _collect(sample, pyramid, searches[sample.id], models, examples)
        models = [_refit(*each, cost) for each in zip(models, examples, supports, strict=True)]
    return _finish(models, examples, len(samples))
