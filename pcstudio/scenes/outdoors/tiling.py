"""A scene of any width as overlapping tiles, whose objects are joined again across the borders."""

from typing import NamedTuple

import numpy as np

from pcstudio.models.memory import release_freed_memory
from pcstudio.models.parallel import parallel_imap
from pcstudio.monitor import Monitor
from pcstudio.scenes.outdoors.classes import Cover
from pcstudio.scenes.outdoors.tile import ReadTile, Tile, read_tile
from pcstudio.scenes.surfaces import components
from pcstudio.scenes.voxels import group_sums

MARGIN = 16.0
"""Metres that a tile reads beyond its own square."""
TILE_POINTS = 380_000
MOST_BLOCKS, FEWEST_BLOCKS = 32, 4
"""Along a tile's side, in blocks as wide as the margin."""
_AT_ONCE, _SIDE = 1 << 22, 1 << 24
_SHORT_OF_MEMORY = 20_000_000
"""Points. With fewer, a tile's freed memory is worth more to the next tile than to the system."""


class Square(NamedTuple):
    """A tile's own blocks: from these up to those."""

    low: np.ndarray
    high: np.ndarray


class Blocks:
    """The points of a scene, as runs that each lie in one block of the plan."""

    def __init__(self, points: np.ndarray) -> None:
        middle = np.floor(np.median(points[:: len(points) // 999 + 1, :2], axis=0) / MARGIN)
        orders, keys = [], []
        for start in range(0, len(points), _AT_ONCE):  # In pieces, so that the scene's keys are never all in memory.
            piece = points[start : start + _AT_ONCE]
            x, y = ((piece[:, a] / MARGIN - middle[a] + _SIDE / 2).clip(0, _SIDE - 1).astype(np.int64) for a in (0, 1))
            own = x * _SIDE + y
            order = np.argsort(own, kind="stable")
            orders.append((order + start).astype(np.uint32))
            keys.append(np.unique(own[order], return_counts=True))
        self._order = np.concatenate(orders)
        self._keys, self._sizes = (np.concatenate([piece[part] for piece in keys]) for part in (0, 1))
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._places = np.column_stack(np.divmod(self._keys, _SIDE))

    def squares(self) -> list[Square]:
        """Cuts the scene in two until each part is small enough. Empty land costs nothing."""
        done, pending = [], [np.arange(len(self._keys))]
        while pending:
            places = self._places[blocks := pending.pop()]
            low, high = places.min(0), places.max(0) + 1
            axis = (high - low).argmax()
            side, parts = (high - low)[axis], -(-self._sizes[blocks].sum() // TILE_POINTS)
            if side > MOST_BLOCKS or (parts > 1 and side > FEWEST_BLOCKS):
                lower = places[:, axis] < low[axis] + round(side * (parts // 2 / parts or 0.5))
                pending += [blocks[~lower], blocks[lower]]
            else:
                done.append(Square(low, high))
        return done

    def points_of(self, square: Square) -> tuple[np.ndarray, int]:
        """The indices of the square's own points and then of its margin's, and how many are its own."""
        own, near = (((self._places >= square.low - by) & (self._places < square.high + by)).all(1) for by in (0, 1))
        blocks = np.r_[np.flatnonzero(own), np.flatnonzero(near & ~own)]
        runs = [
            self._order[start : start + size]
            for start, size in zip(self._starts[blocks], self._sizes[blocks], strict=True)
        ]
        return np.concatenate(runs), int(self._sizes[own].sum())


def read_tiles(scene: Tile, separation: float, monitor: Monitor, device: str) -> ReadTile:
    """As `read_tile` would read the whole scene. An object on a border has one number."""
    blocks, count = Blocks(scene.points), len(scene.points)
    squares = blocks.squares()
    covers, heights, instances = np.zeros(count, np.uint8), np.zeros(count, np.float16), np.zeros(count, np.int32)
    votes, firsts = [np.zeros((1, len(Cover)))], [0]
    overlaps: list[tuple[np.ndarray, np.ndarray]] = []

    def read_square(square: Square) -> tuple[np.ndarray, int, ReadTile]:
        rows, own = blocks.points_of(square)
        return rows, own, read_tile(scene.take(rows), separation, device)

    for _, (rows, own, read) in zip(
        monitor.track("Reading tiles", squares), parallel_imap(read_square, squares), strict=True
    ):
        numbers = np.where(read.instances > 0, read.instances + firsts[-1], 0)
        covers[rows[:own]], heights[rows[:own]], instances[rows[:own]] = (
            read.covers[:own],
            read.heights[:own],
            numbers[:own],
        )
        beyond = own + np.flatnonzero(numbers[own:])[::3]
        overlaps.append((rows[beyond], numbers[beyond]))
        sizes = [np.bincount(part, minlength=len(read.votes)) for part in (read.instances[:own], read.instances)]
        votes.append((read.votes * (sizes[0] / sizes[1].clip(1))[:, None])[1:])
        firsts.append(firsts[-1] + len(read.votes) - 1)
        if count > _SHORT_OF_MEMORY:
            release_freed_memory()
    margins: np.ndarray = np.concatenate([rows for rows, _ in overlaps])
    joined = _joined(np.concatenate([claimed for _, claimed in overlaps]), instances[margins], np.array(firsts))
    for start in range(0, count, _AT_ONCE):
        instances[start : start + _AT_ONCE] = joined[instances[start : start + _AT_ONCE]]
    return ReadTile(covers, heights, instances, group_sums(np.vstack(votes), joined))


def _joined(claimed: np.ndarray, owned: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """One number for the objects of two tiles, where each holds most of what the other sees in its margin."""
    total = firsts[-1] + 1
    claimed, owned = claimed[owned > 0].astype(np.int64), owned[owned > 0]
    pairs, shared = np.unique(claimed * total + owned, return_counts=True)
    first, second = np.divmod(pairs, total)

    def holds_most(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
        alike = np.unique(numbers * len(firsts) + np.searchsorted(firsts, others), return_inverse=True)[1]
        return 2 * shared > np.bincount(alike, shared)[alike]

    same = holds_most(first, second) & holds_most(second, first)
    return components(first[same], second[same], total)
