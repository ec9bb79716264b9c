"""One tile, from its points to their classes and objects. It needs nothing of the rest of the scene."""

from typing import NamedTuple

import numpy as np

from pcstudio.geometry.cloud import Cloud
from pcstudio.scenes.outdoors.classes import FROM_ASPRS, Cover
from pcstudio.scenes.outdoors.objects import find_objects, most_likely
from pcstudio.scenes.outdoors.pyramid import VOXEL, build_pyramid
from pcstudio.scenes.outdoors.terrain import find_terrain
from pcstudio.scenes.voxels import group_sums

FAR_BELOW, FAR_ABOVE = -4.0, 200.0
"""Points this far from the terrain are noise."""
_STATED = np.array([FROM_ASPRS.get(code, len(Cover)) for code in range(256)], np.uint8)


class Tile(NamedTuple):
    """n points, in metres with z up."""

    points: np.ndarray
    passed: np.ndarray | None = None
    """Whether each point's pulse gave a later return, if the file has returns."""
    codes: np.ndarray | None = None
    """The file's own ASPRS classes, if it has any."""

    @classmethod
    def of(cls, cloud: Cloud) -> "Tile":
        """With the returns and classes among its fields, if LAS's names and ranges show that they are those."""
        fields, passed, codes = cloud.fields, None, None
        if "return_number" in fields and "number_of_returns" in fields:
            passed = (fields["return_number"] > 0) & (fields["return_number"] < fields["number_of_returns"])
        if "classification" in fields and fields["classification"].dtype == np.uint8:
            codes = fields["classification"]
        return cls(cloud.points, passed, codes)

    def take(self, rows: np.ndarray) -> "Tile":
        """Some of its points."""
        return Tile(self.points.take(rows, 0), *(None if values is None else values[rows] for values in self[1:]))


class ReadTile(NamedTuple):
    """What a tile's n points and m objects were found to be."""

    covers: np.ndarray
    """(n,) uint8."""
    heights: np.ndarray
    """(n,) float16, above the terrain; 0 on the ground."""
    instances: np.ndarray
    """(n,) int32, from 1; 0 for none."""
    votes: np.ndarray
    """(m + 1, classes): the sum of the probabilities of each object's voxels."""


def read_tile(tile: Tile, separation: float, device: str) -> ReadTile:
    """Classes that the file states are kept, and its ground is the terrain."""
    from pcstudio.scenes.outdoors.network import cover_probabilities

    points = tile.points
    stated = np.full(len(points), len(Cover), np.uint8) if tile.codes is None else _STATED[tile.codes]
    ground = stated == Cover.GROUND
    terrain = find_terrain(points, ground if ground.mean() > 0.01 else None)
    heights = terrain.heights(points)
    corner = np.r_[np.floor(terrain.corner / (16 * VOXEL)) * 16 * VOXEL, terrain.levels.mean()]
    levels = build_pyramid(
        points - corner, heights, tile.passed if tile.passed is not None and tile.passed.any() else None
    )
    voxels, centres = levels[0].members, levels[0].centres
    probabilities, counts = cover_probabilities(levels, device), np.bincount(voxels)
    for cover in set(FROM_ASPRS.values()):
        probabilities[np.bincount(voxels, stated == cover) > counts / 2] = np.eye(len(Cover))[cover]

    numbers = find_objects(centres, probabilities, counts, _spacing(centres, counts), separation)
    covers = np.where(stated < len(Cover), stated, most_likely(probabilities)[voxels])
    noise = (stated == len(Cover)) & ((heights < FAR_BELOW) | (heights > FAR_ABOVE))
    covers[noise] = Cover.OTHER
    instances = np.where(noise | (covers == Cover.GROUND), 0, numbers[voxels]).astype(np.int32)
    heights = np.where(covers == Cover.GROUND, 0, heights.clip(0.01, 6e4)).astype(np.float16)
    return ReadTile(covers, heights, instances, group_sums(probabilities, numbers))


def _spacing(centres: np.ndarray, counts: np.ndarray) -> float:
    """Between points, seen from above, in the places that have any."""
    squares = (centres[:, 0] / 4).astype(np.int64) * 100_000 + (centres[:, 1] / 4).astype(np.int64)
    inverse = np.unique(squares, return_inverse=True)[1]
    density = np.bincount(inverse, counts)[inverse]
    return float(4 / np.sqrt(np.quantile(density, 0.3)))
