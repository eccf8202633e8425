"""The CRF engine beside pytoulbar2."""

import time
from functools import partial

import numpy as np
from timing import report, steps, stored, timed

from graphs import paper_graph, toulbar2_problem
from holistic.crf import Graph, learn, marginals, solve
from holistic.crf.graph import owners
from holistic.datasets.msrc import CLASSES
from holistic.folds import Role, training_folds
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence, TrainingSet, Truth
from holistic.joint.model import BELIEF_TOLERANCE, SWEEPS, JointModel
from holistic.joint.potentials import build_graph
from holistic.joint.training import holistic_examples
from holistic.joint.weights import Weights
from holistic.settings import JointSettings
from holistic.store.parquet import read_by_id, read_metadata, read_record, read_records


def written_out(graph):
    """A graph as lists of dense tables."""
    sizes, ends, tables = np.diff(graph.offsets), owners(graph.offsets)[graph.pairs], {}
    cells = graph.pairs - graph.offsets[ends]
    for (a, b), (row, column), value in zip(
        ends.tolist(), cells.tolist(), graph.values, strict=True
    ):
        if (a, b) not in tables:
            tables[a, b] = np.zeros((sizes[a], sizes[b]))
        tables[a, b][row, column] = value
    return np.split(graph.unaries, graph.offsets[1:-1]), list(tables), list(tables.values())


def compare(name, graphs, with_marginals=False):
    """Neither side is charged for building its problem. Returns both sides' seconds a graph."""
    (ours, solutions), theirs, same = timed(solve, graphs), 0, 0
    for graph, solution in zip(graphs, solutions, strict=True):
        problem, began = toulbar2_problem(*written_out(graph)), time.perf_counter()
        labels = problem.Solve()[0]
        theirs += (time.perf_counter() - began) / len(graphs)
        same += solution.gap == 0 and abs(graph.score(labels) - solution.score) < 1e-3
    report(f"MAP, {name}", ours, "pytoulbar2", theirs, f"(same optimum on {same} of {len(graphs)})")
    if with_marginals:
        seconds, found = timed(
            partial(marginals, tolerance=BELIEF_TOLERANCE, sweeps=SWEEPS), graphs
        )
        converged = f"({sum(each.residual <= BELIEF_TOLERANCE for each in found)} converged)"
        report(f"the default decoder, {name}", seconds, "pytoulbar2's MAP", theirs, converged)
    return ours, theirs


def real_graphs(folder):
    model = read_record(folder / "test/crf/full.parquet", JointModel)
    return [
        build_graph(evidence, model.crf.structure, model.tree, model.table)[0].at(
            model.crf.weight_vector
        )
        for evidence in stored(folder / "test/evidence/test.parquet", Evidence)[:100]
    ]


def inference():
    rng = np.random.default_rng(11)

    def random_graphs(count, *shape):
        return [Graph(*paper_graph(rng, *shape)) for _ in range(count)]

    folders = {f"{f} {n}": steps(n, f) for f in ("deep", "classic") for n in ("msrc", "voc2007")}
    built = {name: folder for name, folder in folders.items() if (folder / "test/crf").exists()}
    seconds = [
        *(compare(name, real_graphs(path), with_marginals=True) for name, path in built.items()),
        compare("random, weak", random_graphs(100, 0.5)),
        compare("random, strong", random_graphs(100, 3)),
    ]
    ours, theirs = np.mean(seconds, axis=0)
    report("MAP, those together", ours, "pytoulbar2", theirs)
    compare("with neighbours", random_graphs(100, 1, True))
    compare("weak, ten times the size", random_graphs(10, 0.5, False, 10), with_marginals=True)
    compare("with neighbours, ten times the size", random_graphs(5, 0.5, True, 10))


def joint_features(template, labels, weights):
    chosen = np.zeros(template.offsets[-1], bool)
    chosen[template.offsets[:-1] + labels] = True
    active = np.concatenate([chosen, chosen[template.pairs].all(axis=1)])[template.target]
    return np.bincount(template.weight, template.feature * active, weights)


def structured_svm(examples, start, passes=5):
    """Block-coordinate Frank-Wolfe, with pytoulbar2 as the loss-augmented oracle.

    Returns the weights, and the seconds that pytoulbar2 spent on solving.
    """
    weights, seconds = start.copy(), 0
    blocks = np.zeros((len(examples), len(start)))
    losses = np.zeros(len(examples))
    for index in np.tile(np.arange(len(examples)), passes):
        example = examples[index]
        graph = example.template.at(weights)
        graph.unaries += example.loss
        problem, began = toulbar2_problem(*written_out(graph)), time.perf_counter()
        worst = np.array(problem.Solve()[0])
        seconds += time.perf_counter() - began
        truth = np.where(example.truth < 0, worst, example.truth)
        corner = np.subtract(
            *(joint_features(example.template, y, len(start)) for y in (truth, worst))
        )
        loss = (
            example.loss[graph.offsets[:-1] + worst].sum()
            - example.loss[graph.offsets[:-1] + truth].sum()
        )
        away = blocks[index] - corner
        step = np.clip((away @ weights - losses[index] + loss) / (away @ away + 1e-9), 0, 1)
        weights -= step * away
        blocks[index] -= step * away
        losses[index] += step * (loss - losses[index])
    return weights, seconds


def learning():
    split = steps("msrc") / "test"
    roles, model = read_by_id(split / "roles.parquet", Role), split / "crf/full.parquet"
    data = TrainingSet(
        stored(split / "evidence/train.parquet", Evidence),
        stored(split / "truth.parquet", Truth),
        training_folds(roles),
        read_records(split / "presence_tree.parquet", PresenceTree),
        read_records(split / "scene_table.parquet", SceneTable),
    )
    settings = JointSettings(**read_metadata(model)["settings"])
    layout = Weights(len(CLASSES))
    examples = holistic_examples(data, read_record(model, JointModel).crf.structure, settings)
    train = [example for example, fold in zip(examples, data.fold, strict=True) if fold]
    l2 = np.where(layout.per_class, settings.class_l2, settings.l2)

    def accuracy(weights):
        right = 0
        for index in np.flatnonzero(data.fold == 0):
            areas = data.truth[index].class_areas
            labels = solve(examples[index].template.at(weights)).labels
            right = right + np.array(
                [areas[np.arange(len(areas)), labels[: len(areas)]].sum(), areas.sum()]
            )
        return f"{100 * right[0] / right[1]:.1f}"

    learn(train[:2], layout.start)
    learned = learn(train, layout.start, l2=l2, lower=layout.lowest)
    weights, seconds = structured_svm(train, layout.start)
    note = f"(converged: {learned.converged}; held-out pixels {accuracy(learned.weights)}"
    note += f" against {accuracy(weights)})"
    report(f"learning on {len(train)} graphs", learned.seconds[-1], "structured SVM", seconds, note)
    learned = learn(train * 10, layout.start, l2=l2, lower=layout.lowest)
    report(
        "learning on ten times the graphs",
        learned.seconds[-1],
        note=f"(converged: {learned.converged})",
    )
