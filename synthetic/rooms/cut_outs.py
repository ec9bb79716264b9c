"""Single objects as people and splitters cut them out of scans: partial, bent, and with bits of their neighbours."""

from collections.abc import Iterator

import numpy as np

from synthetic.furniture import Models
from synthetic.rooms.catalogue import Catalogue
from synthetic.rooms.scanner import weathered
from synthetic.rooms.shapes import SIZES, Joinery
from synthetic.scanning import Known, assemble, fused, one_sided, waves
from synthetic.solids import extent

FEWEST_POINTS = 90
STEP = 0.028
LONE_KINDS = [kind for kind in SIZES if kind not in ("car", "van", "person", "pole", "bush", "tree", "radiator")]
LONE_KINDS += ["chair", "toilet", "sink", "desk", "table", "bookshelf", "oddment"]


def spoiled(points: np.ndarray, others: np.ndarray, rng: np.random.Generator, strength: float = 1) -> np.ndarray:
    """`others` are the points of the scene around it."""
    kept = np.ones(len(points), bool)
    height = (points[:, 2] - points[:, 2].min()) / (np.ptp(points[:, 2]) + 1e-3)
    if rng.random() < 0.4 * strength:
        along = points @ (rng.normal(size=3) * (1, 1, 0.6)) + 0.1 * waves(points, 0.8, rng)[:, 0]
        kept &= along < np.quantile(along, rng.uniform(0.55, 1))
    if rng.random() < 0.25 * strength:
        kept &= height > rng.uniform(0, 0.35)
    if np.ptp(points[:, 2]) > 1.4 and rng.random() < 0.35 * strength:  # Cameras are seldom pointed upwards.
        kept &= height < rng.uniform(0.45, 0.9) + 0.06 * waves(points, 1, rng)[:, 0]
    if rng.random() < 0.2 * strength:
        kept &= waves(points, 0.7, rng)[:, 0] < rng.uniform(0.3, 1.2)
    points = points[kept] if kept.sum() > 50 else points
    if rng.random() < 0.4 * strength:
        margin = rng.uniform(0, 0.08)
        beside = others[(np.abs(others - (points.min(0) + points.max(0)) / 2) < extent(points) / 2 + margin).all(1)]
        order = np.linalg.norm(beside - points[rng.integers(len(points))], axis=1).argsort()
        points = np.concatenate([points, beside[order[: int(len(points) * rng.uniform(0, 0.18))]]])
    points = points + waves(points, rng.uniform(0.3, 1.5), rng, 3) * rng.uniform(0, 0.011) * strength
    return points @ (np.eye(3) + rng.normal(0, 0.015 * strength, (3, 3)))


def cut_out(scene: Known, number: int, rng: np.random.Generator, strength: float = 1) -> np.ndarray:
    """The object with this number, in the scene's frame."""
    own = scene.instances == number
    centre = scene.points[own].mean(0)
    return spoiled(scene.points[own] - centre, scene.points[~own][::2] - centre, rng, strength) + centre


def lone_objects(seed: int, count: int, models: Models, catalogue: Catalogue) -> Iterator[tuple[str, np.ndarray]]:
    """Each kind about as often as any other. Most are scanned from a few sides, and some are whole."""
    shop = Joinery(rng := np.random.default_rng(seed), STEP, models, catalogue)
    for kind in rng.choice(LONE_KINDS, count):
        points = shop.make(kind)
        if shop.chance(0.85):
            scene = assemble([], [(kind, weathered(shop, kind, points))])
            scene = fused(one_sided(scene, STEP, rng.integers(1, 6), rng, lowest=0.1), shop.between(0.02, 0.045), rng)
            points = spoiled(scene.points + rng.normal(0, 0.004, scene.points.shape), np.empty((0, 3)), rng)
        if len(points) >= FEWEST_POINTS:
            yield str(kind), points
