"""A tile as voxels of five sizes, each described in terms that hardly change with the heading."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pcstudio.scenes.outdoors.terrain import BAND
from pcstudio.scenes.voxels import group_sums

VOXEL = 2 * BAND
"""The finest, in metres. Layers follow the terrain, so that one of them is the band of likely ground."""
LEVELS = 5
FEATURES = 21
RETURN_FEATURES = slice(-2, None)
"""These are zero for a file without returns."""
_BITS = 21
_MASK = (1 << _BITS) - 1
_LAYERS = 29
"""In one word of bits."""
_AT_ONCE = 1 << 14
"""Voxels whose features are computed together, within the cache."""
_BELOW = 16
"""Layers under the terrain."""
_PAIRS = np.array([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]).T


class VoxelLevel(NamedTuple):
    """n voxels, in order of column and then of height."""

    members: np.ndarray
    """For each point, or each voxel of the level below, its voxel here."""
    centres: np.ndarray
    """(n, 4): x, y and z from the tile's corner, and the height above the terrain."""
    neighbours: csr_array
    """(n, n): 1 between voxels that touch, and on the diagonal."""
    columns: np.ndarray
    """Each voxel's column."""
    features: np.ndarray
    """(n, FEATURES) float32."""


def build_pyramid(points: np.ndarray, heights: np.ndarray, passed: np.ndarray | None) -> list[VoxelLevel]:
    """`points` are metres from the tile's corner. `passed` marks those whose pulse gave a later return."""
    keys, members, sums = _finest(points, heights, passed)
    levels = []
    for depth in range(LEVELS):
        if depth:
            halved = (keys >> 1) & ~(1 << _BITS - 1 | 1 << 2 * _BITS - 1)
            keys, members = np.unique(halved, return_inverse=True)
            sums = group_sums(sums, members)
        neighbours, centres = _touching(keys), sums[:, 1:5] / sums[:, :1]
        columns = np.cumsum(np.diff(keys >> _BITS, prepend=keys[0] >> _BITS) > 0)
        features, stacks = np.empty((len(keys), FEATURES), np.float32), _stacks(centres[:, 3], columns)
        for rows in (slice(start, start + _AT_ONCE) for start in range(0, len(keys), _AT_ONCE)):
            around = neighbours[rows] @ sums
            features[rows] = _describe(sums[rows], around, centres[rows], stacks[:, rows], VOXEL * 2**depth)
        features[:, RETURN_FEATURES] *= passed is not None
        levels.append(VoxelLevel(members, centres, neighbours, columns, features))
    return levels


def _finest(points: np.ndarray, heights: np.ndarray, passed: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """The voxels' sorted keys, each point's voxel, and the sums that larger voxels add up."""
    x, y = ((points[:, axis] / VOXEL).astype(np.int64) + 2**LEVELS for axis in (0, 1))
    z = ((heights + BAND) / VOXEL + _BELOW).clip(0, 2000).astype(np.int64) + 2**LEVELS
    keys, members = np.unique((x << _BITS | y) << _BITS | z, return_inverse=True)
    counts = np.bincount(members)
    values = (*points.T, heights, np.zeros(len(points)) if passed is None else passed, np.square(heights))
    *means, passing, squares = (np.bincount(members, column) / counts for column in values)
    centres = np.column_stack(means)
    # Each of the finest voxels counts once, however many points it holds.
    a, b = centres[:, _PAIRS[0]], centres[:, _PAIRS[1]]
    roughness = np.sqrt((squares - np.square(centres[:, 3])).clip(0)) / BAND
    on_ground = np.abs(centres[:, 3]) < BAND
    sums = np.column_stack([np.ones(len(keys)), centres, a * b, passing, roughness, on_ground, np.log(counts)])
    return keys, members, sums


def _touching(keys: np.ndarray) -> csr_array:
    """In each of the nine columns around a voxel, its neighbours are a run of at most three sorted keys.

    A column's layers are bits, so a run starts after as many voxels as there are bits below it.
    """
    x, y, z = keys >> 2 * _BITS, keys >> _BITS & _MASK, keys & _MASK
    width, z = y.max() + 2, z - z.min()
    cells, words = x * width + y, z.max() // _LAYERS + 1
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    slots = np.zeros(cells[-1] + width + 2, np.int32)
    slots[cells[firsts]] = words * np.arange(1, len(firsts) + 1)
    word, bit = (part.astype(np.int32) for part in np.divmod(z, _LAYERS))
    own, size = slots[cells] + word, words * (len(firsts) + 1)
    bits = np.bincount(own, 2 << bit, size).astype(np.uint32).reshape(-1, words)
    counts = np.bitwise_count(bits).ravel()
    before = np.cumsum(counts, dtype=np.int32) - counts
    # Each word also holds the layer under its own and the layer over them.
    bits[:, 1:] |= bits[:, :-1] >> _LAYERS
    bits[:, :-1] |= (bits[:, 1:] & 2) << _LAYERS
    before -= bits.ravel() & 1
    below, beside = ((1 << bit) - 1).astype(np.uint32), (7 << bit).astype(np.uint32)
    starts, lengths = np.empty((2, 9, len(keys)), np.int32)
    for row, (dx, dy) in enumerate(np.ndindex(3, 3)):
        other = slots.take(cells + ((dx - 1) * width + dy - 1)) + word
        layers = bits.take(other)
        starts[row] = before.take(other) + np.bitwise_count(layers & below)
        lengths[row] = np.bitwise_count(layers & beside)
    starts, lengths = starts.T.ravel(), lengths.T.ravel()
    ends = np.cumsum(lengths, dtype=np.int32)
    indices = np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1], dtype=np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, np.r_[np.int32(0), ends[8::9]]), (len(keys),) * 2)


