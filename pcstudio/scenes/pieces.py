"""Pieces of a scene and their contacts, kept as sums and maxima so that joining them never revisits the points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcstudio.scenes.voxels import group_sums

HEADINGS = 16
_ANGLES = np.arange(2 * HEADINGS) * np.pi / HEADINGS
DIRECTIONS = np.vstack([np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES]), [[0, 0, 1], [0, 0, -1]]])
DIRECTIONS = DIRECTIONS.astype(np.float32)
"""All around, then up and down."""
FORM = 18
"""How many of a piece's first features are its own sizes and moments."""


@dataclass(frozen=True)
class Pieces:
    """Sets of patches, a row each."""

    shape: np.ndarray
    """Area, then its sums of x, y, z, of their six products, and of the normal's six products."""
    profile: np.ndarray
    """Area in each band of height, upright and level."""
    setting: np.ndarray
    """Area times each measure of the surroundings."""
    hull: np.ndarray
    """How far each piece reaches in each of DIRECTIONS."""
    scene: np.ndarray
    """Measures of the whole scene."""

    def __len__(self) -> int:
        return len(self.shape)

    @property
    def area(self) -> np.ndarray:
        """The surface area of each piece."""
        return self.shape[:, 0]

    @property
    def bounds(self) -> tuple[np.ndarray, ...]:
        """Length, width, bottom and top."""
        return *np.exp(self.features[:, :2]).T, -self.hull[:, -1], self.hull[:, -2]

    def joined(self, groups: np.ndarray) -> "Pieces":
        """The pieces that result when those with the same number in `groups` become one."""
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        shape, profile, setting = (np.add.reduceat(v[order], starts) for v in (self.shape, self.profile, self.setting))
        return Pieces(shape, profile, setting, np.maximum.reduceat(self.hull[order], starts), self.scene)

    @cached_property
    def features(self) -> np.ndarray:
        """A row for each piece."""
        shares = [np.sqrt(self.profile / self.shape[:, :1]), self.setting / self.shape[:, :1]]
        scene = np.broadcast_to(self.scene, (len(self), len(self.scene)))
        return np.hstack([_form(self.shape, self.hull), *shares, scene], dtype=np.float32)


@dataclass(frozen=True)
class Contacts:
    """Pairs of pieces that touch or lie near each other, with the smallest gap between them."""

    first: np.ndarray
    second: np.ndarray
    sums: np.ndarray
    """The length that touches; a weight; and the weighted sums of the contact's place and qualities."""
    gap: np.ndarray

    def pooled(self) -> "Contacts":
        """One contact for each pair of different pieces."""
        apart = self.first != self.second
        low, high = np.minimum(self.first, self.second)[apart], np.maximum(self.first, self.second)[apart]
        pairs, which = np.unique(low << 32 | high, return_inverse=True)
        gap = np.full(len(pairs), np.inf)
        np.minimum.at(gap, which, self.gap[apart])
        return Contacts(pairs >> 32, pairs & 0xFFFFFFFF, group_sums(self.sums[apart], which), gap)

    def joined(self, groups: np.ndarray) -> "Contacts":
        """The contacts between the groups of pieces."""
        return Contacts(groups[self.first], groups[self.second], self.sums, self.gap).pooled()


def pair_features(pieces: Pieces, contacts: Contacts, rows: np.ndarray) -> np.ndarray:
    """For those contacts: the larger piece, the smaller, what they would form together, and how they meet."""
    first, second, sums = contacts.first[rows], contacts.second[rows], contacts.sums[rows]
    swap = pieces.area[first] < pieces.area[second]
    large, small = np.where(swap, second, first), np.where(swap, first, second)
    ends = np.concatenate([contacts.first, contacts.second])
    border = np.bincount(ends, np.tile(contacts.sums[:, 1], 2), len(pieces))
    qualities = sums[:, 2:] / sums[:, 1:2]
    place = qualities[:, :3]
    reach = place.astype(np.float32) @ DIRECTIONS.T
    one, other = pieces.hull[large], pieces.hull[small]
    union = _form(pieces.shape[large] + pieces.shape[small], np.maximum(one, other))
    around = slice(2 * HEADINGS)
    overlap = _widths(np.minimum(one, other))
    offset = pieces.shape[small, 1:4] / pieces.shape[small, :1] - pieces.shape[large, 1:4] / pieces.shape[large, :1]
    normals = [pieces.shape[piece, 10:] / pieces.shape[piece, :1] for piece in (large, small)]
    meeting = [
        *np.log([sums[:, 0] + 0.003, sums[:, 1] + 1e-4, contacts.gap[rows] + 0.02]),
        *(np.sqrt(sums[:, 1] / border[piece]) for piece in (large, small)),
        soft(place[:, 2]),
        soft(np.sqrt(np.abs(qualities[:, 3] - place[:, 2] ** 2))),
        *qualities[:, 4:].T,
        *(soft((hull - reach)[:, around].min(1)) for hull in (one, other)),
        *(soft(hull[:, end] - reach[:, end]) for hull in (one, other) for end in (-1, -2)),
        *soft((other - one)[:, -2:].T),
        *soft(np.array([(other - one)[:, around].max(1), overlap.min(1), overlap.max(1)])),
        *soft(np.array([np.hypot(offset[:, 0], offset[:, 1]), offset[:, 2]])),
        (normals[0] * normals[1]) @ np.array([1, 2, 2, 1, 2, 1]),
        *(union[:, :3] - pieces.features[large, :3]).T,
    ]
    own = [pieces.features[large], pieces.features[small, : -len(pieces.scene)]]
    return np.hstack([*own, union, np.array(meeting).T], dtype=np.float32)


def _widths(hull: np.ndarray) -> np.ndarray:
    return hull[:, :HEADINGS] + hull[:, HEADINGS : 2 * HEADINGS]


def soft(length: np.ndarray) -> np.ndarray:
    """Keeps centimetres apart without letting tens of metres dominate."""
    return np.arcsinh(length * 8)


def _form(shape: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """Sizes and moments that no turn about the vertical changes."""
    area = shape[:, 0]
    x, y, z, xx, xy, xz, yy, yz, zz, nxx, nxy, nxz, nyy, nyz, nzz = (shape[:, 1:] / shape[:, :1]).T
    xx, xy, xz, yy, yz, zz = xx - x * x, xy - x * y, xz - x * z, yy - y * y, yz - y * z, zz - z * z
    widths = np.maximum(_widths(hull), 0) + 0.03
    one, other = widths[:, : HEADINGS // 2], widths[:, HEADINGS // 2 :]
    tightest = np.arange(len(shape)), (one * other).argmin(1)
    length, width = np.maximum(one[tightest], other[tightest]), np.minimum(one[tightest], other[tightest])
    top, bottom = hull[:, -2], -hull[:, -1]
    oblong = np.hypot((xx - yy) / 2, xy)
    spreads = np.sqrt(np.abs([(xx + yy) / 2 + oblong, (xx + yy) / 2 - oblong, zz]))
    return np.array([
        *np.log([length, width, top - bottom + 0.03, area + 0.003]),
        *np.minimum([length, width], 2.5),
        *np.minimum([top, bottom, z], 3),
        *np.log(spreads + 0.008),
        np.log((area + 0.003) / (length * width + (length + width) * (top - bottom))),
        np.log(widths.max(1) / np.hypot(length, width)),
        np.hypot(xz, yz) / (spreads[0] * spreads[2] + 1e-4),
        nzz,
        np.hypot(nxx - nyy, 2 * nxy),
        np.hypot(nxz, nyz),
    ]).T  # fmt: skip
