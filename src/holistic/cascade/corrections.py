"""Feedback for black boxes: in place of a refit (Eq. 3), a kernel-ridge correction of outputs."""

from dataclasses import replace

import numpy as np

from holistic.cascade.chains import Chains, Run
from holistic.cascade.ridge import FoldRidge, whitening
from holistic.cascade.stack import Link
from holistic.folds import ALL
from holistic.learners.kernel import RadialBasis
from holistic.learners.linear import Linear
from holistic.seeds import generator

_IMAGE_LANDMARKS = 1000
_POINT_LANDMARKS = 300
_RIDGE = 1.5
_STEP_SHARE = 0.7
"""Of the step that is best on held-out images, since later rounds follow."""


class Corrector:
    """Kernel ridge regression on one task's features."""

    def __init__(self, features: np.ndarray, fold: np.ndarray, seed: int) -> None:
        images, points, _ = features.shape
        rows = features.reshape(images * points, -1)
        count = _IMAGE_LANDMARKS if points == 1 else _POINT_LANDMARKS
        landmarks = generator(seed, "landmarks").permutation(len(rows))[:count]
        self.basis = RadialBasis.around(rows, landmarks)
        self._design = self.basis(rows)
        self._whitening = whitening(self._design[landmarks])
        self._design = self._design @ self._whitening
        self._fold = np.repeat(fold, points)
        self._solver = FoldRidge(self._design, self._fold)
        # An image's points are far from independent, so they do not count in full.
        self._ridge = _RIDGE * points**0.5
        self._factors: dict[frozenset[int], tuple[np.ndarray, bool]] = {}

    def _solve(self, moments: np.ndarray, without: frozenset[int]) -> np.ndarray:
        from scipy.linalg import cho_solve

        if without not in self._factors:
            self._factors[without] = self._solver.factor(self._ridge, without)
        return cho_solve(self._factors[without], moments, check_finite=False)

    def fit(
        self, shifts: np.ndarray, chains: tuple[int, ...], outside: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fit each chain's shifts (chains, images, points, outputs), without its fold or `outside`.

        Returns the last chain's weights on `basis`, and every chain's corrections for all images.
        """
        count = len(chains)
        outputs = shifts.shape[3]
        trains = (self._fold[:, None] != chains) & (self._fold[:, None] != outside)
        rows = shifts.reshape(count, -1, outputs).swapaxes(0, 1) * trains[..., None]
        moments = np.hsplit(self._design.T @ rows.reshape(len(rows), -1).astype(np.float32), count)
        weights = [
            self._solve(m, frozenset({k, outside, ALL}))
            for m, k in zip(moments, chains, strict=True)
        ]
        fitted = (self._design @ np.hstack(weights)).reshape(-1, count, outputs).swapaxes(0, 1)
        return self._whitening @ weights[ALL], fitted.reshape(shifts.shape)


class Corrections:
    """Rounds of feedback that leave the modules as they are."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._correctors: list[Corrector] = []

    def advance(self, chains: Chains, run: Run, penalty: float) -> Run:
        """One round: fit the second layer, estimate latents, and correct outputs towards them."""
        from scipy.optimize import nnls

        self._correctors = self._correctors or [
            Corrector(source.features, chains.fold, self._seed) for source in chains.sources
        ]
        estimate = chains.estimate(run, penalty)
        refits = [
            own.fit(shifts, chains.chains, run.outside)
            for own, shifts in zip(self._correctors, estimate.shifts, strict=True)
        ]
        changes = chains.columns([change for _, change in refits], None)[1:]
        inside = chains.fold != run.outside
        effects = [
            (change @ estimate.weights[:, span][chains.own_chain])[inside].ravel()
            for change, span in zip(changes, chains.spans, strict=False)
        ]
        steps = _STEP_SHARE * nnls(np.column_stack(effects), estimate.residuals[inside].ravel())[0]
        outputs = list(run.outputs)
        corrections = list(run.corrections)
        for index, (step, (model, change)) in enumerate(zip(steps.tolist(), refits, strict=True)):
            if step > 0:
                before = corrections[index]
                corrections[index] = step * model + (0 if before is None else before)
                outputs[index] = outputs[index] + step * change
        return Run(run.outside, outputs, corrections)

    def attached(self, links: list[Link], run: Run) -> list[Link]:
        """The links, each with the correction that a run made for it."""
        links = list(links)
        for index, weights in enumerate(run.corrections):
            if weights is not None:
                model = Linear(weights, np.zeros(weights.shape[1], np.float32))
                basis = self._correctors[index].basis
                links[index] = replace(links[index], basis=basis, correction=model)
        return links
