"""Whole sites: terrain, what stands on it, and its scan."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from pcstudio.scenes.outdoors.classes import Cover
from synthetic.outdoors import lidar, plants, structures, traffic
from synthetic.outdoors.lidar import Scan, Target
from synthetic.outdoors.triangles import Part, Thing, log_uniform, moved, sheet

# fmt: off
_THINGS =     "block hall building shed tree shrub weeds fence row car truck pole person other".split()  # noqa: SIM905
SITES = {
    "suburb": (0,    0,   6,       6,   12,  30,   5,    6,    2,  4,  0.3,  5,   3,     8),
    "town":   (5,    0,   4,       2,   5,   10,   0,    2,    4,  0,  0.7,   12,  14,    10),
    "works":  (0,    2,   1,       3,   3,   2,    1,    2,    4,  0,  3,    6,   4,     8),
    "street": (2.5,  0,   6,       2,   10,  28,   2,    3,    3,  6,  0.7,  14,  12,    10),
    "park":   (0,    0,   0.3,     0.5, 24,  18,   5,    0,    0,  0,  0,    4,   8,     8),
    "wood":   (0,    0,   0,       0,   90,  20,   20,   0,    0,  0,  0,    0,   0,     0),
    "field":  (0,    0,   0.3,     0.5, 2,   5,    8,    1,    0,  0,  0,    1,   0,     0),
}
# fmt: on
"""How many of each of those things stand on 2,500 square metres."""
SCANNERS = ("air", "sweep", "mobile", "tripod", "even")
_CELL = 0.5


class Site:
    """A square of `side` metres about the origin."""

    def __init__(self, rng: np.random.Generator, kind: str, meshes: traffic.Meshes, side: float = 50) -> None:
        self.rng, self.side, self._meshes = rng, side, meshes
        axis = np.arange(-side / 2 - 10, side / 2 + 10, _CELL)
        self._plan = np.stack(np.meshgrid(axis, axis, indexing="ij"), -1)
        self._levels = self._terrain(wild=kind in ("wood", "field"))
        self._taken = np.zeros(self._levels.shape, bool)
        self._bearing = rng.uniform(0, np.pi)
        self._stand = (log_uniform(rng, 7, 28), rng.choice(["round", "conifer", "bare"])) if kind == "wood" else None
        self.things = [Thing("", [Part(Cover.GROUND, sheet(np.dstack([self._plan, self._levels])))])]
        for name, count in zip(_THINGS, SITES[kind], strict=True):
            for _ in range(rng.poisson(count * rng.uniform(0.4, 1.4) * (side / 50) ** 2)):
                self.add(name)

    @property
    def kinds(self) -> list[str]:
        """What object i + 1 is."""
        return [thing.kind for thing in self.things if thing.kind]

    def scan(self, scanner: str, density: float | None = None) -> Scan:
        """By one of SCANNERS. `density` is in points a square metre, from the air or evenly."""
        rng, target, half = self.rng, Target(self.things), self.side / 2
        noise = log_uniform(rng, 0.008, 0.05)
        if scanner == "air":
            low, high = np.array([-half, -half, self._levels.min()]), np.array([half, half, self._levels.max() + 15])
            rays = lidar.from_the_air(low, high, density or log_uniform(rng, 1, 45), rng)
            scan = target.scan(rays, rng, noise, rng.choice([1, 3, 4, 4]))
        elif scanner == "even":
            scan = target.sample(density or log_uniform(rng, 6, 40), rng, noise / 2)
            scan = scan.subset((scan.covers == Cover.GROUND) | (scan.points[:, 2] > self._level_at(scan.points)))
        else:
            scan = target.scan(self._ground_rays(scanner), rng, noise * rng.uniform(0.4, 1))
            # Real walls and hedges have more relief than these solids.
            ripples = np.sin(scan.points @ rng.normal(0, 4, (3, 6))) @ rng.normal(0, rng.uniform(0, 0.035), (6, 3))
            scan.points[:, :2] += (
                ripples[:, :2] * np.isin(scan.covers, (Cover.BUILDING, Cover.FOLIAGE, Cover.FENCE))[:, None]
            )
        # Grass and low plants count as ground.
        grass = (scan.covers == Cover.GROUND) & (np.sin(scan.points @ rng.normal(0, 0.3, 3)) > rng.uniform(-1, 2))
        scan.points[grass, 2] += rng.exponential(rng.uniform(0.01, 0.05), grass.sum())
        return scan.subset((np.abs(scan.points[:, :2]) < half).all(1))

    def _ground_rays(self, scanner: str) -> lidar.Rays:
        rng, count = self.rng, {"sweep": 1, "tripod": self.rng.integers(1, 6), "mobile": 25}[scanner]
        free = self._plan[~self._taken & (np.abs(self._plan) < 0.4 * self.side).all(-1)]
        rays = []
        for plan in free[rng.integers(len(free), size=count)] if len(free) else np.zeros((1, 2)):
            spot = np.r_[plan, self._level_at(plan[None])[0] + rng.uniform(1.5, 2.3)]
            if scanner == "sweep":
                rises = np.linspace(-0.43, rng.choice([0.04, 0.04, 0.05, 0.2, 0.4]), rng.choice([32, 64, 64, 64]))
            else:
                rises = np.linspace(-0.6, 1.3, int(380 / np.sqrt(count))) + rng.normal(0, 0.005)
            turns = 1800 if scanner == "sweep" else int(1100 / np.sqrt(count))
            rays.append(lidar.from_a_spot(spot, rises, np.linspace(0, 2 * np.pi, turns) + rng.random()))
        return lidar.joined(rays)

    def _terrain(self, wild: bool) -> np.ndarray:
        rng, plan = self.rng, self._plan
        levels = plan @ rng.normal(0, rng.choice([0.005, 0.03, 0.25 if wild else 0.07]), 2)
        for length, most in ((60, 3 if wild else 0.6), (14, 0.5 if wild else 0.12), (2.5, 0.07 if wild else 0.025)):
            phases = plan @ rng.normal(0, 4 / length, (2, 6)) + rng.uniform(0, 6.3, 6)
            levels += np.sin(phases).sum(-1) / 2 * most * rng.random() ** 2
        for _ in range(rng.poisson(2)):  # Kerbs, terraces, ditches and embankments.
            across = moved(np.dstack([plan, levels]), heading=rng.uniform(0, 6.3))[..., 0] - rng.uniform(-20, 20)
            rise = rng.choice([0.14, 0.14, rng.uniform(-2.2, 2.2)])
            run = max(abs(rise) * rng.choice([0.3, 1.5, 3]), 0.2)
            levels += rise * (np.clip(across / run, 0, 1) - np.clip((across - rng.choice([5, 9, 99])) / run, 0, 1))
        return levels

    def _level_at(self, points: np.ndarray) -> np.ndarray:
        places = (points[:, :2] - self._plan[0, 0]) / _CELL
        return ndimage.map_coordinates(self._levels, places.T, order=1, mode="nearest")

    def add(self, name: str) -> None:
        """Puts one more of `_THINGS` wherever it finds room."""
        rng, meshes = self.rng, self._meshes
        plan, heading = rng.uniform(-0.5, 0.5, 2) * self.side, self._bearing + rng.integers(4) * np.pi / 2
        if name == "row":  # Parked side by side, or nose to tail.
            step = np.array([(0, rng.uniform(2.4, 3), 0), (rng.uniform(5.6, 6.5), 0, 0)][rng.integers(2)])
            for place in range(rng.integers(2, 8)):
                self._put(traffic.car(rng, meshes), plan + moved(place * step, heading=heading)[:2], heading)
            return
        height, form = self._stand or (None, None)
        thing = {
            "building": lambda: structures.building(rng),
            "block": lambda: structures.building(rng, rng.uniform(14, 40), rng.uniform(6, 24)),
            "shed": lambda: structures.building(rng, rng.uniform(3, 9), rng.uniform(2.1, 3.2)),
            "hall": lambda: structures.building(rng, rng.uniform(22, 45), rng.uniform(4, 11)),
            "tree": lambda: plants.tree(rng, height and height * rng.uniform(0.5, 1.2), form, 2000 if form else 5000),
            "shrub": lambda: plants.shrub(rng),
            "weeds": lambda: plants.undergrowth(rng),
            "fence": lambda: structures.fence(rng),
            "pole": lambda: structures.pole(rng),
            "car": lambda: traffic.car(rng, meshes),
            "truck": lambda: traffic.truck(rng, meshes),
            "person": lambda: traffic.person(rng, meshes) if rng.random() < 0.8 else traffic.cyclist(rng),
            "other": lambda: traffic.oddment(rng, meshes),
        }[name]()
        for _ in range(4):
            if self._put(thing, plan, heading + rng.normal(0, 0.03)):
                break
            plan = rng.uniform(-0.5, 0.5, 2) * self.side

    def _put(self, thing: Thing, plan: np.ndarray, heading: float) -> bool:
        """Unless its foot would stand in something else. Crowns and wires may overlap anything."""
        foot = thing.parts[0].triangles.reshape(-1, 3)
        foot = np.zeros((1, 3)) if thing.kind in ("pole", "fence", "shrub", "") else foot
        axes = (
            np.arange(low, high + _CELL / 2, _CELL / 2)
            for low, high in zip(foot.min(0)[:2], foot.max(0)[:2], strict=True)
        )
        covered = moved(np.stack(np.meshgrid(*axes, [0]), -1).reshape(-1, 3), (*plan, 0), heading)
        cells = tuple(((covered[:, :2] - self._plan[0, 0]) / _CELL).round().astype(int).clip(0, len(self._taken) - 1).T)
        if self._taken[cells].mean() > (0.15 if thing.kind == "building" else 0):
            return False
        self._taken[cells] = True
        if thing.kind == "car" and self.rng.random() < 0.3:  # Dark paint returns little.
            thing = Thing(
                "car", [replace(part, dark=max(part.dark, self.rng.uniform(0.4, 0.85))) for part in thing.parts]
            )
        if thing.kind in ("building", "tree", "pole"):
            level = self._levels[cells].max() if thing.kind == "building" else self._level_at(plan[None])[0]
            self.things.append(thing.placed(np.r_[plan, level], heading))
        else:
            self.things.append(placed := thing.placed(np.r_[plan, 0], heading))
            for part in placed.parts:
                part.triangles[..., 2] += self._level_at(part.triangles.reshape(-1, 3)).reshape(-1, 3)
        return True
