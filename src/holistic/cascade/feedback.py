"""Training a second layer, with rounds of feedback to the first."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from holistic.cascade.corrections import Corrector
from holistic.cascade.first_layer import Evidence, Source
from holistic.cascade.latents import latent_shifts
from holistic.cascade.second_layer import Fit, Regression
from holistic.cascade.stack import Link, Stack
from holistic.cascade.views import crossed
from holistic.folds import ALL, FOLDS
from holistic.learners.linear import Linear, moments

_PATIENCE = 2
_MILD_PENALTY = 0.015
"""The most that lambda may be during feedback: a link without weight would never get any."""
_STEP_SHARE = 0.7
"""Of the step that is best on held-out images. The links share one residual, and later rounds follow."""


@dataclass(frozen=True)
class _Round:
    fit: Fit
    outputs: list[np.ndarray]
    corrections: list[Linear | None]


def _standardised(source: Source, raw: bool) -> tuple[Link, np.ndarray]:
    values = source.features if raw else source.outputs
    mean, spread = moments((values if raw else values[ALL]).reshape(-1, values.shape[-1]))
    scaled = (values - mean) / spread
    link = Link(source.name, raw, mean, spread, np.zeros(0))
    return link, scaled if raw else np.broadcast_to(scaled, (len(FOLDS), *scaled.shape[1:]))


class _Trainer:
    """Columns are the intercept, the target's own output, the other outputs, then raw features."""

    def __init__(self, evidence: Evidence, all_features: bool, sparse: bool, seed: int) -> None:
        self.evidence, self.sparse, self.seed = evidence, sparse, seed
        ordered = sorted(evidence.sources, key=lambda source: source.name != evidence.target)
        self.sources = [] if all_features else ordered
        scored = [_standardised(source, raw=False) for source in self.sources]
        raw = [
            _standardised(source, raw=True) for source in (ordered if all_features else ordered[:1])
        ]
        self.links, self.start = (
            [link for link, _ in scored + raw],
            [values for _, values in scored],
        )
        sites = evidence.bases.shape[:2]
        blocks = self.columns(self.start, None)
        blocks += [np.broadcast_to(values, (*sites, values.shape[2])) for _, values in raw]
        ends = np.cumsum([block.shape[2] for block in blocks]).tolist()
        self.spans = [slice(*pair) for pair in itertools.pairwise(ends)]
        self.inputs, self.fixed = np.concatenate(blocks, axis=2), ends[len(scored)]
        free = ends[min(1, len(scored))]
        self.regression = Regression(self.inputs, evidence.targets, evidence.fold, free, self.fixed)
        self.used = np.ones(ends[-1], bool)
        self.correctors: dict[int, Corrector] = {}

    def columns(self, outputs: list[np.ndarray], chain: int | None) -> list[np.ndarray]:
        """The intercept and the outputs, in one chain or else each image's held-out ones."""
        bases, fold = self.evidence.bases, self.evidence.fold
        chosen = (fold, np.arange(len(fold))) if chain is None else chain
        return [
            np.ones_like(bases[..., :1]),
            *(crossed(values[chosen], bases) for values in outputs),
        ]

    def load(self, outputs: list[np.ndarray]) -> None:
        self.regression.replace(np.concatenate(self.columns(outputs, None), axis=2))

    def latents(self, last: _Round) -> list[np.ndarray]:
        """Each link's shifts in every chain."""
        evidence, by_chain = self.evidence, []
        for chain, weights in enumerate(last.fit.weights):
            changing = np.concatenate(self.columns(last.outputs, chain), axis=2)
            scores = (
                changing @ weights[: self.fixed]
                + self.inputs[..., self.fixed :] @ weights[self.fixed :]
            )
            by_chain.append(
                latent_shifts(
                    evidence.targets - scores,
                    float(last.fit.losses.mean()) + 1e-9,
                    evidence.bases,
                    [weights[span] for span in self.spans[: len(self.sources)]],
                    [source.variance for source in self.sources],
                    [values.shape[2] > 1 for values in last.outputs],
                )
            )
        return [np.stack(shifts) for shifts in zip(*by_chain, strict=True)]

    def feed_back(self, last: _Round) -> _Round:
        from scipy.optimize import nnls

        fold, refits = self.evidence.fold, []
        for index, shifts in enumerate(self.latents(last)):
            if index not in self.correctors:
                self.correctors[index] = Corrector(self.sources[index].features, fold, self.seed)
            refits.append(self.correctors[index].fit(shifts))
        changes = self.columns([change for _, change in refits], None)[1:]
        effects = [
            c @ last.fit.weights[:, span][fold]
            for c, span in zip(changes, self.spans, strict=False)
        ]
        design = np.column_stack([effect.ravel() for effect in effects])
        steps = (_STEP_SHARE * nnls(design, last.fit.residuals.ravel())[0]).tolist()
        outputs, corrections = list(last.outputs), list(last.corrections)
        for index, (step, (model, change)) in enumerate(zip(steps, refits, strict=True)):
            if step > 0:
                before = corrections[index]
                weights = step * model.weights + (before.weights if before else 0)
                outputs[index], corrections[index] = (
                    outputs[index] + step * change,
                    Linear(weights, model.bias),
                )
        self.load(outputs)
        return _Round(self.refit(last.fit), outputs, corrections)

    def refit(self, near: Fit) -> Fit:
        return self.regression.fit(self.sparse, self.used, np.array([near.penalty]))

    def prune(self, fit: Fit) -> Fit:
        """Drop links, the weakest first, while the loss stays within one standard error."""
        spans, kept = self.spans[1 : len(self.sources)], fit
        for span in sorted(spans, key=lambda span: float(np.abs(fit.weights[ALL, span]).sum())):
            self.used[span] = False
            cost = (without := self.refit(fit)).losses - fit.losses
            if cost.mean() <= cost.std() / len(cost) ** 0.5:
                kept = without
            else:
                self.used[span] = True
        return kept


