"""Image stages beside scikit-image and OpenCV, and the second layer's path beside lasso solvers."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import skglm
from skimage import feature, graph, segmentation
from sklearn import linear_model
from timing import report, steps, stored, timed

from holistic.cascade.first_layer import StackingSet
from holistic.cascade.solvers import lasso_path
from holistic.features.dense import root_sift
from holistic.features.hog import hog
from holistic.features.vocabulary import describe, word_maps
from holistic.folds import Role, members
from holistic.learners.linear import moments
from holistic.pipeline.classic import ClassicModels
from holistic.sample import Sample
from holistic.segments.pooling import count_pairs
from holistic.store.parquet import read_by_id, read_record
from holistic.unaries.textonboost import textonboost_scores

LASSO_GAP = 1e-5
"""Each lasso solver must come within this share of the least objective."""


def slic_and_merge(image):
    basins = segmentation.slic(image, 250, start_label=0)
    return graph.cut_threshold(basins, graph.rag_mean_color(image, basins), 12)


def best_possible(segments, samples):
    areas = np.vstack(
        [
            count_pairs(s, x.mask, int(s.max()) + 1, 21)
            for s, x in zip(segments, samples, strict=True)
        ]
    )
    return f"{100 * areas.max(axis=1).sum() / areas.sum():.1f} with {len(areas) / len(samples):.0f}"


def opencv_sift(grey):
    points = [
        cv2.KeyPoint(x, y, 8 / 3, 0)
        for y in range(2, len(grey), 4)
        for x in range(2, grey.shape[1], 4)
    ]
    return lambda _: cv2.SIFT_create().compute(grey, points)


def stages():
    split = steps("msrc") / "test"
    names = members(read_by_id(split / "roles.parquet", Role), "test")[::13]
    samples = stored(steps("msrc") / "samples", Sample, names)
    models = read_record(split / "models.parquet", ClassicModels)
    small = [s.image for s in samples]

    def segments(image):
        """Ours merge on class scores too, so they are charged for computing those."""
        words = word_maps(describe(image, models.vocabulary), models.vocabulary)
        return models.segmenter(image, textonboost_scores(words, models.textonboost)).segment

    for size, images in (
        ("320x213", small),
        ("ten times the pixels", [cv2.resize(i, None, fx=3.16, fy=3.16) for i in small[:3]]),
    ):
        ours, regions = timed(segments, images)
        (theirs, merged), note = timed(slic_and_merge, images), ""
        if images is small:
            ceilings = [best_possible(each, samples) for each in (regions, merged)]
            note = f"(best possible {', against '.join(ceilings)})"
        report(f"segments, {size}", ours, "SLIC and RAG", theirs, note)
        theirs, _ = timed(lambda i: feature.hog(i, 9, (4, 4), (2, 2), channel_axis=2), images[:3])
        report(f"HOG, {size}", timed(hog, images[:3])[0], "scikit-image", theirs)
        grey = cv2.cvtColor(images[0], cv2.COLOR_RGB2GRAY)
        ours, _ = timed(lambda g: root_sift(g.astype(np.float32), 4), [grey] * 5)
        report(f"dense SIFT, {size}", ours, "OpenCV", timed(opencv_sift(grey), [grey] * 2)[0])
    report(
        "15 detectors, 320x213",
        timed(models.detector, small)[0],
    )


def compare_paths(name, inputs, targets):
    """All work in doubles, each at the loosest tolerance that comes as near to the optimum."""
    penalties, count = np.geomspace(0.3, 0.009, 8) * targets.std(), len(inputs)
    columns, targets = np.asfortranarray(inputs, float), targets.astype(float)

    def ours(tolerance):
        gram, products = columns.T @ columns / count, columns.T @ targets / count
        return lasso_path(gram, products, penalties, tolerance)[-1]

    def scikit_learn(tolerance):
        shared = {"alphas": penalties, "precompute": columns.T @ columns, "tol": tolerance}
        paths = [linear_model.lasso_path(columns, y, **shared)[1] for y in targets.T]
        return np.transpose([path[:, -1] for path in paths])

    def glm(tolerance):
        model = skglm.Lasso(fit_intercept=False, tol=tolerance * penalties[-1])
        return np.transpose([model.path(columns, y, penalties)[1][:, -1] for y in targets.T])

    def objective(weights):
        squares = ((targets - columns @ weights) ** 2).sum()
        return squares / count / 2 + penalties[-1] * abs(weights).sum()

    enough = objective(ours(1e-6)) * (1 + LASSO_GAP)

    def seconds(solver):
        loosest = next(t for t in np.geomspace(0.1, 1e-7, 13) if objective(solver(t)) <= enough)
        return timed(solver, [loosest] * 3)[0]

    own = seconds(ours)
    for peer, solver in (("scikit-learn", scikit_learn), ("skglm", glm)):
        report(f"lasso path, {name}", own, peer, seconds(solver))


def regularisation_path():
    warnings.simplefilter("ignore")
    for path in Path("results/ccm_alt").glob("*/steps/scene/fold0/stacking.parquet"):
        evidence = read_record(path, StackingSet)
        targets = evidence.targets[:, 0] - evidence.targets[:, 0].mean(axis=0)
        own = [source for source in evidence.sources if source.name == "scene"]
        for sources in (own, evidence.sources):
            inputs = np.hstack([source.features[:, 0] for source in sources])
            mean, spread = moments(inputs)
            compare_paths(
                f"scene8, {path.parts[2]}, {inputs.shape}", (inputs - mean) / spread, targets
            )
