"""Fits the network that tells outdoor scenes from rooms, tabletops and single objects."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

import pcstudio
from pcstudio.geometry.examples import NAMES, generate
from pcstudio.geometry.rotation import random_rotation, stand_upright
from pcstudio.geometry.sampling import surface_points
from pcstudio.scenes.mlp import Mlp
from pcstudio.scenes.outdoors.detect import LEAST_SIDE, window_features
from scripts.fit_outdoor.cover import FITTED
from scripts.fit_scenes import fit, save
from synthetic import grounds, rooms
from synthetic.outdoors.cut_outs import cut_out
from synthetic.outdoors.sites import SCANNERS, SITES, Site
from synthetic.outdoors.traffic import Meshes
from synthetic.outdoors.triangles import log_uniform, moved
from synthetic.rooms.catalogue import read_catalogue
from synthetic.supports import support_under

Example = tuple[np.ndarray, bool]
"""Points, and whether they are said to be in metres."""
FIRST_SEED = 50_000


def outdoors(meshes: Meshes, tiles: Path, rng: np.random.Generator) -> Iterator[Example]:
    """Sites and tiles, whole or in part. Nothing but a stated unit tells bare terrain from a plate."""
    scenes = [pcstudio.read(tiles / f"{name}.laz").points for name in FITTED] * 6
    scenes = [points - points.mean(0) for points in scenes]
    scenes += [
        Site(rng, kind, meshes, rng.uniform(36, 66)).scan(scanner).points
        for kind in SITES
        for scanner in (*SCANNERS[:4], "air", "air", "sweep") * 2
    ]
    for points in scenes:
        for _ in range(8):
            part = moved(points, rng.normal(0, 4, 3), rng.uniform(0, 6.3))
            part = part[(np.abs(part[:, :2]) < log_uniform(rng, 7, 60) * rng.uniform(0.6, 1, 2)).all(1)]
            if rng.random() < 0.12:  # What a camera sees of a sweep.
                part = part[np.abs(part[:, 1]) < part[:, 0] + 5]
            if rng.random() < 0.1:  # A vehicle's own roof, or an old and sparse survey.
                part = (
                    np.vstack([part, rng.normal((0, 0, 1.5), 0.4, (len(part) // 4, 3))])
                    if rng.random() < 0.5
                    else part[::12]
                )
            if len(part):
                yield part, bool(np.ptp(part[:, 2]) < 2 or rng.random() < 0.4)
    for scanner in ("even", "even", "tripod", "air") * 30:  # Gardens, with little room for more than a tree.
        site = Site(rng, "street" if rng.random() < 0.3 else "park", meshes, rng.uniform(11, 24))
        site.add("tree")
        for _ in range(rng.integers(2, 7)):
            site.add("other")
        points = site.scan(scanner, rng.uniform(25, 90)).points
        yield from ((moved(points, heading=rng.uniform(0, 6.3)), bool(rng.random() < 0.3)) for _ in range(2))
    for scanner in ("tripod", "mobile", "sweep") * 20:  # Open ground with little on it, seen from the ground.
        site = Site(rng, "field", meshes, rng.uniform(30, 70))
        for name in rng.choice(["hall", "building", "tree", "tree", "car", "car", "truck", "pole", "person"], 8):
            site.add(name)
        points = site.scan(scanner).points
        yield from ((moved(points, heading=rng.uniform(0, 6.3)), bool(rng.random() < 0.3)) for _ in range(2))
    for scanner in ("tripod", "tripod", "mobile") * 14:  # A forester's plot, with or without undergrowth.
        site = Site(rng, "wood" if rng.random() < 0.4 else "field", meshes, side := rng.uniform(10, 36))
        for _ in range(int(side**2 * rng.uniform(0.01, 0.03)) + 3):
            site.add("tree")
        points = site.scan(scanner).points
        yield from ((moved(points, heading=rng.uniform(0, 6.3)), bool(rng.random() < 0.2)) for _ in range(3))
    for seed in range(FIRST_SEED, FIRST_SEED + 30):
        yield grounds.street(seed, points=20_000).points, bool(rng.random() < 0.4)


def others(meshes: Meshes, catalogue: Path, rng: np.random.Generator) -> Iterator[Example]:
    def at_any_scale(points: np.ndarray, times: int) -> Iterator[Example]:
        for _ in range(times):
            turn = rng.choice([np.eye(3), np.eye(3), stand_upright("y"), random_rotation(rng)]) @ random_rotation(
                rng, "z"
            )
            yield points @ turn.T * log_uniform(rng, 12, 250) / np.ptp(points, axis=0).max(), False

    scans = [rooms.room(seed) for seed in range(FIRST_SEED, FIRST_SEED + 30)]
    for scan in scans:
        yield from at_any_scale(scan.points[:30_000], 3)
        yield scan.points[:30_000] / 0.3048, False
        yield scan.points[:30_000] * (*rng.uniform(2, 5, 2), rng.uniform(1, 1.6)), bool(rng.random() < 0.5)
        several = rooms.building([scans[at] for at in rng.integers(len(scans), size=rng.integers(3, 10))], rng).points
        yield from ((several, True), (several, False), (several / 0.3048, False))
    for seed in range(FIRST_SEED, FIRST_SEED + 40):
        yield from at_any_scale(grounds.tabletop(seed, points=15_000).points, 3)
    things = [mesh for kind in read_catalogue(catalogue).values() for mesh in kind]
    for number in range(520):
        if number % 10:
            mesh = things[rng.integers(len(things))]
            points = mesh.sampled(mesh.size, mesh.size.max() / log_uniform(rng, 25, 70), rng)
        else:
            points = surface_points(generate(rng.choice(NAMES), rng), 6000)[0]
        points = points + rng.normal(0, np.ptp(points) * rng.choice([0, 0.003, 0.01]), points.shape)
        if rng.random() < 0.2:
            points = np.vstack([points, support_under(points, rng, count=len(points))])
        yield from at_any_scale(points, 1)
    for kind in ("building", "building", "building", "tree", "fence", "truck") * 70:
        yield cut_out(kind, rng, meshes, most=8000), bool(rng.random() < 0.6)


def fit_detector(meshes: Meshes, catalogue: Path, tiles: Path) -> None:
    rng, rows = np.random.default_rng(FIRST_SEED), []
    for target, examples in ((1, outdoors(meshes, tiles, rng)), (0, others(meshes, catalogue, rng))):
        for points, in_metres in examples:
            some = points[rng.random(len(points)) < log_uniform(rng, 3000, 200_000) / len(points)]
            wide = len(some) and np.ptp(some[:, :2], axis=0).min() > LEAST_SIDE
            if wide and (features := window_features(some, in_metres)) is not None:
                rows.append(np.r_[features, target])
    table = np.array(rows, np.float32)
    print(f"{len(table)} examples, {table[:, -1].mean():.0%} of them outdoors")
    save("outdoors", bagged(table[:, :-1], table[:, -1:]))


def bagged(features: np.ndarray, targets: np.ndarray, count: int = 6) -> Mlp:
    """The mean of several fits as one network, since with so few examples a single fit is erratic."""
    draws = np.random.default_rng(0).integers(len(features), size=(count, len(features)))
    fits = [
        fit(features[rows], targets[rows], np.ones((len(rows), 1)), [48, 16], epochs=300, blur=0.4) for rows in draws
    ]
    first, second, last = zip(*(one.layers for one in fits), strict=True)
    middle = np.vstack([block_diag(*(layer[:-1] for layer in second)), np.hstack([layer[-1] for layer in second])])
    mean = np.vstack([*(layer[:-1] for layer in last), sum(layer[-1] for layer in last)]) / count
    return Mlp([np.hstack(first), middle, mean])
