"""How a room is scanned: by a depth camera carried round it, from a tripod, or in a single frame."""

import numpy as np
from scipy.spatial import cKDTree

from pcstudio.scenes.voxels import cell_numbers
from synthetic.scanning import Known, front, waves
from synthetic.solids import Solids


def standpoints(scene: Known, sides: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 3): places at eye level above open floor, spread over the room."""
    some = scene.points[::61]
    obstacles, floor = some[(some[:, 2] > 0.25) & (some[:, 2] < 1.9), :2], some[some[:, 2] < 0.01, :2]
    floor = floor[((floor > 0) & (floor < sides)).all(1)]
    tried = floor[rng.integers(len(floor), size=60)]
    clearance = cKDTree(obstacles).query(tried)[0]
    free = tried[clearance >= min(0.35, np.quantile(clearance, 0.8))]
    return np.column_stack(
        [free[rng.permutation(max(count, len(free)))[:count] % len(free)], rng.uniform(1.15, 1.7, count)]
    )


def seen_from(
    points: np.ndarray, spot: np.ndarray, heading: float, sweep: float, tilts: tuple[float, float], reach: float
) -> np.ndarray:
    """The indices of the points in sight, within `sweep` either side of the heading and between the two tilts."""
    x, y, z = (points - spot.astype(np.float32)).T
    level = np.sqrt(x * x + y * y)
    around, rise = (np.arctan2(y, x) - np.float32(heading - np.pi)) % np.float32(2 * np.pi), np.arctan2(z, level)
    distance = np.sqrt(level * level + z * z)
    inside = np.flatnonzero(
        (np.abs(around - np.pi) < sweep) & (rise > tilts[0]) & (rise < tilts[1]) & (distance < reach)
    )
    around, rise, distance = around[inside], rise[inside] + 2, distance[inside]
    seen = np.ones(len(inside), bool)
    # Nearby points lie far apart in the image, so they need coarser pixels to hide what is behind them.
    for beam, within, slack in ((0.022, reach, 0.025), (0.05, 1.7, 0.15), (0.11, 0.8, 0.4)):
        pixel = (rise / beam).astype(np.int64) * int(7 / beam) + (around / beam).astype(np.int64)
        seen &= distance * 0.972 - slack < -front(pixel, -distance, distance < within)
    return inside[seen]


def walked(scene: Known, sides: np.ndarray, shop: Solids) -> Known:
    """What a hand-held camera keeps. It is mostly pointed down, at the furniture."""
    rng, points = shop.rng, scene.points.astype(np.float32)
    seen, highest = np.zeros(len(points), bool), shop.between(-0.25, 0.5)
    for spot in standpoints(scene, sides, int(shop.between(5, 9) + sides.prod() * shop.between(0.1, 0.3)), rng):
        tilts = (-shop.between(0.8, 1.35), highest + rng.normal(0, 0.12))
        seen[seen_from(points, spot, shop.between(0, 6.3), shop.between(0.9, 3.2), tilts, shop.between(2.4, 4))] = True
    return _without_specks(scene.subset(seen))


def misaligned(scene: Known, shop: Solids) -> Known:
    """The camera's track drifts: flat things bend, and what was seen twice does not quite meet itself."""
    rng, points = shop.rng, scene.points
    points = points + waves(points, shop.between(0.9, 2), rng, 3) * shop.between(0.002, 0.02)
    if shop.chance(0.5):
        again = waves(points, 2.5, rng)[:, 0] + rng.normal(0, 0.35, len(points)) > 0.5
        points[again] += rng.normal(0, 0.018, 3)
    return scene.moved(points)


def from_tripod(scene: Known, sides: np.ndarray, shop: Solids) -> Known:
    """All round from a few spots, ever sparser with distance."""
    points, seen, near = scene.points.astype(np.float32), np.zeros(len(scene.points), bool), shop.between(1.5, 4)
    for spot in standpoints(scene, sides, shop.rng.integers(1, 4), shop.rng):
        sight = seen_from(points, spot, 0, 4, (-1.1, 2), 20)
        seen[sight[shop.rng.random(len(sight)) < near**2 / np.square(points[sight] - spot).sum(1)]] = True
    return scene.subset(seen)


