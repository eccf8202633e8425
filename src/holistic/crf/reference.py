"""The engine's two kinds of message passing in plain numpy, on dense tables, to be read.

Nothing else in the package uses this module. The tests check the packed kernels against it.

Throughout, `unaries` has a 1-D array of scores for each node. `tables` maps an edge, as a pair of
nodes, to its scores, with a row for each label of the first node.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import logsumexp, softmax

Edge = tuple[int, int]
Tables = Mapping[Edge, np.ndarray]


class _Messages:
    """A vector for each edge and each of its two nodes, which moves scores from edge to node.

    Whatever the messages, each labelling keeps its total score: they only reparametrise.
    """

    def __init__(self, unaries: Sequence[np.ndarray], tables: Tables) -> None:
        self._unaries = unaries
        self._tables = tables
        self.to = {(edge, node): np.zeros(len(unaries[node])) for edge in tables for node in edge}

    def edges_of(self, node: int) -> list[Edge]:
        return [edge for edge in self._tables if node in edge]

    def node_scores(self, node: int) -> np.ndarray:
        return self._unaries[node] + sum(self.to[edge, node] for edge in self.edges_of(node))

    def edge_scores(self, edge: Edge, rows: int) -> np.ndarray:
        """With a row for each label of the node `rows`."""
        first, second = edge
        table = self._tables[edge] - self.to[edge, first][:, None] - self.to[edge, second]
        return table if rows == first else table.T


def convex_marginals(
    unaries: Sequence[np.ndarray],
    tables: Tables,
    epsilon: float = 1.0,
    counts: tuple[float, float] = (1.0, 1.0),
    sweeps: int = 200,
) -> tuple[list[np.ndarray], float]:
    """Convex belief propagation, the inference of Yao, Fidler and Urtasun (section 3.5).

    Over beliefs whose edges agree with their nodes, it maximises

        expected score + epsilon * (node count * node entropies + edge count * edge entropies).

    The dual of that is a sum of soft maxima, one for each node and edge. Each update minimises it
    over all the messages to one node, which makes that node's edges agree with it.

    Returns:
        Each node's belief, and the dual's value. `marginals` with `counts` converges to the same.
    """
    messages = _Messages(unaries, tables)
    node_temperature, edge_temperature = epsilon * np.array(counts)
    for _ in range(sweeps):
        for node in range(len(unaries)):
            edges = messages.edges_of(node)
            # Each edge gives the node all that it says about it...
            for edge in edges:
                scores = messages.edge_scores(edge, node) / edge_temperature
                messages.to[edge, node] += edge_temperature * logsumexp(scores, axis=1)
            # ...and the node shares the sum out again, in proportion to the counting numbers.
            share = edge_temperature / (node_temperature + len(edges) * edge_temperature)
            gathered = messages.node_scores(node)
            for edge in edges:
                messages.to[edge, node] -= share * gathered
    nodes = [messages.node_scores(node) / node_temperature for node in range(len(unaries))]
    pairs = [messages.edge_scores(edge, edge[0]) / edge_temperature for edge in tables]
    dual = node_temperature * sum(map(logsumexp, nodes))
    dual += edge_temperature * sum(map(logsumexp, pairs))
    return [softmax(scores) for scores in nodes], float(dual)


def conditional_marginals(
    unaries: Sequence[np.ndarray], tables: Tables, epsilon: float = 1.0
) -> tuple[list[np.ndarray], float]:
    """The default of `marginals`: a sum of conditional entropies (Globerson and Jaakkola).

    Each edge is (child, parent), with the child the lower number. A child of `n` parents counts
    `H(child | parent) / n` for each, and a node without parents `H(node)`. This is exact if no
    child has two parents. Otherwise, messages divide the child's scores among its parents: the
    kernels in `passes` are `bound_and_gradient` below, and those in `messages` its minimiser.

    Returns:
        Each node's belief, and an upper bound on `epsilon * log sum exp(score / epsilon)`.
    """
    from scipy.optimize import minimize

    nodes = range(len(unaries))
    upwards = [[edge for edge in tables if edge[0] == node] for node in nodes]
    ends = np.cumsum([0, *(len(unaries[child]) for child, _ in tables)])
    beliefs = [np.zeros(0) for _ in nodes]

    def bound_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        message = dict(zip(tables, np.split(flat, ends[1:]), strict=False))
        scores = [unary / epsilon for unary in unaries]
        conditional = {}
        bound = 0.0
        for node in nodes:  # Upwards: sum each child out, once for each parent.
            edges = upwards[node]
            if not edges:
                bound += logsumexp(scores[node])
            for edge in edges:
                count = 1 / len(edges)
                share = message[edge] + count * (scores[node] - sum(message[e] for e in edges))
                logits = (share[:, None] + tables[edge] / epsilon) / count
                scores[edge[1]] = scores[edge[1]] + count * logsumexp(logits, axis=0)
                conditional[edge] = softmax(logits, axis=0)
        disagreement: dict[Edge, np.ndarray] = {}
        for node in reversed(nodes):  # Downwards: each parent implies a belief about its child.
            implied = {edge: conditional[edge] @ beliefs[edge[1]] for edge in upwards[node]}
            beliefs[node] = np.mean([*implied.values()] or [softmax(scores[node])], axis=0)
            disagreement |= {edge: belief - beliefs[node] for edge, belief in implied.items()}
        return bound, np.concatenate([np.zeros(0), *(disagreement[edge] for edge in tables)])

    best = np.zeros(ends[-1])
    if tables:
        best = minimize(bound_and_gradient, best, jac=True, method="BFGS").x
    bound, _ = bound_and_gradient(best)
    return beliefs, epsilon * bound


def trws_bound(unaries: Sequence[np.ndarray], tables: Tables, sweeps: int = 200) -> float:
    """An upper bound on the best score by sequential tree-reweighted messages (Kolmogorov).

    A sweep visits the nodes forwards, then backwards. Each node gathers its edges' max-marginals,
    and passes equal shares on to its edges ahead. The bound is the sum of every node's and edge's
    best score. The kernels in `trws` skip the labels that an edge's entries do not touch, so they
    take other steps, but reach the same bound on trees and on binary graphs.
    """
    messages = _Messages(unaries, tables)
    nodes = range(len(unaries))
    for direction in [1, -1] * sweeps:
        for node in nodes[::direction]:
            edges = messages.edges_of(node)
            for edge in edges:
                messages.to[edge, node] += messages.edge_scores(edge, node).max(axis=1)
            ahead = [edge for edge in edges if direction * (sum(edge) - 2 * node) > 0]
            chains = max(len(ahead), len(edges) - len(ahead))
            gathered = messages.node_scores(node)
            for edge in ahead:
                messages.to[edge, node] -= gathered / chains
    bound = sum(messages.node_scores(node).max() for node in nodes)
    return float(bound + sum(messages.edge_scores(edge, edge[0]).max() for edge in tables))
