"""Bias and activation in one pass, in place. A row is a point's edges end to end, which makes it long enough to
vectorise, and `bias` is as long."""

import numpy as np

from pcstudio.models.kernels.jit import helper, kernel

ZERO, HALF, ONE, FLAT_BEYOND = map(np.float32, (0, 0.5, 1, 6))
# Abramowitz and Stegun 7.1.28: erfc(z / sqrt 2) = (1 + A1 z + ... + A6 z^6)^-16, to 3e-7 and with no exponential.
_SERIES = np.array([0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638])
_POWERS = np.arange(1, 7)
A = tuple(map(np.float32, _SERIES / np.sqrt(2) ** _POWERS))
DERIVED = tuple(map(np.float32, 16 * _POWERS * _SERIES / np.sqrt(2) ** _POWERS))


@helper
def _polynomial(a: tuple[np.float32, ...], z: np.float32) -> np.float32:
    square = z * z
    return a[0] + z * a[1] + square * (a[2] + z * a[3] + square * (a[4] + z * a[5]))


@helper
def _gelu(x: np.float32) -> tuple[np.float32, np.float32]:
    """The value and the slope."""
    z = min(abs(x), FLAT_BEYOND)
    root = ONE / (ONE + z * _polynomial(A, z))
    tail = root * root
    tail *= tail
    tail *= tail
    tail *= HALF * tail
    falling = tail * (ONE - z * root * _polynomial(DERIVED, z))
    return HALF * (x + abs(x)) - z * tail, ONE - falling if x > 0 else falling


@kernel("f4[2], f4[1], b1")
def activate(x: np.ndarray, bias: np.ndarray, smooth: bool) -> None:
    """GELU if `smooth`, else ReLU."""
    for i in range(len(x)):
        if smooth:
            for c in range(len(bias)):
                x[i, c] = _gelu(x[i, c] + bias[c])[0]
        else:
            for c in range(len(bias)):
                x[i, c] = max(x[i, c] + bias[c], ZERO)


@kernel("f4[2], f4[1], b1, f4[2]")
def activate_with_slopes(x: np.ndarray, bias: np.ndarray, smooth: bool, slopes: np.ndarray) -> None:
    """The activation, with its derivative for the backward pass."""
    for i in range(len(x)):
        if smooth:
            for c in range(len(bias)):
                x[i, c], slopes[i, c] = _gelu(x[i, c] + bias[c])
        else:
            for c in range(len(bias)):
                total = x[i, c] + bias[c]
                x[i, c], slopes[i, c] = max(total, ZERO), np.float32(total > 0)
