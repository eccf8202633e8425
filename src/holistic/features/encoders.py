"""What every way of running a vision transformer has in common."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

_EARLIER_DEPTHS = (5 / 12, 9 / 12)


class Encoder(Protocol):
    """It cuts pictures into squares of `patch` pixels, and has up to so many `other_tokens`.

    Unless it `runs_on_processor`, it wants batches, and one thread at a time.
    """

    patch: int
    other_tokens: int
    runs_on_processor: bool

    def __call__(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last tokens of standardised `pixels` (pictures, height, width, 3), and the mean of
        the normalised `earlier_layers`. Each is (pictures, tokens, depth).
        """


def earlier_layers[Layer](layers: Sequence[Layer]) -> list[Layer]:
    """The middle layers that the dense head reads. `layers[0]` is the input of the first."""
    return [layers[round(share * (len(layers) - 1))] for share in _EARLIER_DEPTHS]
