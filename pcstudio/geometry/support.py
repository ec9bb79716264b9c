"""Finds the patch of floor or the turntable that a single object was scanned on.

A support is a flat sheet with the object on one side, which shows all around the object. A table's top is much the
same, so the sheet must also have a single face and no apron, unless it is too wide to belong to the object.
Nothing here depends on the cloud's pose, origin or units.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

MOST_POINTS = 1536
FEWEST_ON_EACH = 40
VOTERS, TRIALS = 192, 96
LEAST_VOTE = 0.25
# Fractions of the cloud's RMS radius.
SLAB = 0.06
THINNEST, THICKEST = 0.004, 0.4
SMOOTH, ROUGH = 0.006, 0.022
CLEARANCE = 0.05
# A sheet's narrowest width over the object's diagonal. Chosen on ModelNet40's training objects, as are all limits here.
NARROWEST, WIDE = 1.05, 1.65

_TRIPLES = np.random.default_rng(0).integers(VOTERS, size=(3, TRIALS))
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])

Plane = tuple[np.ndarray, float, float]
"""A normal, the level along it, and the standard deviation of the plane's points."""


@dataclass(frozen=True)
class Support:
    """The surface under an object, in the coordinates of the points that it was found among."""

    origin: np.ndarray
    """On the surface, under the middle of the object."""
    normal: np.ndarray
    """Towards the object."""
    roughness: float
    """How far the surface's own points rise above its plane."""
    radius: float
    """Of the object's footprint."""

    def holds(self, points: np.ndarray) -> np.ndarray:
        """A mask of the points that belong to the support."""
        offsets = points - self.origin
        heights = offsets @ self.normal
        beside = np.einsum("nx,nx->n", offsets, offsets) - heights**2 > self.radius**2
        return heights <= np.where(beside, 3, 1) * self.roughness

    def placed(self, centre: np.ndarray, scale: float) -> "Support":
        """The same support for `points * scale + centre`."""
        return Support(self.origin * scale + centre, self.normal, self.roughness * scale, self.radius * scale)


def find_support(points: np.ndarray) -> Support | None:
    """The support among (n, 3) points that are free of strays, if there is one; a turntable rather than its floor."""
    if (lower := _lowest_support(points)) is None:
        return None
    upper = _lowest_support(points[~lower.holds(points)])
    if upper is None or upper.normal @ lower.normal < 0.99:
        return lower
    rise = (upper.origin - lower.origin) @ lower.normal
    return upper if rise < lower.radius else lower


def _lowest_support(points: np.ndarray) -> Support | None:
    if len(points) < 2 * FEWEST_ON_EACH:
        return None
    points = points.take(_draw(len(points)), axis=0)
    centre = np.ones(len(points)) @ points / len(points)
    squares = np.square(points := points - centre) @ np.ones(3)
    scale = np.sqrt(squares.mean())
    points /= scale
    # A support lies around its object, so the outer points have the more votes.
    weights = squares.cumsum()
    voters = points[weights.searchsorted((np.arange(VOTERS) + 0.5) / VOTERS * weights[-1])]
    if (plane := _outer_plane(voters, points)) is None:
        return None
    support = _judged(points, *plane)
    return support and support.placed(centre, scale)


@lru_cache(maxsize=16)
def _draw(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:MOST_POINTS]


