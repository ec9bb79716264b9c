"""Fixed outdoor scenes. Nothing is fitted on them."""

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover
from synthetic.outdoors import lidar, plants, structures, traffic
from synthetic.outdoors.lidar import Scan, Target
from synthetic.outdoors.triangles import Part, Thing, box, quads, tubes

ORIGIN = np.array([512_000.0, 5_403_000.0, 250.0])
"""A place in UTM zone 32."""
HALL_HEIGHT = 9.0
_SIDE = 28.0


def yard(scanner: str) -> tuple[Scan, list[str]]:
    """A hall with trees, vehicles and a person round it, from the "air" or from the ground; and what each is."""
    rng = np.random.default_rng(3)
    ground = quads([(x * _SIDE, y * _SIDE, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
    hall = Thing("building", [Part(Cover.BUILDING, box((0, 0, 0), (24, 12, HALL_HEIGHT)))])
    places = [
        (hall, -2, 14),
        (plants.tree(rng, 14, "round"), -18, -12),
        (plants.tree(rng, 11, "conifer"), 20, 16),
        (plants.tree(rng, 8, "round"), 19, -18),
        (traffic.car(rng, {}), 0, -3),
        (traffic.car(rng, {}), 1, -6),
        (traffic.truck(rng, {}), 15, -3),
        (traffic.person(rng, {}), -4, -12),
    ]
    things = [thing.placed(np.array([x, y, 0]), 0) for thing, x, y in places]
    target = Target([Thing("", [Part(Cover.GROUND, ground)]), *things])
    if scanner == "air":
        rays = lidar.from_the_air(np.array([-_SIDE, -_SIDE, 0]), np.array([_SIDE, _SIDE, 10]), 14, rng)
    else:
        spots = [(-20, 2), (-6, -20), (6, -13), (5, 3), (22, 5), (-8, -4), (12, 25), (-20, 24)]
        angles = np.linspace(-0.6, 1.1, 130), np.linspace(0, 2 * np.pi, 400)
        rays = lidar.joined([lidar.from_a_spot(np.array([x, y, 1.8]), *angles) for x, y in spots])
    return target.scan(rays, rng, 0.02, returns=3 if scanner == "air" else 1), [thing.kind for thing in things]


def plantation(seed: int) -> Scan:
    """Sixteen trees in rows, whose crowns touch or overlap, scanned from five tripods."""
    rng = np.random.default_rng(seed)
    height, form = rng.uniform(7, 22), ("round", "conifer", "bare")[seed % 3]
    trees = [plants.tree(rng, height * rng.uniform(0.7, 1.2), form, 2500) for _ in range(16)]
    step = 0.6 * np.mean([np.ptp(tree.parts[1].triangles[..., 0]) for tree in trees])
    places = (np.array(list(np.ndindex(4, 4))) - 1.5 + rng.normal(0, 0.12, (16, 2))) * step
    ground = quads([(x * 3 * step, y * 3 * step, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
    things = [tree.placed(np.r_[place, 0], 0) for tree, place in zip(trees, places, strict=True)]
    angles = np.linspace(-0.6, 1.45, 170), np.linspace(0, 2 * np.pi, 500)
    spots = ((0, 0), (-1, -1), (1, -1), (1, 1), (-1, 1))
    rays = lidar.joined([lidar.from_a_spot(np.array([x * step, y * step, 1.6]), *angles) for x, y in spots])
    return Target([Thing("", [Part(Cover.GROUND, ground)]), *things]).scan(rays, rng, 0.01)


def street() -> Scan:
    """Houses, trees, lamps and traffic along 50 m of road, scanned from the road."""
    rng = np.random.default_rng(5)
    ground = quads([(x * 26, y * 19, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
    places = [
        *((structures.building(rng, 11, 5.5), x, 14) for x in (-17, 0, 17)),
        *((plants.tree(rng, height, "round"), x, -10) for x, height in ((-19, 9), (-7, 7), (6, 10), (18, 8))),
        *((traffic.car(rng, {}), x, y) for x, y in ((-16, 3), (-9, 3), (4, 3), (-3, -3), (17, -3))),
        *((_lamp(), x, 5.5) for x in (-21, -4, 11)),
        (traffic.truck(rng, {}), 17, 2.8),
        (traffic.person(rng, {}), -12, -5.5),
        (traffic.person(rng, {}), 9, -5.5),
    ]
    things = [thing.placed(np.array([x, y, 0]), 0) for thing, x, y in places]
    angles = np.linspace(-0.7, 1.1, 110), np.linspace(0, 2 * np.pi, 400)
    spots = [(x, y, 2.6) for x in (-22, -11, 0, 10, 23) for y in (-6.5, 0)]
    rays = lidar.joined([lidar.from_a_spot(np.array(spot), *angles) for spot in spots])
    return Target([Thing("", [Part(Cover.GROUND, ground)]), *things]).scan(rays, rng, 0.01, returns=1)


def _lamp() -> Thing:
    return Thing("pole", [Part(Cover.POLE, tubes([(0, 0, 0), (0, 0, 6.8)], [(0, 0, 7), (0, -1.5, 7.2)], 0.08))])
