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
from holistic.learners.linear import Linear, moments

_LASSO = np.geomspace(0.3, 0.001, 12)
_LASSO_STAGES = (7, 9, len(_LASSO))
"""Small penalties are slow to fit, so the grid is tried up to each of these lengths in turn."""
_RIDGE = np.geomspace(300, 0.003, 11)
_MILD_LASSO = 0.015
"""The most that lambda may be during feedback: a link without weight would never get any."""
_PATIENCE = 2
"""Feedback stops after this many rounds without a better one."""
_WORTHWHILE = 2e-3
"""A round must lower the error by this share to count as better."""


def _losses(chains: Chains, runs: Sequence[Run], penalties: np.ndarray) -> np.ndarray:
    """Each image's error (penalties, images), from the run that it was kept outside of."""
    parts = []
    for run in runs:
        chains.load(run)
        parts.append(chains.regression.losses(chains.path(penalties, run.outside), run.outside))
    return np.hstack(parts)


def _spread(chains: Chains) -> float:
    """The unit of L1 penalties. A constant target has none of its own."""
    return float(chains.evidence.targets.std()) or 1.0


def _best_penalty(chains: Chains, runs: Sequence[Run]) -> float:
    """Walk down from a penalty that gives back the base model, while the error still falls."""
    grid = _LASSO * _spread(chains) if chains.sparse else _RIDGE
    for end in _LASSO_STAGES if chains.sparse else (len(grid),):
        if (best := _losses(chains, runs, grid[:end]).mean(axis=1).argmin()) < end - 1:
            break
    return float(grid[best])


def _prune(chains: Chains, runs: Sequence[Run], penalty: np.ndarray) -> None:
    """Drop links, the weakest first, while the loss stays within one standard error."""
    (whole,) = _losses(chains, runs, penalty)
    (weights,) = chains.path(penalty)
    helpers = chains.spans[1 : len(chains.sources)]
    for span in sorted(helpers, key=lambda span: np.abs(weights[span]).sum()):
        chains.used[span] = False
        cost = _losses(chains, runs, penalty)[0] - whole
        allowed = max(cost.std() / len(cost) ** 0.5, _WORTHWHILE * whole.mean())
        chains.used[span] = cost.mean() > allowed


def _offset_and_unit(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of a single output. Several stand for classes, as -1 and 1."""
    if targets.shape[2] > 1:
        return np.zeros(1, np.float32), np.ones(1, np.float32)
    return moments(targets.reshape(-1, 1))


def train_stack(
    evidence: StackingSet,
    *,
    all_features: bool,
    sparse: bool,
    rounds: int,
    penalty: float | None,
    seed: int,
) -> tuple[Stack, list[np.ndarray]]:
    """Train a second layer (Eq. 5 of Li et al.) on the standardised target.

    Args:
        evidence: the first layer's held-out outputs.
        all_features: use every task's features in place of its module's outputs.
        sparse: an L1 penalty and dropping of links; else ridge.
        rounds: the most rounds of feedback. Round 0 has none.
        penalty: lambda, or None to choose it. An L1 penalty is in the target's unit.
        seed: for the landmarks of the corrections.

    Returns:
        The stack in the target's own unit, and each of its links' held-out inputs.
    """
    offset, unit = _offset_and_unit(evidence.targets)
    targets = ((evidence.targets - offset) / unit).astype(np.float32)
    penalty_unit = unit.item() if sparse else 1.0
    given = penalty / penalty_unit if penalty else None
    chains = Chains(replace(evidence, targets=targets), all_features, sparse, seed)
    runs = best = [chains.start(int(fold)) for fold in np.unique(evidence.fold)]
    chosen = given or _best_penalty(chains, runs)
    mild = min(chosen, _MILD_LASSO * _spread(chains)) if sparse else chosen
    losses = [_losses(chains, runs, np.array([mild if rounds else chosen])).mean()]
    best_round = 0
    while chains.sources and len(losses) <= min(rounds, best_round + _PATIENCE):
        runs = [chains.advance(run, mild) for run in runs]
        losses.append(_losses(chains, runs, np.array([mild])).mean())
        if losses[-1] < (1 - _WORTHWHILE) * losses[best_round]:
            best = runs
            best_round = len(losses) - 1
    final = chains.start(ALL)
    for _ in range(best_round):
        final = chains.advance(final, mild)
    if best_round:
        chosen = given or _best_penalty(chains, best)
    if sparse and chains.sources:
        _prune(chains, best, np.array([chosen]))
    chains.load(final)
    weights = chains.path(np.array([chosen]))[0] * unit
    links, held_out = [], []
    for index, (link, span) in enumerate(zip(chains.links, chains.spans, strict=True)):
        if (correction := final.corrections[index]) is not None:
            model = Linear(correction, np.zeros(correction.shape[1], np.float32))
            link = replace(link, basis=chains.correctors[index].basis, correction=model)
        if weights[span].any():
            links.append(replace(link, weights=weights[span]))
            held_out.append(chains.inputs[..., span])
    stack = Stack(
        target=evidence.target,
        links=links,
        bias=weights[0] + offset,
        penalty=chosen * penalty_unit,
        round=best_round,
        losses=np.array(losses) * unit**2,
        inputs=len(weights) - 1,
    )
    return stack, held_out