def _outer_plane(voters: np.ndarray, points: np.ndarray) -> Plane | None:
    """The plane that most voters lie on, if the others lie to one side of it."""
    first, second, third = voters[_TRIPLES]
    a, b = second - first, third - first
    normals = a[:, [1, 2, 0]] * b[:, [2, 0, 1]] - a[:, [2, 0, 1]] * b[:, [1, 2, 0]]
    # A sliver of a triangle has no sure normal, and gets no votes.
    lengths = np.sqrt(np.square(normals) @ np.ones(3))
    normals /= np.maximum(lengths, 0.05)[:, None]
    heights = normals @ voters.T
    heights -= heights[np.arange(TRIALS), _TRIPLES[0], None]
    votes = np.maximum(SLAB**2 - heights**2, 0) @ np.full(VOTERS, 1 / (VOTERS * SLAB**2)) * (lengths > 0.05)
    if votes[best := votes.argmax()] < LEAST_VOTE:
        return None
    height, normal = heights[best], normals[best]
    every = points @ normal - first[best] @ normal
    if np.square(every) @ every < 0:
        height, normal = -height, -normal
    ranked, outward = np.sort(height), np.square(voters) @ np.ones(3) - np.square(voters @ normal)
    # Most objects end here: they go on under the plane, or reach out over it about as far as it does.
    if ranked[VOTERS // 20] < -THICKEST or np.count_nonzero(height[outward > 0.7 * outward.max()] > THICKEST) > 2:
        return None
    # Of the two faces of a slab, the upper one: here if they are far apart, and below if they were fitted as one.
    raised = ranked[(ranked > SLAB) & (ranked < THICKEST)]
    crowds = raised.searchsorted(raised + SLAB / 2) - np.arange(len(raised))
    if len(raised) and crowds.max() > LEAST_VOTE * VOTERS:
        height = height - raised[crowds.argmax()]
    if (plane := _fitted(voters, normal, height, SLAB)) and plane[2] > ROUGH:
        height = voters @ plane[0] - plane[1] - plane[2] / 1.48
        plane = _fitted(voters, plane[0], height, plane[2] / 2)
    return plane if plane and plane[2] < ROUGH else None


def _fitted(voters: np.ndarray, normal: np.ndarray, heights: np.ndarray, reach: float) -> Plane | None:
    """Least squares over the voters within reach of the plane, with the reach adapting to their noise."""
    for _ in range(3):
        if len(near := voters[np.abs(heights) < reach]) < 16:
            return None
        middle = np.ones(len(near)) @ near / len(near)
        fitted = np.linalg.eigh((near - middle).T @ (near - middle))[1][:, 0]
        normal = np.copysign(1, fitted @ normal) * fitted
        heights = (voters - middle) @ normal
        noise = 1.48 * np.partition(np.abs((near - middle) @ normal), len(near) // 2)[len(near) // 2]
        reach = max(3 * noise, THINNEST)
    return normal, middle @ normal, noise


def _judged(points: np.ndarray, normal: np.ndarray, level: float, noise: float) -> Support | None:
    """The plane as a support, if what lies on and around it fits one."""
    heights, roughness = points @ normal - level, max(3.5 * noise, THINNEST)
    on, body = np.abs(heights) <= roughness, heights > max(2 * roughness, CLEARANCE)
    if min(count := int(body.sum()), int(on.sum())) < FEWEST_ON_EACH:
        return None
    middle = body @ points / count
    across = points[on.argmax()] - middle
    across -= across @ normal * normal
    axes = np.array([across, np.cross(normal, across)]) / (np.linalg.norm(across) + 1e-12)
    along = _DIRECTIONS.T @ axes @ (points - middle).T
    # How far the object, less its strays, and the sheet reach in each direction.
    own = np.partition(along[:, body], -1 - count // 100, axis=1)[:, -1 - count // 100]
    sheet, size = along[:, on].max(axis=1), own.mean()
    top = np.partition(heights[body], -1 - count // 100)[-1 - count // 100]
    widths, margin = sheet[:8] + sheet[8:], (sheet - own).min() / size
    width = widths.min() / np.hypot(top, (own[:8] + own[8:]).max())
    if width < NARROWEST or sheet.mean() < 1.3 * size or margin < 0.1:
        return None
    beside = (along > own[:, None] + 0.1 * size).any(axis=0)
    outer = (along > (own + sheet)[:, None] / 2).any(axis=0)
    ring = heights[beside & on]
    has_apron = np.sum(outer & (heights > roughness)) > 0.06 * np.sum(outer & on)
    if len(ring) < FEWEST_ON_EACH or has_apron:
        return None
    # A panel with a handle or a stand is wide too, but is nearly all of its cloud.
    if width < WIDE or margin < 0.6 or count < 0.1 * len(points):
        inner = (along < sheet[:, None] - 0.1 * sheet.mean()).all(axis=0)
        has_underside = np.sum(inner & (heights < -roughness)) > 0.02 * len(ring)
        # Two faces close together pass for noise, but lack its tails.
        has_two_faces = noise > SMOOTH and np.mean((ring - ring.mean()) ** 4) < 2.1 * ring.var() ** 2
        is_basin = margin < 0.5 and not (on & (along < 0.6 * own[:, None]).all(axis=0)).any()
        is_oblong = widths.min() < 0.68 * widths.max() and (width < 1.3 or margin < 0.6)
        if has_underside or has_two_faces or is_basin or is_oblong:
            return None
    origin = middle - (middle @ normal - level) * normal
    return Support(origin, normal, min(roughness, max(1.2 * ring.max(), THINNEST)), 1.1 * own.max())
