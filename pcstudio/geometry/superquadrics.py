"""Random solids, which stand in for the objects that a model was never taught."""

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.solids import join, loft, place


def random_solid(rng: np.random.Generator) -> Cloud:
    """A mesh of one to four superquadrics, stuck together at random."""
    parts = [
        place(_superquadric(rng), rng.normal(0, 0.5, 3).tolist(), random_rotation(rng) if rng.random() < 0.5 else None)
        for _ in range(rng.choice([1, 1, 2, 3, 4]))
    ]
    return join(parts)


def _superquadric(rng: np.random.Generator) -> Cloud:
    latitude, longitude = np.meshgrid(
        np.linspace(-np.pi / 2, np.pi / 2, 20), np.linspace(0, 2 * np.pi, 32, endpoint=False), indexing="ij"
    )
    ends, sides = rng.uniform(0.15, 1.3, 2)
    ring = _power(np.cos(latitude), ends)
    x, y, z = _power(np.cos(longitude), sides), _power(np.sin(longitude), sides), _power(np.sin(latitude), ends)
    return loft(np.stack([ring * x, ring * y, z], -1) * np.exp(rng.uniform(-1, 0, 3) * rng.uniform(0, 2)))


def _power(values: np.ndarray, exponent: float) -> np.ndarray:
    return np.sign(values) * np.abs(values) ** exponent
