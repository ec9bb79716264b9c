"""Streets, tabletops, objects set out on the ground, and single objects that must not pass for scenes."""

from collections.abc import Iterable

import numpy as np

from synthetic.furniture import Models, Workshop
from synthetic.scanning import Known, assemble, from_one_spot, one_sided, roughened, sampled, waves
from synthetic.solids import extent, turned

Objects = list[tuple[str, np.ndarray]]
BOXY = ("table", "desk", "bed", "sofa", "bathtub", "bookshelf", "wardrobe", "chair", "dresser", "night_stand")


def scattered(shop: Workshop, objects: Iterable[tuple[str, np.ndarray]], sides: np.ndarray, gap: float) -> Objects:
    """Those of the objects that find room on a rectangle, at least `gap` apart."""
    placed, boxes = [], np.empty((0, 2, 2))
    for kind, shape in objects:
        shape = turned(shape, shop.rng.uniform(0, 6.3) if shop.chance(0.6) else 0)
        span = extent(shape)[:2]
        for corner in gap + shop.rng.random((30, 2)) * (sides - span - 2 * gap):
            apart = ((corner > boxes[:, 1] + gap) | (corner + span < boxes[:, 0] - gap)).any(1).all()
            if apart and (span + 2 * gap < sides).all():
                boxes = np.append(boxes, [[corner, corner + span]], axis=0)
                placed.append((kind, shape + np.append(corner - shape.min(0)[:2], 0)))
                break
    return placed


def walls(shop: Workshop, sides: np.ndarray, height: float, count: int) -> list[np.ndarray]:
    x, y, z = np.diag([*sides, height])
    return [shop.sheet(*wall, z) for wall in [(0 * x, x), (0 * x, y), (y, x), (x, y)][:count]]


def yard(seed: int, models: Models | None = None, points: int = 60_000) -> Known:
    """Objects of any class standing apart, on ground that may slope, roll, or lie within walls."""
    rng = np.random.default_rng(seed)
    count, length = rng.integers(3, 18), rng.uniform(0.7, 2)
    sides = np.sqrt(count) * length * rng.uniform(1.6, 3, 2)
    shop = Workshop(rng, length * rng.uniform(0.022, 0.04), models or {})
    spread = rng.uniform(0.05, 0.4)
    each = rng.choice([0, 0, 0, 700, 1024, 2048])
    shapes = (("thing", _thing(shop, length * np.exp(rng.normal(0, spread)), each)) for _ in range(count))
    objects = scattered(shop, shapes, sides, length * rng.uniform(0.15, 0.5))
    builder = Workshop(rng, max(shop.step * rng.uniform(0.7, 2.5), np.sqrt(sides.prod() / 60_000)))
    structure = [builder.sheet((0, 0, 0), (sides[0], 0, 0), (0, sides[1], 0))]
    height, walled = max(2.5, length * rng.uniform(1.6, 2.6)), shop.chance(0.4)
    if walled:
        structure += walls(builder, sides, height, rng.integers(1, 5))
        structure += [structure[0] + np.array([0, 0, height])] if len(structure) == 5 and shop.chance(0.7) else []
    scene = assemble(structure, objects)
    if shop.chance(0.5):
        scene = scene.subset((scene.instances > 0) | (rng.random(len(scene.points)) < 0.5))
    if not walled and shop.chance(0.6):
        scene = _on_terrain(scene, 12 * length, rng)
    return _scanned(scene, shop, points)


def street(seed: int, models: Models | None = None, points: int = 80_000) -> Known:
    """Parked cars, people, poles and trees on a sloping road, often between house fronts."""
    rng = np.random.default_rng(seed)
    sides = np.array([rng.uniform(25, 55), rng.uniform(12, 26)])
    shop = Workshop(rng, rng.uniform(0.06, 0.11), models or {})
    kinds = rng.choice(["car"] * 5 + ["person", "pole"] * 2 + ["van", "tree", "bush"], rng.integers(8, 30))
    objects = scattered(shop, ((kind, shop.make(kind)) for kind in kinds), sides, rng.uniform(0.6, 1.2))
    builder = Workshop(rng, shop.step * 1.3)
    road = builder.sheet((0, 0, 0), (sides[0], 0, 0), (0, sides[1], 0))
    road[:, 2] -= rng.choice([0, 0.12]) * (np.abs(road[:, 1] / sides[1] - 0.5) < 0.3)
    fronts = walls(builder, sides, np.exp(rng.uniform(0.3, 2.5)), 3)[::2][: rng.integers(3)]
    scene = assemble([road, *fronts], objects)
    if shop.chance(0.4):  # A vehicle's lidar looks little above the horizon.
        scene = scene.subset(scene.points[:, 2] < rng.uniform(2.2, 3.5))
    scene = _on_terrain(scene, 60, rng)
    if shop.chance(0.6):
        x, y = rng.choice([0, 0.5]) * sides[0], sides[1] / 2
        spot = np.array([x, y, scene.points[np.hypot(*(scene.points[:, :2] - (x, y)).T) < 2, 2].min() + 1.8])
        scene = from_one_spot(scene, spot, rng.uniform(10, 20), shop.step, rng)
        return sampled(scene.moved(scene.points + rng.normal(0, 0.015, scene.points.shape)), points, rng)
    return _scanned(scene, shop, points)


