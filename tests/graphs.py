"""Random graphs and slow, obvious answers for them. The benchmarks use them too."""

import itertools

import numpy as np
import pytoulbar2


def random_table(rng, rows, columns, coupling):
    kind = rng.choice(["dense", "potts", "single", "positive", "zero"])
    table = np.zeros((rows, columns))
    if kind == "dense":
        table = rng.normal(size=(rows, columns))
    elif kind == "potts":
        table = np.eye(rows, columns) * rng.normal()
    elif kind == "single":
        table[rng.integers(rows), rng.integers(columns)] = rng.normal()
    elif kind == "positive":
        table = rng.random((rows, columns)) * (rng.random((rows, columns)) < 0.3)
    return coupling * table + rng.normal()


def small_graph(rng, coupling=1.0, forest=False, nodes=6):
    sizes = rng.integers(1, 5, nodes)
    if forest:
        names = rng.permutation(nodes)
        edges = [(names[i], names[rng.integers(i)]) for i in range(1, nodes) if rng.random() < 0.9]
    else:
        edges = [pair for pair in itertools.permutations(range(nodes), 2) if rng.random() < 0.4]
    tables = [random_table(rng, sizes[a], sizes[b], coupling) for a, b in edges]
    return [rng.normal(size=size) for size in sizes], edges, tables


def paper_graph(rng, coupling, neighbours=False, times=1):
    """65 segments, 19 super-segments and 11 boxes, so many `times`, with presence and a scene."""
    segments, regions, boxes, classes, scenes = 65 * times, 84 * times, 11 * times, 21, 20
    unaries, edges, tables = [], [], []

    def link(first, second, table):
        edges.append((first, second))
        tables.append(coupling * table)

    def single(first, second, row, column, value):
        table = np.zeros((len(unaries[first]), len(unaries[second])))
        table[row, column] = value
        link(first, second, table)

    unaries += [2 * rng.normal(size=classes) for _ in range(regions)]
    unaries += [rng.normal(size=2) for _ in range(classes)] + [rng.normal(size=scenes)]
    unaries += [rng.normal(size=2) for _ in range(boxes)]
    for segment in range(segments):
        link(segment, segments + segment * 19 // 65, np.eye(classes) - 1)
        for other in (segment + 1, segment + 8) if neighbours else ():
            if other < segments:
                link(segment, other, rng.random() * (np.eye(classes) - 1))
    for label in range(classes):
        for supersegment in range(segments, regions):
            single(supersegment, regions + label, label, 0, -2)
        if label:
            link(regions + rng.integers(label), regions + label, 0.5 * rng.normal(size=(2, 2)))
        link(regions + classes, regions + label, np.outer(rng.normal(size=scenes), [0, 0.5]))
    for box in range(len(unaries) - boxes, len(unaries)):
        label = rng.integers(classes)
        single(box, regions + label, 1, 0, -2)
        for segment in rng.choice(segments, 8, replace=False):
            single(segment, box, label, 1, rng.random())
    return unaries, edges, tables


def potts_grid(rng, side, labels):
    """Noisy evidence of square patches of one label, with a Potts table between neighbours."""
    patch = np.arange(side) // 20
    truth = rng.integers(labels, size=(patch[-1] + 1,) * 2)[patch][:, patch].ravel()
    unaries = rng.normal(size=(side * side, labels)) + 1.5 * np.eye(labels)[truth]
    node = np.arange(side * side).reshape(side, side)
    across = np.column_stack([node[:, :-1].ravel(), node[:, 1:].ravel()])
    down = np.column_stack([node[:-1].ravel(), node[1:].ravel()])
    edges = np.vstack([across, down])
    return unaries, edges, [np.eye(labels) - 1] * len(edges)


def all_scores(unaries, edges, tables):
    """The score of every labelling, with an axis for each node."""
    labels = np.indices([len(unary) for unary in unaries])
    total = sum(unary[label] for unary, label in zip(unaries, labels, strict=True))
    return total + sum(t[labels[a], labels[b]] for (a, b), t in zip(edges, tables, strict=True))


def toulbar2_problem(unaries, edges, tables):
    problem = pytoulbar2.CFN(resolution=6)
    for node, unary in enumerate(unaries):
        problem.AddVariable(f"v{node}", range(len(unary)))
        problem.AddFunction([node], (-unary).tolist())
    for (first, second), table in zip(edges, tables, strict=True):
        problem.AddFunction([int(first), int(second)], (-table).ravel().tolist())
    return problem
