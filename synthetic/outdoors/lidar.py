"""Scanning generated things: from the air, from a vehicle, from a tripod, or evenly all over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synthetic.outdoors.triangles import Thing

MOST_RETURNS = 4
Rays = tuple[np.ndarray, np.ndarray]
"""(n, 3) origins and unit directions."""


class Scan(NamedTuple):
    """Points, with what each lies on."""

    points: np.ndarray
    covers: np.ndarray
    instances: np.ndarray
    """From 1, into the things that have a kind; 0 for the others."""
    passed: np.ndarray
    """Whether its pulse gave a later return."""

    def subset(self, keep: np.ndarray) -> "Scan":
        """The points that a mask or indices pick."""
        return Scan(*(values[keep] for values in self))


class Target:
    """Things, ready to have rays cast at them."""

    def __init__(self, things: Sequence[Thing]) -> None:
        numbers = np.cumsum([bool(thing.kind) for thing in things])
        parts = [(part, n * bool(thing.kind)) for thing, n in zip(things, numbers, strict=True) for part in thing.parts]
        self._triangles = np.concatenate([part.triangles for part, _ in parts], dtype=np.float32)
        self._part = np.repeat(np.arange(len(parts)), [len(part.triangles) for part, _ in parts])
        self._covers, self._instances = np.array([(part.cover, number) for part, number in parts]).T
        self._porous, self._dark = np.array([(part.porous, part.dark) for part, _ in parts]).T

    def scan(self, rays: Rays, rng: np.random.Generator, noise: float, returns: int = 1) -> Scan:
        """Up to so many returns a pulse, each with `noise` metres of error along and across its ray."""
        from embreex.mesh_construction import TriangleMesh
        from embreex.rtcore_scene import EmbreeScene

        TriangleMesh(scene := EmbreeScene(), self._triangles)
        (origins, directions), pulses = (np.float32(part) for part in rays), np.arange(len(rays[0]))
        found, left = [], np.full(len(pulses), returns)
        for _ in range(MOST_RETURNS + 1):
            hits = scene.run(origins, directions, output=1)
            hit = hits["primID"] >= 0
            points, parts = (
                (origins + hits["tfar"][:, None] * hit[:, None] * directions)[hit],
                self._part[hits["primID"][hit]],
            )
            directions, pulses = directions[hit], pulses[hit]
            seen = rng.random(len(parts)) >= self._dark[parts]
            found.append((points[seen], parts[seen], pulses[seen]))
            left[pulses[seen]] -= 1
            on = (rng.random(len(parts)) < self._porous[parts]) & (left[pulses] > 0)
            if not on.any():
                break
            # A receiver cannot tell two returns apart within about a metre.
            gap = np.where(seen[on], rng.uniform(0.6, 1.6), 0.02)[:, None]
            origins, directions, pulses = np.float32(points[on] + gap * directions[on]), directions[on], pulses[on]
        points, parts, pulses = map(np.concatenate, zip(*found, strict=True))
        last = np.zeros(len(left), int)
        last[pulses] = np.arange(len(pulses))
        passed = last[pulses] != np.arange(len(pulses))
        return Scan(points + rng.normal(0, noise, points.shape), self._covers[parts], self._instances[parts], passed)

    def sample(self, density: float, rng: np.random.Generator, noise: float) -> Scan:
        """Points on every surface, hidden or not, at so many a square metre."""
        a, b, c = self._triangles.transpose(1, 0, 2)
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        chosen = np.repeat(np.arange(len(a)), rng.poisson(areas * density))
        along, across = np.sqrt(rng.random((len(chosen), 1))), rng.random((len(chosen), 1))
        points = a[chosen] * (1 - along) + along * (b[chosen] * across + c[chosen] * (1 - across))
        parts, single = self._part[chosen], np.zeros(len(chosen), bool)
        return Scan(points + rng.normal(0, noise, points.shape), self._covers[parts], self._instances[parts], single)


def from_the_air(low: np.ndarray, high: np.ndarray, density: float, rng: np.random.Generator) -> Rays:
    """Pulses at `density` a square metre over a box, in the lines of one to four flights."""
    flights, rays = rng.integers(1, 5), []
    for _ in range(flights):
        tilt, (bearing, course) = rng.uniform(0, 0.5), rng.uniform(0, 2 * np.pi, 2)
        direction = np.array([np.sin(tilt) * np.cos(bearing), np.sin(tilt) * np.sin(bearing), -np.cos(tilt)])
        steps = np.sqrt(flights / density) * np.exp(rng.uniform(0, 0.5) * np.array([1, -1]))
        margin = (high[2] - low[2]) / 2 * np.tan(tilt)
        reach = np.linalg.norm((high - low)[:2]) / 2 + margin
        plan = np.stack(np.meshgrid(*(np.arange(-reach, reach, step) for step in steps)), -1).reshape(-1, 2)
        plan = (plan + rng.normal(0, rng.uniform(0.05, 0.4), plan.shape) * steps).view(complex) * np.exp(1j * course)
        plan = plan.view(float)[(np.abs(plan.view(float)) < (high - low)[:2] / 2 + margin).all(1)]
        origins = np.column_stack([plan, np.zeros(len(plan))]) + (low + high) / 2 - 100 * direction
        rays.append((origins, np.broadcast_to(direction, origins.shape)))
    return joined(rays)


def from_a_spot(spot: np.ndarray, rises: np.ndarray, bearings: np.ndarray) -> Rays:
    """A ray at each pair of these angles."""
    rise, bearing = (angles.ravel() for angles in np.meshgrid(rises, bearings))
    directions = np.column_stack([np.cos(rise) * np.cos(bearing), np.cos(rise) * np.sin(bearing), np.sin(rise)])
    return np.broadcast_to(spot, directions.shape), directions


def joined(rays: Sequence[Rays]) -> Rays:
    """Several scans as one."""
    origins, directions = map(np.concatenate, zip(*rays, strict=True))
    return origins, directions
