"""Rotations, as 3 x 3 matrices applied by `points @ rotation.T`."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pcstudio.errors import UsageError
from pcstudio.settings.names import SIGNED_AXES, SignedAxis, Turn

Up = SignedAxis | np.ndarray | Sequence[float]
"""Which way is up: an axis's name or a vector."""


def random_rotation(rng: np.random.Generator, turn: Turn = "SO3") -> np.ndarray:
    """Uniform over all rotations, or over those about z; "none" gives the identity."""
    w, x, y, z = rng.normal(size=4) * {"none": (1, 0, 0, 0), "z": (1, 0, 0, 1), "SO3": (1, 1, 1, 1)}[turn]
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (w * w + x * x + y * y + z * z)


def up_vector(up: Up) -> np.ndarray:
    """A unit vector. Raises UsageError for anything that is no direction."""
    if isinstance(up, str):
        if up not in SIGNED_AXES:
            raise UsageError(f"the up axis is {up!r}; it must be one of {', '.join(SIGNED_AXES)}")
        return np.vstack([np.eye(3), 0 - np.eye(3)])[SIGNED_AXES.index(up)]
    with suppress(TypeError, ValueError):
        vector = np.asarray(up, float).reshape(3)
        if 0 < (length := math.hypot(*vector)) < math.inf:
            return vector / length
    raise UsageError(f"up is {up!r}; it must be an axis, or three finite numbers that are not all zero")


def nearest_axis(up: Up) -> SignedAxis:
    """The signed axis that is closest to a direction."""
    vector = up_vector(up)
    return SIGNED_AXES[np.r_[vector, -vector].argmax()]


def stand_upright(up: Up) -> np.ndarray:
    """The smallest rotation that takes `up` to +z."""
    x, y, z = up_vector(up)
    if z < -1 + 1e-9:
        return np.diag([1.0, -1.0, -1.0])
    cross = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
    return np.eye(3) + cross + cross @ cross / (1 + z)
