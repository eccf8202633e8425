"""Training a second layer: its penalty, its round of feedback and its links.

Held-out outputs alone do not make a score honest. The other folds' outputs have seen a fold's
labels, and a second layer can learn to read them there. So the whole training runs once more
without each fold, and every choice rests on the folds that were kept outside.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holistic.cascade.chains import Chains, Run
from holistic.cascade.corrections import Corrections
from holistic.cascade.first_layer import StackingSet
from holistic.cascade.refits import Refits
from holistic.cascade.stack import Stack
from holistic.cascade.training import Training
from holistic.folds import ALL
from holistic.learners.linear import moments

_LASSO = np.geomspace(0.3, 0.001, 12)
_LASSO_STAGES = (7, 9, len(_LASSO))
"""Small penalties are slow to fit, so the grid is tried up to each of these lengths in turn."""
_RIDGE = np.geomspace(300, 0.003, 11)
_PROHIBITIVE = 1e6
"""A penalty that leaves every weight at its prior."""
_SURE_GAIN = 2
"""In standard errors. With few images, some penalty gains by chance."""
_MILD_RIDGE = 3.0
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
    return float(chains.targets.std()) or 1.0


def _standard_error(differences: np.ndarray) -> float:
    return float(differences.std()) / len(differences) ** 0.5


def _best_penalty(chains: Chains, runs: Sequence[Run]) -> float:
    """Walk down from a penalty that gives back the base model, while the error still falls.

    A kernel machine's answer stands unless the best penalty improves on it beyond doubt.
    """
    grid = _LASSO * _spread(chains) if chains.sparse else _RIDGE
    for end in _LASSO_STAGES if chains.sparse else (len(grid),):
        losses = _losses(chains, runs, grid[:end])
        if (best := losses.mean(axis=1).argmin()) < end - 1:
            break
    if chains.has_kernel:
        gain = _losses(chains, runs, np.array([_PROHIBITIVE]))[0] - losses[best]
        if gain.mean() < _SURE_GAIN * _standard_error(gain):
            return _PROHIBITIVE
    return float(grid[best])


def _prune(chains: Chains, runs: Sequence[Run], penalty: np.ndarray) -> None:
    """Drop links, the weakest first, while the loss stays within one standard error."""
    (whole,) = _losses(chains, runs, penalty)
    (weights,) = chains.path(penalty)
    helpers = chains.spans[1 : len(chains.sources)]
    for span in sorted(helpers, key=lambda span: np.abs(weights[span]).sum()):
        chains.used[span] = False
        cost = _losses(chains, runs, penalty)[0] - whole
        allowed = max(_standard_error(cost), _WORTHWHILE * whole.mean())
        chains.used[span] = cost.mean() > allowed


def _offset_and_unit(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of a single output. Several stand for classes, as -1 and 1."""
    if targets.shape[2] > 1:
        return np.zeros(1, np.float32), np.ones(1, np.float32)
    return moments(targets.reshape(-1, 1))


def _best_round(
    chains: Chains, feedback: Corrections, runs: list[Run], rounds: int, penalty: float
) -> tuple[int, list[Run], list[float]]:
    """The round with the least error on the folds kept outside, its runs, and every error."""
    best = runs
    best_round = 0
    losses = [_losses(chains, runs, np.array([penalty])).mean()]
    while len(losses) <= min(rounds, best_round + _PATIENCE):
        runs = [feedback.advance(chains, run, penalty) for run in runs]
        losses.append(_losses(chains, runs, np.array([penalty])).mean())
        if losses[-1] < (1 - _WORTHWHILE) * losses[best_round]:
            best = runs
            best_round = len(losses) - 1
    return best_round, best, losses


def train_stack(
    evidence: StackingSet, training: Training, refits: Refits | None = None
) -> tuple[Stack, list[np.ndarray]]:
    """Train a second layer (Eq. 5 of Li et al.) on the standardised target.

    Args:
        evidence: the first layer's outputs.
        training: the switches.
        refits: feedback then changes these modules, in place of correcting their outputs. It
            cannot be undone, so `training` must not choose a round.

    Returns:
        The stack in the target's own unit, and each of its links' inputs in training.
    """
    offset, unit = _offset_and_unit(evidence.targets)
    penalty_unit = unit.item() if training.sparse else 1.0
    given = training.penalty / penalty_unit if training.penalty else None
    chains = Chains(evidence, training, offset, unit)
    corrections = Corrections(training.seed)
    runs = [chains.start(int(fold)) for fold in np.unique(evidence.fold)]
    chosen = during = given or _best_penalty(chains, runs)
    rounds = training.rounds if chains.sources else 0
    losses: list[float] = []
    if training.choose_round:
        if rounds:
            during = min(chosen, _MILD_LASSO * _spread(chains) if chains.sparse else _MILD_RIDGE)
        rounds, runs, losses = _best_round(chains, corrections, runs, rounds, during)
    final = chains.start(ALL, training.on_latents and rounds > 0)
    for _ in range(rounds):
        final = (refits or corrections).advance(chains, final, during)
    if rounds and training.choose_round:
        chosen = given or _best_penalty(chains, runs)
    if chosen == _PROHIBITIVE:
        chains.used[1:] = False  # A ridge would leave tiny weights.
    elif training.sparse and training.drop_links and chains.sources:
        _prune(chains, runs, np.array([chosen]))
    chains.load(final)
    weights = chains.path(np.array([chosen]))[0] * unit
    links, inputs = [], []
    for link, span in zip(corrections.attached(chains.links, final), chains.spans, strict=True):
        if weights[span].any():
            links.append(replace(link, weights=weights[span]))
            inputs.append(chains.inputs[..., span])
    stack = Stack(
        target=evidence.target,
        links=links,
        bias=weights[0] + offset,
        penalty=chosen * penalty_unit,
        round=rounds if any(link.correction for link in links) or refits else 0,
        losses=np.array(losses) * unit**2,
        inputs=int(chains.offered.sum()) - 1,
    )
    return stack, inputs