def _stacks(heights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(4, n): what lies above and below each voxel in its column."""
    height = heights.astype(np.float32)
    first = np.flatnonzero(np.diff(columns, prepend=-1))
    top, bottom = height[np.r_[first[1:], len(columns)] - 1][columns], height[first][columns]
    gap = np.where(np.diff(columns, prepend=-1), 0, np.diff(height, prepend=height[:1]))
    return (
        np.array([*np.log1p([top - height, bottom.clip(0), gap]), np.log(np.bincount(columns)[columns])], np.float32)
        / 2
    )


def _describe(own: np.ndarray, around: np.ndarray, centres: np.ndarray, stacks: np.ndarray, size: float) -> np.ndarray:
    count, own_count = around[:, 0], own[:, 0]
    means = np.ascontiguousarray(around.T[1:]) / count
    xx, yy, zz, xy, xz, yz = ((means[4:10] - means[_PAIRS[0]] * means[_PAIRS[1]]) / size**2).astype(np.float32)
    largest, middle, least = _eigenvalues(xx, yy, zz, xy, xz, yz)

    def upward(value: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The squared z of an eigenvector, from eigenvalues alone (Denton et al. 2022)."""
        return (((value - xx) * (value - yy) - xy * xy) / (others + 1e-5)).clip(0, 1)

    offset = ((centres.T[:3] - means[:3]) / size).astype(np.float32)
    height = centres[:, 3].astype(np.float32)
    return np.column_stack(
        [
            *np.sqrt([largest, middle, least, zz.clip(0)]) * 2,
            upward(least, (largest - least) * (middle - least)),
            upward(largest, (largest - middle) * (largest - least)),
            np.hypot(offset[0], offset[1]) * 2,
            offset[2] * 2,
            np.log(np.float32(count * (VOXEL / size) ** 2)) / 2,
            np.log(np.float32(own_count * (VOXEL / size) ** 2)) / 2,
            np.arcsinh(height) / 2,
            np.tanh(height / BAND / 2),
            *stacks,
            own[:, 12] / own_count * 2,
            means[12],
            means[13].clip(max=2) / 2,
            means[10] * 2,
            np.ones(len(count)),
        ]
    )


def _eigenvalues(*entries: np.ndarray) -> list[np.ndarray]:
    """Of symmetric 3 x 3 matrices, the largest first (Smith 1961)."""
    xx, yy, zz, xy, xz, yz = entries
    mean = (xx + yy + zz) / 3
    a, b, c = xx - mean, yy - mean, zz - mean
    spread = np.sqrt((a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-8
    determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    angle = np.arccos((determinant / (2 * spread * spread * spread)).clip(-1, 1)) / 3
    largest, least = mean + 2 * spread * np.cos(angle), mean + 2 * spread * np.cos(angle + 2 * np.pi / 3)
    return [value.clip(0) for value in (largest, 3 * mean - largest - least, least)]