def one_frame(scene: Known, sides: np.ndarray, shop: Solids) -> Known:
    """A single depth image, aimed at some furniture a few metres off."""
    spot = standpoints(scene, sides, 1, shop.rng)[0]
    things = scene.points[scene.instances > 0]
    offsets = things[shop.rng.integers(len(things), size=12)] - spot
    x, y, _ = offsets[np.abs(np.linalg.norm(offsets, axis=1) - 2.8).argmin()]
    tilt = -shop.between(0.1, 0.5)
    sight = seen_from(scene.points.astype(np.float32), spot, np.arctan2(y, x), 0.55, (tilt - 0.42, tilt + 0.42), 7)
    return _without_specks(scene.subset(sight))


def _without_specks(scene: Known) -> Known:
    """Drops the few points that showed through a gap in what hides them."""
    cells = cell_numbers(scene.points + 0.031, 0.1)
    return scene.subset(np.bincount(cells)[cells] >= 4)


def weathered(shop: Solids, kind: str, points: np.ndarray) -> np.ndarray:
    """Soft things sag, and scanners lose thin legs and dark or shiny faces."""
    sag = 0.025 if kind in ("sofa", "armchair", "bed", "pillow", "clutter") else 0.008
    points = points + waves(points, 0.7, shop.rng, 3) * shop.between(0, sag)
    kept = np.ones(len(points), bool)
    if kind in ("chair", "stool", "table", "desk", "coffee_table") and shop.chance(0.6):
        seat = 0.36 if kind in ("chair", "stool") else 0.85 * points[:, 2].max()
        kept = (points[:, 2] > seat) | (waves(points, 0.5, shop.rng)[:, 0] > shop.between(-0.7, 1.3))
    if kind == "chair" and shop.chance(0.1):  # Black mesh and leather return little: a seat or a back is left.
        above = points[:, 2] > 0.56
        kept &= above if shop.chance(0.6) else ~above
    if kind == "monitor" and shop.chance(0.35):  # A glossy screen returns nothing.
        inward = np.abs((points - points.mean(0)) / (points.std(0) + 1e-3))
        kept = np.sort(inward, axis=1)[:, 1] + waves(points, 0.6, shop.rng)[:, 0] / 4 > 0.95
    if shop.chance(0.2):
        kept &= waves(points, 0.9, shop.rng)[:, 0] < shop.between(0.3, 1.2)
    return points[kept] if kept.sum() > 10 else points


def painted(scene: Known, rng: np.random.Generator) -> np.ndarray:
    """(n, 3) colours. Things of one kind often match, many have two tones, and the light is uneven."""

    def tone() -> np.ndarray:
        warm = np.array([1, 0, -1]) * rng.normal(0.12, 0.15)
        return rng.uniform(0.12, 0.8) * np.exp(warm + rng.normal(0, rng.choice([0.02, 0.02, 0.3]), 3))

    wall, wood = tone() * 0.4 + 0.45, tone()
    usual = {kind: [tone(), tone(), wood, wall][rng.integers(4)] for kind in dict.fromkeys(scene.kinds)}
    first = np.array([wall, *(usual[kind] if rng.random() < 0.6 else tone() for kind in scene.kinds)])
    second = np.array([tone() for _ in first])
    busy = np.array([1.3, *(0 if kind in ("bookshelf", "clutter") else rng.uniform(0.3, 3) for kind in scene.kinds)])
    grain = waves(scene.points, 0.8, rng, 2)
    colors = np.where((grain[:, 0] > busy[scene.instances])[:, None], second[scene.instances], first[scene.instances])
    light = 0.2 * waves(scene.points, 2, rng) + rng.uniform(0.05, 0.2) * waves(scene.points, 0.35, rng)
    return (255 * colors * np.exp(light + rng.normal(0, 0.025, colors.shape))).clip(0, 255).astype(np.uint8)
