"""Rounds of feedback, with one chain of first-layer corrections for each inner fold."""

import itertools
from dataclasses import dataclass

import numpy as np

from holistic.cascade.corrections import Corrector
from holistic.cascade.first_layer import StackingSet, TaskOutputs
from holistic.cascade.latents import latent_shifts
from holistic.cascade.second_layer import Regression
from holistic.cascade.stack import Link
from holistic.cascade.views import crossed
from holistic.folds import ALL, FOLDS
from holistic.learners.linear import moments

_STEP_SHARE = 0.7
"""Of the step that is best on held-out images, since later rounds follow."""
_LEAST_NOISE = 1e-9
"""The variance of the label's Gaussian in Eq. 6 must be positive, even after a perfect fit."""


@dataclass(frozen=True)
class Run:
    """A whole training, from which the fold `outside` is kept, after some rounds.

    `outputs` has each link's (chains, images, points, values); `corrections` are the last chain's.
    """

    outside: int
    outputs: list[np.ndarray]
    corrections: list[np.ndarray | None]


def _standardised(source: TaskOutputs, raw: bool) -> tuple[Link, np.ndarray]:
    values = source.features if raw else source.outputs
    mean, spread = moments((values if raw else values[ALL]).reshape(-1, values.shape[-1]))
    link = Link(source.name, raw, mean, spread, np.zeros(0))
    scaled = link.standardised(values)
    return link, scaled if raw else np.broadcast_to(scaled, (len(FOLDS), *scaled.shape[1:]))


class Chains:
    """Columns are the intercept, the target's own output, the other outputs, then raw features."""

    def __init__(self, evidence: StackingSet, all_features: bool, sparse: bool, seed: int) -> None:
        self.evidence = evidence
        self.sparse = sparse
        self._seed = seed
        ordered = sorted(evidence.sources, key=lambda source: source.name != evidence.target)
        self.sources = [] if all_features else ordered
        scored = [_standardised(source, raw=False) for source in self.sources]
        raw = [_standardised(s, raw=True) for s in (ordered if all_features else ordered[:1])]
        self.links = [link for link, _ in scored + raw]
        self._start = [values for _, values in scored]
        blocks = self._columns(self._start, None)
        sites = evidence.bases.shape[:2]
        blocks += [np.broadcast_to(values, (*sites, values.shape[2])) for _, values in raw]
        ends = np.cumsum([block.shape[2] for block in blocks]).tolist()
        self.spans = [slice(*pair) for pair in itertools.pairwise(ends)]
        self.inputs = np.concatenate(blocks, axis=2)
        self._fixed = ends[len(scored)]
        free = ends[min(1, len(scored))]
        self.regression = Regression(
            self.inputs, evidence.targets, evidence.fold, free, self._fixed
        )
        self.used = np.ones(ends[-1], bool)
        self.correctors: list[Corrector] = []

    def start(self, outside: int) -> Run:
        """Round 0 of the training that never sees the fold `outside`."""
        outputs = [
            v if outside == ALL else np.broadcast_to(v[outside], v.shape) for v in self._start
        ]
        return Run(outside, outputs, [None] * len(self.links))

    def _columns(self, outputs: list[np.ndarray], chain: int | None) -> list[np.ndarray]:
        """The intercept and the outputs, in one chain or else each image's held-out ones."""
        bases = self.evidence.bases
        fold = self.evidence.fold
        chosen = (fold, np.arange(len(fold))) if chain is None else chain
        return [
            np.ones_like(bases[..., :1]),
            *(crossed(values[chosen], bases) for values in outputs),
        ]

    def load(self, run: Run) -> None:
        """Make a run's held-out outputs the inputs of the second layer."""
        self.inputs[..., : self._fixed] = np.concatenate(self._columns(run.outputs, None), axis=2)
        self.regression.replace(self.inputs[..., : self._fixed])

    def path(self, penalties: np.ndarray, *without: int) -> np.ndarray:
        """The second layer's weights (penalties, columns, outputs), without some folds."""
        return self.regression.path(penalties, self.sparse, self.used, without)

    def _latents(self, run: Run, weights: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Each link's shifts in every chain, and the held-out residuals."""
        evidence = self.evidence
        fixed = self._fixed
        rows = self.inputs.reshape(-1, self.inputs.shape[2])[:, fixed:]
        raw = np.split(rows @ np.hstack(list(weights[:, fixed:])), len(weights), axis=1)
        residuals = np.array(
            [
                evidence.targets
                - part.reshape(evidence.targets.shape)
                - np.concatenate(self._columns(run.outputs, chain), axis=2) @ own[:fixed]
                for chain, (own, part) in enumerate(zip(weights, raw, strict=True))
            ]
        )
        held_out = residuals[evidence.fold, np.arange(len(evidence.fold))]
        noise = float((held_out[evidence.fold != run.outside] ** 2).mean()) + _LEAST_NOISE
        variances = [s.variance for s in self.sources]
        per_point = [v.shape[2] > 1 for v in run.outputs]
        by_chain = [
            latent_shifts(
                left,
                noise,
                evidence.bases,
                [own[span] for span in self.spans[: len(variances)]],
                variances,
                per_point,
            )
            for left, own in zip(residuals, weights, strict=True)
        ]
        return [np.stack(shifts) for shifts in zip(*by_chain, strict=True)], held_out

    def advance(self, run: Run, penalty: float) -> Run:
        """One round: fit the second layer, estimate latents, and refit the first layer on them."""
        from scipy.optimize import nnls

        fold = self.evidence.fold
        outside = run.outside
        self.correctors = self.correctors or [
            Corrector(s.features, fold, self._seed) for s in self.sources
        ]
        self.load(run)
        fits = {
            k: self.path(np.array([penalty]), k, outside)[0]
            for k in FOLDS
            if k != outside or k == ALL
        }
        weights = np.array([fits.get(k, fits[ALL]) for k in FOLDS])
        shifts, residuals = self._latents(run, weights)
        refits = [own.fit(each, outside) for own, each in zip(self.correctors, shifts, strict=True)]
        changes = self._columns([change for _, change in refits], None)[1:]
        inside = fold != outside
        effects = [
            (change @ weights[:, span][fold])[inside].ravel()
            for change, span in zip(changes, self.spans, strict=False)
        ]
        steps = _STEP_SHARE * nnls(np.column_stack(effects), residuals[inside].ravel())[0]
        outputs = list(run.outputs)
        corrections = list(run.corrections)
        for index, (step, (model, change)) in enumerate(zip(steps.tolist(), refits, strict=True)):
            if step > 0:
                before = corrections[index]
                corrections[index] = step * model + (0 if before is None else before)
                outputs[index] = outputs[index] + step * change
        return Run(outside, outputs, corrections)
