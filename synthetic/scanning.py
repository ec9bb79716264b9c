"""What a scanner makes of perfect surfaces: one side only, with holes, warps and noise."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import cKDTree

from pcstudio.geometry.rotation import random_rotation
from pcstudio.scenes.voxels import cell_numbers, group_means
from pcstudio.training.occlusion import z_buffer


@dataclass(frozen=True)
class Known:
    """A scene and its answer."""

    points: np.ndarray
    instances: np.ndarray
    """A number per point; 0 is ground, wall or ceiling."""
    kinds: list[str]
    """What object i + 1 is."""

    def subset(self, keep: np.ndarray) -> "Known":
        return Known(self.points[keep], self.instances[keep], self.kinds)

    def moved(self, points: np.ndarray) -> "Known":
        return Known(points, self.instances, self.kinds)


def assemble(structure: list[np.ndarray], objects: list[tuple[str, np.ndarray]]) -> Known:
    parts = [np.concatenate([np.empty((0, 3)), *structure]), *(points for _, points in objects)]
    instances = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Known(np.concatenate(parts), instances, [kind for kind, _ in objects])


def waves(points: np.ndarray, length: float, rng: np.random.Generator, outputs: int = 1) -> np.ndarray:
    """Smooth random fields of about unit deviation that vary over `length`."""
    phases = points.astype(np.float32) @ rng.normal(0, 3.6 / length, (3, 8)).astype(np.float32)
    return np.sin(phases + rng.uniform(0, 6.3, 8).astype(np.float32)) @ rng.normal(0, 0.5, (8, outputs))


def front(pixel: np.ndarray, nearness: np.ndarray, solid: np.ndarray | bool = True) -> np.ndarray:
    """For each point, the nearness of the nearest solid point in its pixel."""
    nearness = np.where(solid, nearness, -np.inf)
    return z_buffer(torch.from_numpy(pixel), torch.from_numpy(nearness), pixel.max(initial=0) + 1).numpy()


def one_sided(scene: Known, step: float, views: int, rng: np.random.Generator, lowest: float = 0.3) -> Known:
    """Keeps what a few views from above reach. Objects cast shadows; walls cast none, being seen from within."""
    points, solid = scene.points.astype(np.float32), scene.instances > 0
    seen = np.zeros(len(points), bool)
    for azimuth in rng.uniform(0, 6.3) + np.arange(views) * 2.4:
        rise = rng.uniform(lowest, 1.1)
        towards = np.array([np.cos(azimuth) * np.cos(rise), np.sin(azimuth) * np.cos(rise), np.sin(rise)])
        side = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
        across, along, depth = np.array([side, np.cross(towards, side), towards], np.float32) @ points.T
        column, row = (((axis - axis.min()) / (1.5 * step)).astype(np.int64) for axis in (across, along))
        seen |= depth > front(column * (row.max() + 1) + row, depth, solid) - 2.5 * step
    return scene.subset(seen)


def fused(scene: Known, cell: float, rng: np.random.Generator) -> Known:
    """One point a voxel, as fusing depth images gives: thin parts merge and touching objects blend."""
    cells = cell_numbers(scene.points @ random_rotation(rng, "z").T, cell)
    instances = np.zeros(cells.max() + 1, int)
    instances[cells] = scene.instances
    return Known(group_means(scene.points, cells), instances, scene.kinds)


def roughened(scene: Known, step: float, rng: np.random.Generator) -> Known:
    """Slow drift, bumps, holes and noise, each by a random amount."""
    scene = scene.subset(waves(scene.points, 22 * step, rng)[:, 0] < rng.uniform(1.1, 2.6))
    drift = waves(scene.points, 200 * step, rng, 3) * rng.uniform(0, 0.9) * step
    bumps = waves(scene.points, 14 * step, rng, 3) * rng.uniform(0, 0.25) * step
    return scene.moved(scene.points + drift + bumps + rng.normal(0, rng.uniform(0.02, 0.25) * step, drift.shape))


def from_one_spot(scene: Known, spot: np.ndarray, near: float, step: float, rng: np.random.Generator) -> Known:
    """As a tripod or a vehicle's lidar sees it: shadows, and rings that spread out beyond `near`."""
    x, y, z = (scene.points - spot).T
    distance, around, rise = np.sqrt(x * x + y * y + z * z), np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    beam = step / near
    nearest = -front(cell_numbers(np.column_stack([around, rise]), 1.5 * beam), -distance, scene.instances > 0)
    share = near / distance
    on_ring = (rise / (beam * rng.uniform(1, 2))) % 1 < share
    return scene.subset(on_ring & (rng.random(len(x)) < 1.5 * share) & (distance < nearest * 1.04 + 3 * step))


def smoothed(scene: Known) -> Known:
    """Rounds edges and fills creases, as a reconstructed mesh does."""
    near = cKDTree(scene.points, balanced_tree=False).query(scene.points, 6)[1]
    return scene.moved(0.3 * scene.points + 0.7 * scene.points[near].mean(1))


def sampled(scene: Known, count: int, rng: np.random.Generator) -> Known:
    return scene.subset(rng.permutation(len(scene.points))[:count])


def untidy(scene: Known, rng: np.random.Generator, neighbours: int = 0) -> Known:
    """As a fixed scanner leaves it: dense close by, sparse far off, with strays and glimpses of the rooms next door."""
    low, high = np.quantile(scene.points[:2000], (0.01, 0.99), axis=0)
    spot, size = low + (high - low) * rng.uniform(0.15, 0.85, 3), np.linalg.norm(high - low)
    parts = [scene]
    for _ in range(neighbours):
        angle = rng.uniform(0, 6.3)
        beside = scene.points + (high - low) * np.array([np.cos(angle), np.sin(angle), 0]) * rng.uniform(0.8, 1.3)
        bearing = np.arctan2(*(beside - spot).T[1::-1])
        parts.append(scene.moved(beside).subset(np.cos(bearing - angle) > rng.uniform(0.7, 0.98)))
    points = np.concatenate([part.points for part in parts])
    scene = Known(points, np.concatenate([part.instances for part in parts]), scene.kinds)
    distance = np.linalg.norm(points - spot, axis=1)
    scene = scene.subset(rng.random(len(points)) < (size * rng.uniform(0.1, 0.35) / distance) ** rng.uniform(1.5, 3))
    astray = rng.random(len(scene.points)) < rng.choice([0, 0.003, 0.03])
    noise = np.where(astray, 0.03, rng.uniform(0, 0.003) * np.where(scene.instances > 0, rng.uniform(1, 3), 1))
    return sampled(scene.moved(scene.points + size * noise[:, None] * rng.normal(size=scene.points.shape)), 10**5, rng)
