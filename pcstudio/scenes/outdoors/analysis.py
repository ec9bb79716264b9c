"""An outdoor scene's classes and objects, in the terms that splitting and the exports use."""

from threading import Lock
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
        self._reader = Lock()

    @property
    def is_read(self) -> bool:
        """Whether the slow part is done."""
        return self._read is not None

    def read(self, controls: Controls | None, monitor: Monitor) -> None:
        """Does the slow part now, for one caller at a time, who hears of its progress and may stop it."""
        with self._reader:
            before, self._monitor = self._monitor, monitor
            try:
                self._reading(controls) if controls else self._any_reading()
            finally:
                self._monitor = before

    @property
    def layout(self) -> OutdoorLayout:
        """Its unit, and each point's height."""
        return OutdoorLayout(1.0, self._any_reading().heights)

    @property
    def covers(self) -> np.ndarray:
        """Each point's `Cover`."""
        return self._any_reading().covers

    def instances(self, controls: Controls) -> np.ndarray:
        """Each point's object, numbered from 1 with the largest first; 0 for the ground and for scraps."""
        numbers = np.zeros(len(self._tile.points), np.int32)
        for number, part in enumerate(self.parts(controls), 1):
            numbers[part.indices] = number
        return numbers

    def parts(self, controls: Controls) -> list[Part]:
        """The same objects, in order."""
        read = self._reading(controls)
        least = LEAST_AREAS[read.votes.argmax(1)] * controls.least_area / Controls().least_area
        large = (read.votes.sum(1) * VOXEL**2 >= least)[1:]
        parts = [
            Part(one, self._place(one, votes))
            for one, votes, kept in zip(members(read.instances), read.votes[1:], large, strict=False)
            if kept and len(one) >= controls.least_points and self._owns(one)
        ]
        return sorted(parts, key=lambda part: -len(part.indices))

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

    def _owns(self, indices: np.ndarray) -> bool:
        """By the object's first point along one slanted direction, on which every tile that sees it agrees."""
        if (indices[0] < self._own) == (indices[-1] < self._own):
            return bool(indices[0] < self._own)
        return bool(indices[(self._tile.points[indices, :2] @ (0.9, 0.43)).argmin()] < self._own)

    def _place(self, indices: np.ndarray, covers: np.ndarray) -> Place:
        shares, heights = covers[1:] / max(covers[1:].sum(), 1e-6), self.layout.heights[indices]
        shares = np.r_[0, shares]
        shares[Cover.FOLIAGE] += shares[Cover.TRUNK]
        votes = {name: shares[cover] for name, cover in CLASS_COVERS.items()}
        votes["tree" if heights.max() < SHRUB_HEIGHT else "shrub"] *= 0.02
        return Place(
            1.0, float(heights.min()), 1.0, tuple(np.log([votes[name] + 2e-3 for name in OUTDOOR_CLASSES]).tolist())
        )
