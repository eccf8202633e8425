"""The second layer's inputs through the rounds of feedback, with a chain for each inner fold."""

import itertools
from dataclasses import dataclass

import numpy as np

from holistic.cascade.first_layer import StackingSet
from holistic.cascade.kernel_machine import KERNEL
from holistic.cascade.latents import latent_shifts
from holistic.cascade.second_layer import Regression
from holistic.cascade.stack import Link
from holistic.cascade.training import Training
from holistic.cascade.views import crossed
from holistic.folds import ALL, FOLDS
from holistic.learners.linear import moments

_LEAST_NOISE = 1e-9
"""The variance of the label's Gaussian in Eq. 6 must be positive, even after a perfect fit."""


@dataclass(frozen=True)
class Run:
    """A whole training, from which the fold `outside` is kept, after some rounds.

    `outputs` has each module's (chains, images, points, values); `corrections` are the last
    chain's. If there are `latents`, the second layer is fitted on those.
    """

    outside: int
    outputs: list[np.ndarray]
    corrections: list[np.ndarray | None]
    latents: list[np.ndarray] | None = None


@dataclass(frozen=True)
class Estimate:
    """Each chain's second-layer `weights`, each module's `shifts` from its outputs to its latents
    in every chain, and each image's `residuals` in its own chain.
    """

    weights: np.ndarray
    shifts: list[np.ndarray]
    residuals: np.ndarray

    def latents(self, run: Run) -> list[np.ndarray]:
        return [outputs + shift for outputs, shift in zip(run.outputs, self.shifts, strict=True)]


def _link(name: str, values: np.ndarray, raw: bool) -> Link:
    return Link(name, raw, *moments(values.reshape(-1, values.shape[-1])), np.zeros(0))


class Chains:
    """Columns are the intercept, the target's own output, the other modules' outputs, any kernel
    machine's, then raw features. Outputs that are not held out make a single chain.

    The targets are taken less an `offset`, and in some `unit`.
    """

    def __init__(
        self, evidence: StackingSet, training: Training, offset: np.ndarray, unit: np.ndarray
    ) -> None:
        self.targets = ((evidence.targets - offset) / unit).astype(np.float32)
        self.fold = evidence.fold
        self.sparse = training.sparse
        self._bases = evidence.bases
        ordered = sorted(evidence.sources, key=lambda source: source.name != evidence.target)
        self.sources = [] if training.all_features else ordered
        held_out = len(ordered[0].outputs) > 1
        self.chains = FOLDS if held_out else (ALL,)
        self.own_chain = self.fold if held_out else np.full_like(self.fold, ALL)
        outputs = {source.name: source.outputs for source in self.sources}
        self.links = [_link(name, values[ALL], raw=False) for name, values in outputs.items()]
        self.has_kernel = bool(self.sources) and evidence.kernel is not None
        if self.sources and evidence.kernel is not None:
            outputs[KERNEL] = evidence.kernel
            mean, spread = (np.resize(x, self.targets.shape[2]) for x in (offset, unit))
            self.links.append(Link(KERNEL, False, mean, spread, np.zeros(0)))
        self._start = [
            np.broadcast_to(link.standardised(values), (len(self.chains), *values.shape[1:]))
            for link, values in zip(self.links, outputs.values(), strict=True)
        ]
        blocks = self.columns(self._start, None)
        for source in ordered if training.all_features else ordered[:1]:
            self.links.append(_link(source.name, source.features, raw=True))
            values = self.links[-1].standardised(source.features)
            blocks.append(np.broadcast_to(values, (*self._bases.shape[:2], values.shape[2])))
        ends = np.cumsum([block.shape[2] for block in blocks]).tolist()
        self.spans = [slice(*pair) for pair in itertools.pairwise(ends)]
        self.inputs = np.concatenate(blocks, axis=2)
        self._fixed = ends[len(outputs)]
        self._prior = np.zeros((ends[-1], self.targets.shape[2]), np.float32)
        if self.has_kernel:
            self._prior[self.spans[len(self.sources)]] = np.eye(self.targets.shape[2])
        is_own_free = training.free_own_output and self.sources and not self.has_kernel
        free = ends[1] if is_own_free else ends[0]
        self.regression = Regression(self.inputs, self.targets, self.fold, free, self._fixed)
        self.used = np.ones(ends[-1], bool)
        self.offered = self.used.copy()
        for values, span in zip(self._start, self.spans, strict=False):
            if not training.position_bases:
                bases = (span.stop - span.start) // values.shape[3]
                self.offered[span] = np.arange(span.stop - span.start) % bases == 0

    def start(self, outside: int, on_latents: bool = False) -> Run:
        """Round 0 of the training that never sees the fold `outside`.

        Any latents start as the truth where it is known, which is for the target's own task.
        """
        outputs = [
            np.broadcast_to(v[outside], v.shape) if outside in self.chains[:ALL] else v
            for v in self._start
        ]
        latents = None
        if on_latents:
            truth = _link("", self.targets, raw=False).standardised(self.targets)
            latents = [np.broadcast_to(truth, outputs[0].shape), *outputs[1:]]
        return Run(outside, outputs, [None] * len(self.links), latents)

    def columns(self, outputs: list[np.ndarray], chain: int | None) -> list[np.ndarray]:
        """The intercept and the outputs, in one chain or else each image's own."""
        chosen = (self.own_chain, np.arange(len(self.fold))) if chain is None else chain
        return [
            np.ones_like(self._bases[..., :1]),
            *(crossed(values[chosen], self._bases) for values in outputs),
        ]

    def load(self, run: Run) -> None:
        """Make a run's outputs, or any latents, the inputs of the second layer."""
        columns = self.columns(run.latents or run.outputs, None)
        self.inputs[..., : self._fixed] = np.concatenate(columns, axis=2)
        self.regression.replace(self.inputs[..., : self._fixed])

    def path(self, penalties: np.ndarray, *without: int) -> np.ndarray:
        """The second layer's weights (penalties, columns, outputs), without some folds."""
        used = self.used & self.offered
        return self.regression.path(penalties, self.sparse, used, without, self._prior)

    def estimate(self, run: Run, penalty: float) -> Estimate:
        """Fit the second layer in each chain (Eq. 5), and estimate the latents (Eq. 6)."""
        self.load(run)
        fits = {
            k: self.path(np.array([penalty]), k, run.outside)[0]
            for k in self.chains
            if k != run.outside or k == ALL
        }
        weights = np.array([fits.get(k, fits[ALL]) for k in self.chains])
        fixed = self._fixed
        rows = self.inputs.reshape(-1, self.inputs.shape[2])[:, fixed:]
        raw = np.split(rows @ np.hstack(list(weights[:, fixed:])), len(weights), axis=1)
        residuals = np.array(
            [
                self.targets
                - part.reshape(self.targets.shape)
                - np.concatenate(self.columns(run.outputs, chain), axis=2) @ own[:fixed]
                for chain, (own, part) in enumerate(zip(weights, raw, strict=True))
            ]
        )
        held_out = residuals[self.own_chain, np.arange(len(self.fold))]
        noise = float((held_out[self.fold != run.outside] ** 2).mean()) + _LEAST_NOISE
        modules = len(self.sources)
        by_chain = [
            latent_shifts(
                left,
                noise,
                self._bases,
                [own[span] for span in self.spans[:modules]],
                [source.variance for source in self.sources],
                [values.shape[2] > 1 for values in run.outputs[:modules]],
            )
            for left, own in zip(residuals, weights, strict=True)
        ]
        return Estimate(weights, [np.stack(s) for s in zip(*by_chain, strict=True)], held_out)
