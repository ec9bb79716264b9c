"""Patches of floor and turntables, as a phone scans them under an object."""

import numpy as np

KINDS = ("disc", "square", "ragged", "turntable", "slab", "turntable on a floor")


def support_under(
    points: np.ndarray,
    rng: np.random.Generator,
    kind: str = "disc",
    count: int = 3000,
    radii: float = 2.0,
    noise: float = 0.004,
) -> np.ndarray:
    """Points under an upright object. The support's size and its noise are in radii of the object."""
    middle = (points.min(0) + points.max(0)) / 2
    radius = np.linalg.norm(points - middle, axis=1).max()
    angle, reach, depth = rng.uniform(0, 2 * np.pi, count), np.sqrt(rng.random(count)), rng.normal(0, noise, count)
    if kind == "square":
        reach /= np.maximum(np.abs(np.cos(angle)), np.abs(np.sin(angle)))
    elif kind == "ragged":
        reach *= 1 + 0.15 * np.sin(3 * angle) + 0.1 * np.sin(7 * angle)
    elif kind == "turntable":
        reach[::10], depth[::10] = 1, rng.uniform(0, 0.1, len(depth[::10]))
    elif kind == "slab":
        depth[::2] += 0.15
    elif kind == "turntable on a floor":
        reach[::2], depth[::2] = 1 + reach[::2] / 2, depth[::2] + 0.2
    plan = np.c_[np.cos(angle), np.sin(angle)] * reach[:, None] * radii * radius + middle[:2]
    return np.c_[plan, points[:, 2].min() - depth * radius]
