"""An outdoor scene's classes and objects, in the terms that splitting and the exports use."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcstudio.geometry.place import OUTDOOR_CLASSES, Place
from pcstudio.geometry.rotation import stand_upright
from pcstudio.monitor import Monitor
from pcstudio.scenes.class_ids import CLASS_IDS
from pcstudio.scenes.controls import USUAL, Controls
from pcstudio.scenes.outdoors.classes import CLASS_COVERS, COVER_NAMES, Cover
from pcstudio.scenes.outdoors.objects import SHRUB_HEIGHT
from pcstudio.scenes.outdoors.pyramid import VOXEL
from pcstudio.scenes.outdoors.tile import ReadTile, Tile
from pcstudio.scenes.scene import Part, Scene, members

LEAST_AREAS = np.array([0, 3.0, 0.6, 0.6, 1.0, 0.3, 0.3, 1.0, 0.3])
"""Square metres of scanned surface, for each `Cover`. Anything smaller is a scrap."""


class OutdoorLayout(NamedTuple):
    """Like a room's `Layout`."""

    metres: float
    heights: np.ndarray
    """Each point's height above the terrain; 0 on the ground."""


class OutdoorAnalysis:
    """Like a room's `Analysis`. The scene's border only completes what lies across its edge."""

    is_room = False

    def __init__(self, scene: Scene, up: np.ndarray, monitor: Monitor, device: str) -> None:
        tile, turn = Tile.of(scene.measured), stand_upright(up)
        self.up, self._own = up, len((scene.original if scene.border else scene.surface).points)
        self._tile = tile if np.array_equal(turn, np.eye(3)) else tile._replace(points=tile.points @ turn.T)
        self._monitor, self._device, self._separation = monitor, device, USUAL
        self._read: ReadTile | None = None

    @cached_property
    def layout(self) -> OutdoorLayout:
        """Its unit, and each point's height."""
        read = self._any_reading()
        return OutdoorLayout(1.0, np.where(read.covers == Cover.GROUND, 0, read.heights.clip(0.01)))

    @property
    def covers(self) -> np.ndarray:
        """Each point's `Cover`."""
        return self._any_reading().covers

    def instances(self, controls: Controls) -> np.ndarray:
        """Each point's object, numbered from 1 with the largest first; 0 for the ground and for scraps."""
        ranks = np.zeros(len((read := self._reading(controls)).votes), np.int32)
        kept = self._kept(read, controls)
        ranks[kept] = np.arange(1, len(kept) + 1)
        return ranks[read.instances]

    def parts(self, controls: Controls) -> list[Part]:
        """The same objects, in order."""
        read = self._reading(controls)
        votes = read.votes[self._kept(read, controls)]
        return [
            Part(one, self._place(one, own)) for one, own in zip(members(self.instances(controls)), votes, strict=True)
        ]

    def part(self, indices: np.ndarray) -> Part:
        """An object that a user has made of these points."""
        return Part(indices, self._place(indices, np.bincount(self.covers[indices], minlength=len(Cover))))

    def structure(self) -> np.ndarray:
        """The class id that each point has unless it is part of an object."""
        ids = np.array([CLASS_IDS[name] for name in COVER_NAMES], np.uint16)[self.covers]
        ids[(self.covers == Cover.FOLIAGE) & (self.layout.heights < SHRUB_HEIGHT)] = CLASS_IDS["shrub"]
        return ids

    def storey_of(self, indices: np.ndarray) -> int:
        """Outdoors there is one."""
        return 1

    def _reading(self, controls: Controls) -> ReadTile:
        if controls.separation != self._separation:
            self._separation, self._read = controls.separation, None
        return self._any_reading()

    def _any_reading(self) -> ReadTile:
        """Classes and heights are the same at every separation."""
        from pcstudio.scenes.outdoors.tiling import read_tiles

        self._read = self._read or read_tiles(
            self._tile, 1.25 ** (self._separation - USUAL), self._monitor, self._device
        )
        return self._read

    def _kept(self, read: ReadTile, controls: Controls) -> np.ndarray:
        """The numbers of the objects that are large enough and are this scene's, the largest first."""
        sizes = np.bincount(read.instances, minlength=len(read.votes))
        least = LEAST_AREAS[read.votes.argmax(1)] * controls.least_area / Controls().least_area
        kept = (sizes >= controls.least_points) & (read.votes.sum(1) * VOXEL**2 >= least)
        kept[0] = False
        if self._own < len(self._tile.points):
            kept &= self._first_points(read) < self._own
        return np.flatnonzero(kept)[np.argsort(-sizes[kept], kind="stable")]

    def _first_points(self, read: ReadTile) -> np.ndarray:
        """Each object's first point along one slanted direction. Every tile that sees it agrees whose that is."""
        rows = np.flatnonzero(read.instances)
        rows = rows[np.argsort(-self._tile.points[rows, :2] @ (0.9, 0.43))]
        first = np.zeros(len(read.votes), int)
        first[read.instances[rows]] = rows
        return first

    def _place(self, indices: np.ndarray, covers: np.ndarray) -> Place:
        shares, heights = covers[1:] / max(covers[1:].sum(), 1e-6), self.layout.heights[indices]
        shares = np.r_[0, shares]
        shares[Cover.FOLIAGE] += shares[Cover.TRUNK]
        votes = {name: shares[cover] for name, cover in CLASS_COVERS.items()}
        votes["tree" if heights.max() < SHRUB_HEIGHT else "shrub"] *= 0.02
        return Place(
            1.0, float(heights.min()), 1.0, tuple(np.log([votes[name] + 2e-3 for name in OUTDOOR_CLASSES]).tolist())
        )
