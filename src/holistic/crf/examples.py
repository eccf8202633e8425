"""A training example, and the graphs that learning derives from it."""

from dataclasses import dataclass, replace

import numpy as np

from holistic.crf.exact import ExactScores
from holistic.crf.graph import Graph, Terms
from holistic.crf.indexing import integers, merge_pairs, offsets_of, owners
from holistic.crf.template import FIXED, Template

LEFT_OUT = -1
"""As a node's truth: the node and its edges are deleted."""
HIDDEN = -2
"""As a node's truth: the node is unobserved, and learning sums over its labels."""

_CAP = 10_000
"""Fixed costs are capped at this many times the other scores, which then cannot make them up."""


@dataclass(frozen=True)
class Example:
    """A graph to learn from.

    Attributes:
        template: its potentials.
        truth: each node's true label (nodes,), or -1 to leave it out, or `HIDDEN` to sum it out.
        loss: the loss of choosing each label, (labels,).
        allowed: a mask (labels,) of those that hidden nodes may have. By default, all.
    """

    template: Template
    truth: np.ndarray
    loss: np.ndarray | None = None
    allowed: np.ndarray | None = None

    @property
    def possible(self) -> np.ndarray:
        """A mask of the labels that agree with the truth."""
        offsets = self.template.offsets
        owner = owners(offsets)
        hidden = (self.truth[owner] == HIDDEN) & (True if self.allowed is None else self.allowed)
        return hidden | (self.truth[owner] == np.arange(len(owner)) - offsets[owner])


def _restricted(template: Template, alive: np.ndarray, decided: np.ndarray) -> Template:
    """Over the labels that are `alive`. A pair with a `decided` label scores on its other one."""
    first, second = template.pairs.T
    both_alive = alive[first] & alive[second]
    stays = both_alive & ~decided[first] & ~decided[second]
    renumbered = np.cumsum(np.concatenate([alive, stays])) - 1
    other_label = renumbered[np.where(decided[second], first, second)]
    renumbered[len(alive) :] = np.where(stays, renumbered[len(alive) :], other_label)
    used = np.concatenate([alive, both_alive])[template.target]
    sizes = np.bincount(owners(template.offsets)[alive])
    return Template(
        offsets_of(sizes[sizes > 0]),
        renumbered[template.pairs[stays]],
        renumbered[template.target[used]],
        template.weight[used],
        template.feature[used],
    )


def given_truth(example: Example) -> Template:
    """The graph over the labels that agree with the truth. Only hidden nodes keep their edges."""
    possible = example.possible
    owner = owners(example.template.offsets)
    decided = (np.bincount(owner, possible) == 1)[owner]
    return _restricted(example.template, possible, decided)


def checked(example: Example, weights: int) -> Example:
    """The example in arrays, with a loss, and without the nodes that are left out."""
    template = example.template
    truth = integers(example.truth, "an example's truth")
    sizes = np.diff(template.offsets)
    labels = int(template.offsets[-1])
    loss = np.zeros(labels) if example.loss is None else np.asarray(example.loss, float)
    allowed = np.ones(labels, bool) if example.allowed is None else np.asarray(example.allowed)
    if truth.shape != sizes.shape or (truth >= sizes).any() or (truth < HIDDEN).any():
        raise ValueError("an example's truth must give each node one of its labels, -1 or HIDDEN")
    if template.weight.max(initial=FIXED) >= weights:
        raise ValueError(f"a potential uses weight {template.weight.max()} of only {weights}")
    if loss.shape != (labels,):
        raise ValueError(f"an example's loss must have shape ({labels},), not {loss.shape}")
    if allowed.shape != (labels,) or allowed.dtype != bool:
        raise ValueError(f"an example's allowed labels must be a mask of shape ({labels},)")
    owner = owners(template.offsets)
    if not np.bincount(owner, allowed)[truth == HIDDEN].all():
        raise ValueError("each hidden node needs an allowed label")
    kept = (truth != LEFT_OUT)[owner]
    if not np.isfinite(loss[kept]).all():
        raise ValueError("an example's loss must be finite")
    if not kept.all():
        template = _restricted(template, kept, np.zeros(labels, bool))
    return Example(template, truth[truth != LEFT_OUT], loss[kept], allowed[kept])


def with_capped_constraints(example: Example, weights: np.ndarray, epsilon: float) -> Example:
    """A `checked` example in which -inf and other huge fixed scores are of a workable size.

    That size follows from the loss, the temperature and the other scores at the given `weights`.
    """
    template = example.template
    fixed = template.weight == FIXED
    if not fixed.any():
        return example
    others = template.feature[~fixed] * weights[template.weight[~fixed]]
    cap = _CAP * np.abs(np.concatenate([[epsilon], others, example.loss], axis=None)).max()
    if np.abs(template.feature[fixed]).max() <= cap:
        return example
    terms = Terms(template.pairs, template.target[fixed], template.feature[fixed], np.zeros(0))
    scores = ExactScores(Graph.from_terms(template.offsets, terms), margin=cap)
    labels = int(template.offsets[-1])
    costs = scores.costs(np.ones(labels, bool))
    unavoidable = costs.ceiling - scores.costs(example.possible).ceiling
    if unavoidable >= scores.in_units(cap / 2):
        raise ValueError("an example's truth is forbidden, or pays a huge fixed penalty")
    capped = costs.capped(scores.in_units(cap))
    pairs, position = merge_pairs(template.offsets, np.vstack([template.pairs, capped.pairs]))
    targets = np.concatenate([np.arange(labels), labels + position])
    of_capped = np.concatenate([targets[:labels], targets[labels + len(template.pairs) :]])
    template = Template(
        template.offsets,
        pairs,
        np.concatenate([targets[template.target[~fixed]], of_capped]),
        np.concatenate([template.weight[~fixed], np.full(len(of_capped), FIXED)]),
        np.concatenate([template.feature[~fixed], cap * capped.unaries, cap * capped.values]),
    )
    return replace(example, template=template)
