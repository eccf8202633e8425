"""Samples of more than 8 bits, as the bytes that a viewer of scientific pictures would show."""

import numpy as np

_DEPTHS = (8, 10, 12, 14, 16)
"""The bits that sensors record, whatever the size of the numbers in their files."""
_OUTLIERS = 1e-4
"""The share of values at each end that may be hot or dead pixels."""
_OVERSHOOT = 0.1
"""Resampling leaves floating-point values up to this share of their range outside it."""
_NARROW = 1 / 16
"""Values within this share of their range, as a thermal camera's are, would look flat."""
_JUDGED_PIXELS = 1_000_000
_WIDENED = 257
"""A byte saved with 16 bits is multiplied by this."""


def _judged_values(samples: np.ndarray, missing: float | None) -> np.ndarray:
    """Evenly spread values, less those that stand for no measurement."""
    step = int(np.ceil((samples.shape[0] * samples.shape[1] / _JUDGED_PIXELS) ** 0.5))
    values = samples[::step, ::step].ravel()
    limits = np.finfo(values.dtype) if values.dtype.kind == "f" else np.iinfo(values.dtype)
    measured = (values < limits.max) & ((values > limits.min) | (values == 0))
    if missing is not None:
        measured &= values != missing
    return values[measured]


def display_range(samples: np.ndarray, missing: float | None = None) -> tuple[float, float]:
    """The values that are shown as black and as white.

    That is 0 to 1 for floats that fit there, or else the smallest usual bit depth that holds the
    values. Values that fit none, or fill little of it, are stretched from lowest to highest.

    Args:
        samples: (height, width) or (height, width, bands), whole or floating-point numbers.
        missing: the value that the file declares for pixels without a measurement.
    """
    values, is_float = _judged_values(samples, missing), samples.dtype.kind == "f"
    if not values.size:
        return 0, 1
    if not is_float and 0 < values.max() < 2**16 and not (values % np.int32(_WIDENED)).any():
        return 0, 2**16 - 1
    low, high = np.quantile(values, [_OUTLIERS, 1 - _OUTLIERS], method="nearest").tolist()
    slack = _OVERSHOOT if is_float else 0
    for white in [1] * is_float + [2**depth - 1 for depth in _DEPTHS]:
        if high <= (1 + slack) * white:
            fits = low >= -slack * min(white, high)
            if low == high or (fits and high - low >= _NARROW * white):
                return 0, white
            break
    return (low, high) if low < high else (0, high)


def to_bytes(samples: np.ndarray, black: float, white: float) -> np.ndarray:
    """The samples from 0 at `black` to 255 at `white`. What is not a number is black."""
    with np.errstate(all="ignore"):
        levels = (samples.astype(np.float64) - black) * (255 / (white - black))
    return np.rint(np.nan_to_num(levels, copy=False).clip(0, 255)).astype(np.uint8)
