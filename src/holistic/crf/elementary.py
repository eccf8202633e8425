"""The exponential and the logarithm as polynomials. Unlike the C library's, they vectorise."""

import math

import numpy as np

from holistic.jit import vector_kernel

_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_LOG_SERIES = tuple(2 / k for k in range(17, 0, -2))
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))


@vector_kernel
def exp(x: float) -> float:
    """Of `x` clipped to 300 either way, so that products do not overflow."""
    x = min(max(x, -300.0), 300.0)
    twos = np.floor(x / np.log(2) + 0.5)
    rest = x - twos * np.log(2)
    total = 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int64(np.int64(np.int32(twos) + 1023) << 52).view(np.float64)


@vector_kernel
def log(x: float) -> float:
    """Of a positive number."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> 52
    rest = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (rest - 1) / (rest + 1)
    total = 0.0
    for coefficient in _LOG_SERIES:
        total = total * (ratio * ratio) + coefficient
    return total * ratio + np.int32(twos) * np.log(2)
