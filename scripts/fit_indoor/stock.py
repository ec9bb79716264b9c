"""The generated rooms, each made once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pcstudio.formats.output import atomic_write
from pcstudio.geometry.place import INDOOR_CLASSES
from synthetic import rooms
from synthetic.furniture import Models, read_models
from synthetic.rooms.catalogue import Catalogue, read_catalogue
from synthetic.rooms.scanner import painted
from synthetic.rooms.shapes import CLASSES
from synthetic.scanning import Known

FIRST_SEED = 1_000_000
"""Tests and benchmarks use lower seeds."""
ROOMS = range(1000, 3000)


def label_of(kind: str) -> int:
    return INDOOR_CLASSES.index(CLASSES.get(kind, kind))


@dataclass
class Stock:
    """The stored shapes, and a folder of arrays that were computed from them."""

    modelnet: Path
    catalogue_folder: Path
    work: Path

    @cached_property
    def models(self) -> Models:
        return read_models(self.modelnet)

    @cached_property
    def catalogue(self) -> Catalogue:
        return read_catalogue(self.catalogue_folder)

    def kept(self, name: str, make: Callable[[], Sequence[np.ndarray]]) -> list[np.ndarray]:
        if not (path := self.work / f"{name}.npz").exists():
            with atomic_write(path) as draft:
                np.savez(draft, *make())
        with np.load(path) as stored:
            return [stored[key] for key in stored.files]

    def room(self, number: int) -> tuple[Known, np.ndarray]:
        """With its colours."""

        def make() -> list[np.ndarray]:
            scene = rooms.room(FIRST_SEED + number, self.models, catalogue=self.catalogue)
            colors = painted(scene, np.random.default_rng(number))
            return [scene.points.astype(np.float32), scene.instances.astype(np.int16), np.array(scene.kinds), colors]

        points, instances, kinds, colors = self.kept(f"rooms/{number:05}", make)
        return Known(points.astype(float), instances.astype(int), kinds.tolist()), colors
