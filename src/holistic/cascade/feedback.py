"""Training a second layer: its penalty, its round of feedback and its links.

Held-out outputs alone do not make a score honest. The other folds' outputs have seen a fold's
labels, and a second layer can learn to read them there. So the whole training runs once more
without each fold, and every choice rests on the folds that were kept outside.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holistic.cascade.chains import Chains, Run
from holistic.cascade.first_layer import StackingSet
from holistic.cascade.stack import Stack
from holistic.folds import ALL
from holistic.learners.linear import Linear

_LASSO = np.geomspace(0.3, 0.001, 12)
_RIDGE = np.geomspace(300, 0.003, 11)
_MILD_LASSO = 0.015
"""The most that lambda may be during feedback: a link without weight would never get any."""
_PATIENCE = 2
_WORTHWHILE = 2e-3
"""A round must lower the error by this share to count as better."""


def _losses(chains: Chains, runs: Sequence[Run], penalties: np.ndarray) -> np.ndarray:
    """Each image's error (penalties, images), from the run that it was kept outside of."""
    parts = []
    for run in runs:
        chains.load(run)
        parts.append(chains.regression.losses(chains.path(penalties, run.outside), run.outside))
    return np.hstack(parts)


def _best_penalty(chains: Chains, runs: Sequence[Run]) -> float:
    """Walk down from a penalty that gives back the base model, while the error still falls."""
    grid = _LASSO * chains.evidence.targets.std() if chains.sparse else _RIDGE
    for end in (7, 9, len(grid)) if chains.sparse else (len(grid),):
        if (best := _losses(chains, runs, grid[:end]).mean(axis=1).argmin()) < end - 1:
            break
    return float(grid[best])


def _prune(chains: Chains, runs: Sequence[Run], penalty: np.ndarray) -> None:
    """Drop links, the weakest first, while the loss stays within one standard error."""
    (whole,), (weights,) = _losses(chains, runs, penalty), chains.path(penalty)
    for span in sorted(
        chains.spans[1 : len(chains.sources)], key=lambda s: np.abs(weights[s]).sum()
    ):
        chains.used[span] = False
        cost = _losses(chains, runs, penalty)[0] - whole
        allowed = max(cost.std() / len(cost) ** 0.5, _WORTHWHILE * whole.mean())
        chains.used[span] = cost.mean() > allowed


def train_stack(
    evidence: StackingSet,
    *,
    all_features: bool,
    sparse: bool,
    rounds: int,
    penalty: float | None,
    seed: int,
) -> tuple[Stack, list[np.ndarray]]:
    """The stack, and its links' held-out inputs. Round 0 has no feedback."""
    chains = Chains(evidence, all_features, sparse, seed)
    runs = best = [chains.start(int(fold)) for fold in np.unique(evidence.fold)]
    chosen = penalty or _best_penalty(chains, runs)
    mild = min(chosen, _MILD_LASSO * float(evidence.targets.std())) if sparse else chosen
    losses, kept = [_losses(chains, runs, np.array([mild if rounds else chosen])).mean()], 0
    while chains.sources and len(losses) <= min(rounds, kept + _PATIENCE):
        runs = [chains.advance(run, mild) for run in runs]
        losses.append(_losses(chains, runs, np.array([mild])).mean())
        if losses[-1] < (1 - _WORTHWHILE) * losses[kept]:
            best, kept = runs, len(losses) - 1
    final = chains.start(ALL)
    for _ in range(kept):
        final = chains.advance(final, mild)
    chosen = (penalty or _best_penalty(chains, best)) if kept else chosen
    if sparse and chains.sources:
        _prune(chains, best, np.array([chosen]))
    chains.load(final)
    (weights,), links, held_out = chains.path(np.array([chosen])), [], []
    for index, (link, span) in enumerate(zip(chains.links, chains.spans, strict=True)):
        if (correction := final.corrections[index]) is not None:
            model = Linear(correction, np.zeros(correction.shape[1], np.float32))
            link = replace(link, basis=chains.correctors[index].basis, correction=model)
        if weights[span].any():
            links.append(replace(link, weights=weights[span]))
            held_out.append(chains.inputs[..., span])
    return Stack(
        evidence.target, links, weights[0], chosen, kept, np.array(losses), len(weights) - 1
    ), held_out
