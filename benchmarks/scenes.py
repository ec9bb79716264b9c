"""Splitting scenes: time at two sizes, and the objects found beside removing planes and running DBSCAN.

`python -m benchmarks.scenes MODELNET40_FOLDER` measures what is found on many more scenes, furnished in part with
ModelNet40 shapes that no fitting has seen.
"""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import pcstudio
from benchmarks.scene_scoring import overlaps, planes_and_dbscan, share_found
from benchmarks.tools import best_seconds, command
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.scenes import looks_like_scene
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import analyse_scene
from synthetic import fixed_scenes, grounds, rooms
from synthetic.furniture import Models, read_models

FIRST_SEED = 500_000
MILLION = 1_000_000
BASELINE_LENGTHS = {rooms.room: (0.05, 0.08), grounds.yard: (0.05, 0.15), grounds.street: (0.2, 0.5)}
BASELINE_LENGTHS[grounds.tabletop] = (0.006, 0.02)
"""The planes' tolerance and DBSCAN's reach, in metres. pcstudio is told neither a length nor which way is up."""


def _split(points: np.ndarray) -> np.ndarray:
    return analyse_scene(Scene(Cloud(points))).instances(Controls())


def found(scenes: int, models: Models | None = None) -> Iterator[tuple[str, float, str]]:
    for make, lengths in BASELINE_LENGTHS.items():
        ours, theirs, kinds = [], [], rooms.FURNITURE if make is rooms.room else None
        for seed in range(FIRST_SEED, FIRST_SEED + scenes * (2 if make is rooms.room else 1)):
            scene = make(seed, models)
            ours += overlaps(scene, _split(scene.points), kinds)
            theirs += overlaps(scene, planes_and_dbscan(scene.points, *lengths), kinds)
        yield f"found of {len(ours)} objects in {make.__name__}s", 100 * share_found(ours), "%"
        yield f"found by planes and DBSCAN in {make.__name__}s", 100 * share_found(theirs), "%"


def measure() -> Iterator[tuple[str, float, str]]:
    yield from found(2)
    small, large = (fixed_scenes.dining_room(count).points for count in (50_000, MILLION // 2))
    yield "split a room, 50,000 points", best_seconds(partial(_split, small)), "s"
    dense, model = fixed_scenes.dining_room(250_000).points, pcstudio.load_model("indoor")
    yield "split and name a room, 250,000 points", best_seconds(partial(pcstudio.split, dense, model)), "s"
    yield "split a room, 0.5M points", (ours := best_seconds(partial(_split, large), 1)), "s"
    theirs = best_seconds(partial(planes_and_dbscan, large), 1)
    yield "speed against planes and DBSCAN, a room of 0.5M points", theirs / ours, "x"
    for count, bays in ((MILLION // 2, 5), (5 * MILLION, 16)):
        park, size = fixed_scenes.car_park(count, bays), f"{count / MILLION:g}M points"
        with tempfile.TemporaryDirectory() as name:
            write_ply(scan := Path(name, "park.ply"), cloud := Cloud(park.points))
            seconds = best_seconds(partial(command, "split", scan, "--out", Path(name, "out")), 1)
            scored = overlaps(park, np.load(Path(name, "out", "instances.npy")))
        yield f"pcstudio split, a car park of {size}, whole process", seconds, "s"
        yield f"found of its {len(scored)} objects", 100 * share_found(scored), "%"
        yield f"tell that it is a scene, {size}", 1000 * best_seconds(partial(looks_like_scene, cloud)), "ms"


if __name__ == "__main__":
    for what, value, unit in found(20, read_models(Path(sys.argv[1]), "ply_data_train4.h5")):
        print(f"{what}: {value:.1f}{unit}")
