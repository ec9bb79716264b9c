"""Single outdoor objects, as they are cut out of a scan."""

from dataclasses import replace

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover
from synthetic.outdoors import lidar, plants, structures, traffic
from synthetic.outdoors.lidar import Target
from synthetic.outdoors.triangles import Thing, log_uniform

FEWEST_POINTS, MOST_POINTS = 40, 1500
_VIEWS = ("air", "glimpsed", "sweep", "around", "even")
_VIEW_ODDS = {
    "building": (0.6, 0, 0.15, 0.15, 0.1),
    "tree": (0.5, 0, 0.15, 0.25, 0.1),
    "pole": (0, 0.5, 0.2, 0.2, 0.1),
    "fence": (0.1, 0.45, 0.25, 0.1, 0.1),
    "person": (0, 0.03, 0.72, 0.15, 0.1),
    "cyclist": (0, 0.03, 0.77, 0.1, 0.1),
}
_USUAL_ODDS = (0.3, 0, 0.5, 0.1, 0.1)


def cut_out(kind: str, rng: np.random.Generator, meshes: traffic.Meshes, most: int = MOST_POINTS) -> np.ndarray:
    """The points of a new object of this kind, in metres with z up, less its lowest part and perhaps one side."""
    while True:
        thing = _thing(kind, rng, meshes)
        points = _scanned(thing, rng.choice(_VIEWS, p=_VIEW_ODDS.get(kind, _USUAL_ODDS)), rng)
        points = points[points[:, 2] > rng.uniform(0.02, 0.35 if kind in ("person", "cyclist") else 0.5) * rng.random()]
        if len(points) >= FEWEST_POINTS:
            break
    points = rng.permutation(points)[:most]
    low, high = points.min(0), points.max(0)
    if rng.random() < 0.25:  # Some ground, and something that stood beside it.
        extra = rng.uniform(low - 0.1, high + 0.1, (int(len(points) * rng.uniform(0, 0.08)), 3))
        extra[rng.random(len(extra)) < 0.8, 2] = low[2]
        points = np.vstack([points, extra])
    lean = rng.normal(0, 0.015, 2) * min(1, 8 / np.linalg.norm(high - low))
    return points + np.outer(points[:, :2] @ lean, (0, 0, 1))


def _thing(kind: str, rng: np.random.Generator, meshes: traffic.Meshes) -> Thing:
    if kind == "pole":
        pole = structures.pole(rng, Cover.POLE, log_uniform(rng, 0.5, 12))
        return Thing(kind, pole.parts[: rng.integers(1, 3)])
    if kind == "fence":  # Garden fences join into one object.
        runs = [structures.fence(rng) for _ in range(rng.choice([1, 1, 2]))]
        return Thing(
            kind, [p for run in runs for p in run.placed(rng.normal(0, (4, 4, 0)), rng.integers(2) * 1.6).parts]
        )
    if kind == "car" and rng.random() < 0.2:  # Pickups and large SUVs.
        return Thing(
            kind, [replace(p, triangles=p.triangles * (1.17, 1.1, 1.05)) for p in traffic.car(rng, meshes).parts]
        )
    return {
        "building": lambda: structures.building(rng, log_uniform(rng, 4, 45)),
        "tree": lambda: plants.tree(rng, most=1500),
        "shrub": lambda: plants.shrub(rng),
        "car": lambda: traffic.car(rng, meshes),
        "truck": lambda: traffic.truck(rng, meshes),
        "person": lambda: traffic.person(rng, meshes),
        "cyclist": lambda: traffic.cyclist(rng),
        "other": lambda: traffic.oddment(rng, meshes),
    }[kind]()


def _scanned(thing: Thing, view: str, rng: np.random.Generator) -> np.ndarray:
    target, corners = Target([thing]), thing.corners
    low, high = corners.min(0).clip((-99, -99, 0)), corners.max(0)
    size, noise = high - low, log_uniform(rng, 0.008, 0.03)
    if view == "air":
        density = min(log_uniform(rng, 6, 60), 4000 / size[:2].prod() * (4 if thing.kind == "fence" else 1))
        return target.scan(lidar.from_the_air(low, high, density, rng), rng, noise * 2.2, rng.choice([1, 4, 4])).points
    if view in ("even", "glimpsed"):
        area = sum(
            np.linalg.norm(np.cross(*np.diff(p.triangles, axis=1).swapaxes(0, 1)), axis=1).sum() for p in thing.parts
        )
        if view == "even":
            return target.sample(2 * log_uniform(rng, 200, 2000) / area, rng, noise / 2).points
        # From the air, a wide beam catches thin things anywhere in its footprint, and mostly near their tops.
        points = target.sample(2 * log_uniform(rng, 200, 4000) / area, rng, rng.uniform(0.03, 0.13)).points
        return points[rng.random(len(points)) < (points[:, 2] / high[2]).clip(0.1) ** rng.uniform(0, 4)]
    spots = 1 if view == "sweep" else rng.integers(2, 5)
    rays = lidar.joined([_rays_at(low, high, thing.kind, view == "sweep", rng) for _ in range(spots)])
    return target.scan(rays, rng, noise).points


def _rays_at(low: np.ndarray, high: np.ndarray, kind: str, rings: bool, rng: np.random.Generator) -> lidar.Rays:
    """From one spot on the ground. Something may hide one side, or the foot."""
    radius, vehicle = np.linalg.norm((high - low)[:2]) / 2, kind in ("car", "truck")
    distance = radius + log_uniform(rng, 2.5, 42 if vehicle else 22) + (high[2] - 2) * (not vehicle) * rng.random()
    distance = max(distance, radius + 1)
    turn = rng.uniform(0, 2 * np.pi)
    if vehicle and rng.random() < 0.55:  # Traffic is mostly seen from behind or from the front.
        turn = rng.integers(2) * np.pi + rng.normal(0, 0.12)
    spot = np.r_[(low + high)[:2] / 2 - distance * np.array([np.cos(turn), np.sin(turn)]), rng.uniform(1.5, 2.1)]
    width, near = np.arcsin(radius / distance), distance - radius
    bottom, top = np.arctan2(-spot[2], near), np.arctan2(max(high[2] - spot[2], 0.05), near)
    across, upward = max(rng.uniform(0.0015, 0.004), width / 60), max(rng.uniform(0.005, 0.009), (top - bottom) / 70)
    if rings and high[2] < 4.2 and rng.random() < 0.6:
        bottom, top = max(bottom, -0.43), min(top, 0.045)
    left, right = -width, width
    if rng.random() < 0.3:
        left, right = (
            (left + width * rng.random(), right) if rng.random() < 0.5 else (left, right - width * rng.random())
        )
    if rng.random() < 0.12:
        bottom *= rng.uniform(0.4, 1)
    rises = np.arange(bottom, top, upward) + rng.random() * upward
    return lidar.from_a_spot(spot, rises, turn + np.arange(left, right, across if rings else upward))
