"""How kernels are compiled, and the 3-vector arithmetic that they share."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]

# NaN and infinity keep their meaning, so that a diverged run is still noticed.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}


def kernel(arguments: str, returns: str = "void") -> Callable[[Callable[..., Any]], Any]:
    """Compiles now, for one signature, in which `f4[3]` is a C-contiguous float32 array of three axes."""
    signature = re.sub(r"\[(\d)]", lambda axes: f"[{':,' * (int(axes[1]) - 1)}::1]", f"{returns}({arguments})")
    return njit(signature, nogil=True, cache=True, **_OPTIONS)


_INLINE: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
helper: Any = njit(**_OPTIONS, **_INLINE)


@helper
def vector(rows: np.ndarray, row: int) -> Vector:
    """One row of an (n, 3) array, kept in registers."""
    return rows[row, 0], rows[row, 1], rows[row, 2]


@helper
def dot(a: Vector, b: Vector) -> float:
    """a · b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def length(a: Vector) -> float:
    """|a|."""
    return np.sqrt(dot(a, a))


@helper
def times(a: Vector, factor: float) -> Vector:
    """factor * a."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def plus(a: Vector, b: Vector, factor: float) -> Vector:
    """a + factor * b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    """a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def apply(m: Matrix, a: Vector) -> Vector:
    """m a."""
    return dot(m[0], a), dot(m[1], a), dot(m[2], a)
