"""Accuracy against the contour threshold, and against time spent on training and on inference."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from holistic.crf.beliefs import marginals
from holistic.crf.graph import Graph
from holistic.crf.learning import Learned
from holistic.crf.search import solve
from holistic.evaluation.measures import segmentation_measures
from holistic.evaluation.outcomes import Outcome
from holistic.features.scores import PixelScores
from holistic.folds import Role, members
from holistic.joint.evidence import Evidence
from holistic.joint.model import BELIEF_TOLERANCE, JointModel
from holistic.joint.potentials import build_graph
from holistic.learners.linear import Linear
from holistic.parallel import thread_map
from holistic.sample import VOID, Sample
from holistic.seeds import stable_hash
from holistic.segments.contours import contour_map, thresholds_for
from holistic.segments.pooling import count_pairs, merge, pool
from holistic.segments.regions import Regions

_MOST_IMAGES = 260
_SEGMENT_COUNTS = (200, 120, 65, 35, 19, 10, 5)
_SWEEPS = (0, 2, 5, 15, 60)
_CHECKPOINTS = 5

Point = tuple[str, str, float, float, float]


def curve_images(roles: Mapping[str, Role]) -> list[str]:
    """A bounded sample of the scored images."""
    return sorted(members(roles, "test"), key=stable_hash)[:_MOST_IMAGES]


def accuracies(confusions: Sequence[np.ndarray], classes: int) -> tuple[float, float]:
    """Average and global accuracy."""
    names, once = list(map(str, range(classes))), np.ones((1, len(confusions)))
    average, overall, _ = segmentation_measures(("", None), confusions, names, once)
    return float(average.summary[0]), float(overall.summary[0])


def _confusion(labels: np.ndarray, class_areas: np.ndarray) -> np.ndarray:
    region, true = np.nonzero(class_areas)
    return np.column_stack([true, labels[region], class_areas[region, true]]).astype(np.int64)


def threshold_points(
    samples: Sequence[Sample], scores: Sequence[PixelScores], boundaries: Linear
) -> Iterator[Point]:
    """The paper's Figure 4, at the thresholds that give these images `_SEGMENT_COUNTS` regions."""
    classes = scores[0].negative_log.shape[2]
    maps = thread_map(lambda sample: contour_map(sample.image, boundaries), samples)
    thresholds = thresholds_for(maps, _SEGMENT_COUNTS)

    def cuts(index: int) -> list[np.ndarray]:
        tree = maps[index].hierarchy
        basins = int(tree.basin.max()) + 1
        areas = count_pairs(tree.basin, samples[index].mask, basins, classes).astype(np.float32)
        sums, confusions = pool(tree.basin, basins, scores[index].probabilities), []
        for parent in map(tree.cut, map(maps[index].count, thresholds)):
            merged = merge(areas, parent)
            confusions += [
                _confusion(by.argmax(axis=1), merged) for by in (merge(sums, parent), merged)
            ]
        return confusions

    by_cut = iter(zip(*thread_map(cuts, range(len(samples))), strict=True))
    for threshold in thresholds:
        for series in ("pooled pixel scores", "best possible"):
            yield "thresholds", series, threshold, *accuracies(next(by_cut), classes)


def time_points(
    samples: Sequence[Sample],
    regions: Sequence[Regions],
    evidence: Sequence[Evidence],
    model: JointModel,
    learned: Learned,
) -> Iterator[Point]:
    """Of the segments' labels, before they are refined."""
    classes = evidence[0].unary.shape[1]
    class_areas = [
        own.class_areas(s.mask, classes) for own, s in zip(regions, samples, strict=True)
    ]
    templates = [build_graph(e, model.crf.structure, model.tree, model.table)[0] for e in evidence]

    def run(
        weights: np.ndarray, decode: Callable[[Graph], np.ndarray]
    ) -> tuple[float, float, float]:
        graphs = [template.at(weights) for template in templates]
        decode(graphs[0])  # Loading a kernel is not inference.
        began = time.perf_counter()
        labels = [decode(graph) for graph in graphs]
        milliseconds = 1000 * (time.perf_counter() - began) / len(graphs)
        return milliseconds, *accuracies(
            list(map(_confusion, labels, class_areas, strict=True)), classes
        )

    def most_likely(sweeps: int) -> Callable[[Graph], np.ndarray]:
        return lambda graph: np.array(
            [
                b.argmax()
                for b in marginals(graph, sweeps=sweeps, tolerance=BELIEF_TOLERANCE).beliefs
            ]
        )

    for step in np.unique(np.geomspace(1, len(learned.path), _CHECKPOINTS).round().astype(int) - 1):
        _, *scores = run(learned.path[step], lambda graph: solve(graph, 100).labels)
        yield "training_time", "full model", learned.seconds[step], scores[0], scores[1]
    for sweeps in _SWEEPS:
        yield (
            "inference_time",
            "message passing",
            *run(model.crf.weight_vector, most_likely(sweeps)),
        )
    yield (
        "inference_time",
        "proven MAP",
        *run(model.crf.weight_vector, lambda graph: solve(graph).labels),
    )


def learning_point(series: str, roles: Sequence[Role], outcomes: Sequence[Outcome]) -> Point:
    """The accuracy of a model that was trained on the photos that `roles` names."""
    confusions = [np.asarray(outcome.confusion) for outcome in outcomes if outcome.method == "full"]
    photos = sum(role.part == "train" for role in roles)
    return "learning_curve", series, photos, *accuracies(confusions, VOID)
