"""Two fixed scenes of any number of points. Nothing is fitted on them."""

import numpy as np

from synthetic.furniture import Workshop
from synthetic.grounds import walls
from synthetic.scanning import Known, assemble, sampled
from synthetic.solids import turned


def dining_room(points: int = 40_000) -> Known:
    """A table with four chairs pushed up to it, a cupboard against a wall, and a bin; under a ceiling, in metres."""
    shop = Workshop(np.random.default_rng(0), np.sqrt(92 / points))
    floor = shop.sheet((0, 0, 0), (5, 0, 0), (0, 4, 0))

    def legs(x: float, y: float, height: float) -> list[np.ndarray]:
        return [shop.tube(0.025, height, (i * x, j * y, 0)) for i in (-1, 1) for j in (-1, 1)]

    table = np.concatenate([shop.box((1.7, 0.9, 0.04), (0, 0, 0.71)), *legs(0.8, 0.4, 0.71)])
    seat, back = shop.box((0.45, 0.45, 0.05), (0, 0, 0.42)), shop.box((0.45, 0.04, 0.48), (0, -0.22, 0.45))
    chair = np.concatenate([seat, back, *legs(0.2, 0.2, 0.42)])
    chairs = [turned(chair + np.array([x, -0.42, 0]), angle) for angle in (0, np.pi) for x in (-0.35, 0.35)]
    middle = np.array([2.4, 2.1, 0])
    objects = [("table", table + middle), *(("chair", one + middle) for one in chairs)]
    cupboard = shop.box((1.2, 0.5, 1.1), (1.2, 0.28, 0))
    cupboard = cupboard[cupboard[:, 1] > 0.031]  # No scanner sees its back.
    objects += [("dresser", cupboard), ("bin", shop.tube(0.18, 0.5, (4.4, 3.4, 0)))]
    structure = [floor, floor + np.array([0, 0, 2.6]), *walls(shop, np.array([5, 4]), 2.6, 4)]
    return _noisy(assemble(structure, objects), 0.003, points, shop.rng)


def car_park(points: int = 60_000, bays: int = 3) -> Known:
    """Rows of cars, people and poles, `bays` each way, on a hillside that rises 1 in 7 and rolls."""
    side = 7.0 * bays
    shop = Workshop(np.random.default_rng(0), side / np.sqrt(points / 1.15))
    kinds = [("car", "person", "car", "pole")[bay % 4] for bay in range(bays**2)]
    places = (np.indices((bays, bays)).reshape(2, -1).T + 0.5) * 7
    objects = [(kind, shop.make(kind) + np.append(place, 0)) for kind, place in zip(kinds, places, strict=True)]
    scene = assemble([shop.sheet((0, 0, 0), (side, 0, 0), (0, side, 0))], objects)
    scene.points[:, 2] += scene.points[:, 0] / 7 + 0.5 * np.sin(scene.points[:, 1] / 6)
    return _noisy(scene, 0.01, points, shop.rng)


def _noisy(scene: Known, noise: float, points: int, rng: np.random.Generator) -> Known:
    return sampled(scene.moved(scene.points + rng.normal(0, noise, scene.points.shape)), points, rng)
