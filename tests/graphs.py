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


def paper_graph(rng, coupling, neighbours=False, classes=21, scenes=20):
    """65 segments, 19 super-segments, presence, a scene and 11 boxes."""
    unaries, edges, tables = [], [], []

    def link(first, second, table):
        edges.append((first, second))
        tables.append(coupling * table)

    def single(first, second, row, column, value):
        table = np.zeros((len(unaries[first]), len(unaries[second])))
        table[row, column] = value
        link(first, second, table)

    unaries += [2 * rng.normal(size=classes) for _ in range(84)]
    unaries += [rng.normal(size=2) for _ in range(classes)] + [rng.normal(size=scenes)]
    unaries += [rng.normal(size=2) for _ in range(11)]
    for segment in range(65):
        link(segment, 65 + segment * 19 // 65, np.eye(classes) - 1)
        for other in (segment + 1, segment + 8) if neighbours else ():
            if other < 65:
                link(segment, other, rng.random() * (np.eye(classes) - 1))
    for label in range(classes):
        for supersegment in range(65, 84):
            single(supersegment, 84 + label, label, 0, -2)
        if label:
            link(84 + rng.integers(label), 84 + label, 0.5 * rng.normal(size=(2, 2)))
        link(84 + classes, 84 + label, np.outer(rng.normal(size=scenes), [0, 0.5]))
    for box in range(85 + classes, 96 + classes):
        label = rng.integers(classes)
        single(box, 84 + label, 1, 0, -2)
        for segment in rng.choice(65, 8, replace=False):
            single(segment, box, label, 1, rng.random())
    return unaries, edges, tables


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