def train_stack(
    evidence: Evidence,
    *,
    all_features: bool,
    sparse: bool,
    rounds: int,
    penalty: float | None,
    seed: int,
) -> tuple[Stack, list[np.ndarray]]:
    """The stack, and its links' held-out inputs.

    Round 0 has no feedback. The round, steps and penalty are those best on held-out images.
    """
    trainer = _Trainer(evidence, all_features, sparse, seed)

    def tune() -> Fit:
        if penalty is None:
            return trainer.regression.search(sparse, trainer.used)
        return trainer.regression.fit(sparse, trainer.used, np.array([penalty]))

    last = best = _Round(tune(), trainer.start, [None] * len(trainer.links))
    losses = [float(best.fit.losses.mean())]
    if (
        sparse
        and rounds
        and last.fit.penalty > (mild := _MILD_PENALTY * float(evidence.targets.std()))
    ):
        last = replace(last, fit=trainer.regression.fit(sparse, trainer.used, np.array([mild])))
    while (
        len(losses) <= rounds and trainer.sources and len(losses) - np.argmin(losses) <= _PATIENCE
    ):
        last = trainer.feed_back(last)
        losses.append(float(last.fit.losses.mean()))
        best = last if losses[-1] < min(losses[:-1]) else best
    trainer.load(best.outputs)
    fit = tune() if np.argmin(losses) else best.fit
    weights = (trainer.prune(fit) if sparse else fit).weights[ALL]
    trainer.inputs[..., : trainer.fixed] = np.concatenate(
        trainer.columns(best.outputs, None), axis=2
    )
    links, held_out = [], []
    for index, (link, span) in enumerate(zip(trainer.links, trainer.spans, strict=True)):
        if weights[span].any():
            correction = best.corrections[index]
            basis = trainer.correctors[index].basis if correction else None
            links.append(replace(link, weights=weights[span], basis=basis, correction=correction))
            held_out.append(trainer.inputs[..., span])
    history = int(np.argmin(losses)), np.array(losses)
    return Stack(
        evidence.target, links, weights[0], fit.penalty, *history, len(weights) - 1
    ), held_out