def tabletop(seed: int, models: Models | None = None, points: int = 60_000) -> Known:
    """A few small things on a table, sometimes with its legs, the floor or a wall behind."""
    rng = np.random.default_rng(seed)
    sides = np.array([rng.uniform(0.5, 1.4), rng.uniform(0.45, 0.9)])
    shop = Workshop(rng, rng.uniform(0.004, 0.006), models or {})
    shapes = (("thing", shop.anything(rng.uniform(0.09, 0.24))) for _ in range(rng.integers(1, 9)))
    objects = scattered(shop, shapes, sides, rng.uniform(0.03, 0.06))
    structure = [shop.box((*sides, rng.choice([0.001, 0.03])), (*sides / 2, 0))]
    structure[0][:, 2] -= structure[0][:, 2].max()
    far = Workshop(rng, shop.step * rng.uniform(2, 4))
    if shop.chance(0.3):
        structure += [far.tube(0.025, 0.72, (*sides * (x, y), -0.74)) for x in (0.05, 0.95) for y in (0.05, 0.95)]
    if shop.chance(0.25):
        structure.append(far.sheet((-0.2, -0.2, -0.74), (sides[0] + 0.4, 0, 0), (0, sides[1] + 0.4, 0)))
    if shop.chance(0.45):
        behind = rng.choice([0, rng.uniform(0.1, 0.6), rng.uniform(0.6, 1.5)])
        corner = np.array([-0.2, -behind, -rng.uniform(0, 0.75)])
        structure.append(far.sheet(corner, (sides[0] + 0.4, 0, 0), (0, 0, rng.uniform(0.4, 1))))
        for _ in range(rng.poisson(2 * behind)):
            structure.append(far.box(rng.uniform(0.02, 0.35, 3), corner + rng.uniform(-0.3, 0.3, 3) - (0.2, 0, 0)))
    return _scanned(assemble(structure, objects), shop, points)


def single(seed: int, models: Models | None = None, points: int = 20_000) -> Known:
    """One densely sampled object, whole or scanned. Furniture is drawn most often, being the most like a room."""
    rng = np.random.default_rng(seed)
    shop = Workshop(rng, 0.013, models or {})
    if models and shop.chance(0.45):
        shape = shop.stored(rng.choice([*BOXY, "sink", "piano", "laptop", "mantel", "tv_stand", "range_hood"]))
        shape = shop.filled(shape / extent(shape).max())
    elif shop.chance(0.3):
        size = shop.size(kind := rng.choice([*BOXY, "van"]))
        shape = Workshop(rng, shop.step * size.max()).make(kind, size) / size.max()
    elif shop.chance(0.08):
        shape = (rng.normal(size=(8000, 3)) if shop.chance(0.5) else rng.random((8000, 3))) * rng.uniform(0.02, 0.4, 3)
    elif shop.chance(0.06):
        shape = shop.sheet((0, 0, 0), (1, 0, 0), (0, rng.uniform(0.3, 1), 0))
        shape[:, 2] += waves(shape, rng.uniform(0.15, 1), rng)[:, 0] * rng.uniform(0, 0.04)
    else:
        shape = shop.anything(1)
    return _scanned(assemble([], [("thing", shape)]), shop, points)


def _thing(shop: Workshop, length: float, points: int) -> np.ndarray:
    """Evenly dense, or with this many points whatever its size."""
    if not points:
        return shop.anything(length)
    if shop.chance(0.08):
        return shop.rng.random((points, 3)) * shop.rng.uniform(0.3, 1, 3) * length
    if shop.models and shop.chance(0.6):
        shape = shop.stored(shop.rng.choice(list(shop.models)))
        return shape[:points] * length / extent(shape).max()
    return shop.rng.permutation(Workshop(shop.rng, length / 70).anything(length))[:points]


def _on_terrain(scene: Known, length: float, rng: np.random.Generator) -> Known:
    plan = scene.points * (1, 1, 0)
    rise = plan @ rng.normal(0, 0.07, 3) + waves(plan, length, rng)[:, 0] * length * rng.uniform(0, 0.01)
    return scene.moved(scene.points + rise[:, None] * (0, 0, 1))


def _scanned(scene: Known, shop: Workshop, points: int) -> Known:
    if shop.chance(0.5):
        scene = roughened(one_sided(scene, shop.step, shop.rng.integers(1, 7), shop.rng), shop.step, shop.rng)
    elif shop.chance(0.8):
        scene = scene.moved(scene.points + shop.rng.normal(0, shop.between(0, 0.3) * shop.step, scene.points.shape))
    return sampled(scene, points, shop.rng)
