"""Latent estimation (Eq. 6): the first-layer outputs that would best have explained the label."""

from collections.abc import Sequence

import numpy as np


def latent_shifts(
    residuals: np.ndarray,
    noise: float,
    bases: np.ndarray,
    weights: Sequence[np.ndarray],
    variances: Sequence[float],
    per_point: Sequence[bool],
) -> list[np.ndarray]:
    """Latent minus output for each link, under Gaussians for the label and for each output.

    For one image it minimises the mean over its points of `|residual - effect|^2 / noise`, plus
    `|shift|^2 / variance` for each link, averaged over points if the link is per point. `weights`
    are the second layer's (inputs, outputs); an image-level link's inputs are crossed with `bases`.
    """
    images, points, outputs = residuals.shape
    links = list(zip(weights, variances, per_point, strict=True))
    # Per-point shifts are summed out first; they act as more noise on each point.
    covariance = noise * np.eye(outputs) + sum(v * w.T @ w for w, v, local in links if local)
    precision = np.linalg.inv(covariance)
    shared = np.zeros((images, 0))
    per_image = [(w.reshape(-1, bases.shape[2], outputs), v) for w, v, local in links if not local]
    if per_image:
        effects = np.concatenate([w for w, _ in per_image]).reshape(-1, bases.shape[2] * outputs)
        prior = np.concatenate([np.full(len(w), v) for w, v in per_image])
        overlap = bases.transpose(0, 2, 1) @ bases / points
        metric = np.einsum("nab,mk->nambk", overlap, precision).reshape(
            images, effects.shape[1], -1
        )
        information = (bases.transpose(0, 2, 1) @ residuals @ precision / points).reshape(
            images, -1, 1
        )
        system = np.eye(effects.shape[1]) + metric @ (effects.T * prior @ effects)
        shared = np.linalg.solve(system, information)[..., 0] @ effects.T * prior
        residuals = residuals - bases @ (shared @ effects).reshape(images, -1, outputs)
    parts = iter(np.split(shared, np.cumsum([len(w) for w, _ in per_image])[:-1], axis=1))
    return [
        residuals @ (v * precision @ w.T) if local else next(parts)[:, None]
        for w, v, local in links
    ]
