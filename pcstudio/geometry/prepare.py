"""From any cloud or mesh to the evenly spread points that a model reads.

No step depends on the cloud's pose, origin or units, so an invariant model stays invariant behind it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from pcstudio.errors import ShapeError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import Place
from pcstudio.geometry.rotation import up_vector
from pcstudio.geometry.sampling import farthest_points, surface_points, with_points_between
from pcstudio.geometry.support import Support, find_support
from pcstudio.settings.names import SignedAxis

FEWEST_POINTS = 32
FEWEST_DISTINCT = 20
CANDIDATES = 8192
SKEW = np.array([0.5403023058681398, 0.7080734182735712, 0.4546487134128409])
# The next four are fractions of the cloud's RMS radius.
ROUNDING = 1e-6
NUDGE = 4e-3
SAME_POINT = 1e-3
THINNEST = 1e-3
STRAY_SHARE = 0.04
STRAY_GAP = 1.3
LONG_TAIL = 1.5
LONELY = 0.1
COMPANY = 2

Sampler = Callable[[np.ndarray, int, float], np.ndarray]


@dataclass(frozen=True, eq=False)
class PreparedCloud:
    """The points that a model reads, and where they lie in their cloud."""

    points: np.ndarray
    """(n, 3) float64 in farthest-point order, centred, with an RMS radius of 1."""
    centre: np.ndarray
    scale: float
    """`points * scale + centre` are lengths in the cloud's own frame."""
    up: SignedAxis | None = None
    """The axis that the cloud's file says is up."""
    metres_per_file_unit: float = 1.0
    """`scale` over this is in the file's own horizontal unit."""
    support: Support | None = None
    """The floor or turntable that was left out, in the frame of `points * scale + centre` before any turn."""
    unit_stated: bool = False
    """Whether `scale` is known to be in metres."""
    place: Place | None = None
    """Where it stood, if it was cut out of a room."""
    normals: np.ndarray | None = None
    """(n, 3): for a model that reads them, the file's own, of unit length, or zero where it has none."""

    def take(self, indices: np.ndarray) -> "PreparedCloud":
        """Some of the points, where they lie."""
        return replace(
            self, points=self.points[indices], normals=None if self.normals is None else self.normals[indices]
        )

    def turned(self, rotation: np.ndarray) -> "PreparedCloud":
        """The points turned about their centre, after which no axis is known to be up."""
        normals = None if self.normals is None else self.normals @ rotation.T
        return replace(self, points=self.points @ rotation.T, normals=normals, up=None)


def prepare(
    source: Cloud | ArrayLike, points: int = 1024, sampler: Sampler = farthest_points, *, keep_support: bool = False
) -> PreparedCloud:
    """Up to `points` points spread evenly over the object, without strays or the floor that it stands on.

    Raises ShapeError if the cloud has no shape.
    """
    cloud = source.in_lengths() if isinstance(source, Cloud) else _as_cloud(source)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            candidates, keep, support = _object_points(cloud, keep_support or cloud.cut_out)
            shape = _spread(candidates, keep, points, sampler)
        shape = replace(shape, unit_stated=cloud.unit is not None, place=cloud.place)
        return replace(shape, up=cloud.up, metres_per_file_unit=cloud.converted_by, support=support)
    except ShapeError as error:
        raise ShapeError(f"{cloud.name or 'The cloud'} {error}") from None


def support_mask(source: Cloud | ArrayLike) -> np.ndarray:
    """For each finite point or vertex, whether `prepare` leaves it out as the floor or turntable under the object."""
    cloud = source.in_lengths() if isinstance(source, Cloud) else _as_cloud(source)
    with suppress(ShapeError), np.errstate(over="ignore", invalid="ignore"):
        if support := _object_points(cloud, cloud.cut_out)[2]:
            return support.holds(cloud.points)
    return np.zeros(len(cloud.points), bool)


def _as_cloud(source: ArrayLike) -> Cloud:
    try:
        points = np.asarray(source, dtype=np.float64)
    except (TypeError, ValueError):
        raise ShapeError(f"Expected a Cloud from pcstudio.read or an array, not {type(source).__name__}") from None
    if points.ndim != 2 or points.shape[1] != 3:
        raise ShapeError(f"Expected an array of shape (n, 3), not {points.shape}")
    finite = np.isfinite(points)
    return Cloud(points if finite.all() else points[finite.all(1)])


def _object_points(cloud: Cloud, keep_support: bool) -> tuple[np.ndarray, np.ndarray, Support | None]:
    """Candidate points, a mask of those to use, and the support that they were parted from."""
    surface = surface_points(cloud, CANDIDATES)[0]
    points, keep = _usable(surface)
    support = None if keep_support else find_support(points[keep])
    # What a file says is on top is a table's top.
    if support is None or (cloud.up and support.normal @ up_vector(cloud.up) < -0.7):
        return points, keep, None
    # Drawn again, since the support may have taken most of the draw.
    wanted = int(CANDIDATES / max(np.mean(~support.holds(points)), 1 / 16))
    surface = surface_points(cloud, wanted)[0]
    if len(surface) > 16 * wanted:
        surface = surface[np.random.default_rng(0).choice(len(surface), 16 * wanted, replace=False)]
    return *_usable(surface[~support.holds(surface)]), support


def _usable(every_point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(every_point) < FEWEST_POINTS:
        raise ShapeError(f"has too few points to classify: {len(every_point)}, where {FEWEST_POINTS} are needed")
    points, keep = _candidates(every_point)
    _require_distinct(int(keep.sum()))
    keep[keep] = without_strays(points[keep])
    return points, keep


def _spread(points: np.ndarray, keep: np.ndarray, count: int, sampler: Sampler) -> PreparedCloud:
    centre, scale = _extent(points[keep])
    if not 0 < scale < np.inf:
        raise ShapeError("has coordinates too large or too small to compute with")
    points = np.where(keep[:, None], (points - centre) / scale, 0)
    if np.linalg.eigvalsh(points.T @ points)[1] < THINNEST**2 * keep.sum():
        raise ShapeError("has no shape to classify: its points lie on one line")

    points = _nudged(points)[keep]
    points = points[sampler(points, count, SAME_POINT)]
    _require_distinct(len(points))
    if len(points) < FEWEST_POINTS:  # Repeats and strays must not cost a small cloud its answer.
        points = with_points_between(points, FEWEST_POINTS - len(points))
    shift, stretch = _extent(points)
    return PreparedCloud((points - shift) / stretch, centre + shift * scale, scale * stretch)


def _require_distinct(count: int) -> None:
    if count == 1:
        raise ShapeError("has no shape to classify: it is one point repeated")
    if count < FEWEST_DISTINCT:
        raise ShapeError(f"has too few distinct points to classify: {count}")


def _candidates(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A draw that depends on the point count alone, and a mask that leaves out its repeats."""
    count = CANDIDATES
    while True:
        drawn = points
        if len(points) > CANDIDATES:
            drawn = points[np.random.default_rng(0).choice(len(points), min(count, len(points)), replace=False)]
        firsts = _without_repeats(drawn)
        # Depth cameras write every missing pixel as one point, which can crowd the object out of a draw.
        if len(firsts) >= CANDIDATES // 2 or count >= len(points):
            break
        count *= 8
    if count > CANDIDATES:
        drawn = drawn[np.sort(firsts)[:CANDIDATES]]
        return drawn, np.ones(len(drawn), bool)
    keep = np.zeros(len(drawn), bool)
    keep[firsts] = True
    return drawn, keep


def _without_repeats(points: np.ndarray) -> np.ndarray:
    """The index of the first of each set of points that differ by no more than rounding, which a turn may add."""
    # Along a direction that no grid or mirror shares, only repeats come next to each other. Sorting rows is far slower.
    order = (along := points @ SKEW).argsort()
    gaps = np.diff(along := along[order])
    distinct = along[1:][gaps > 0]
    rounding = ROUNDING * (distinct[3 * len(distinct) // 4] - distinct[len(distinct) // 4]) if len(distinct) else 0
    close = np.flatnonzero(gaps <= rounding)
    starts = np.ones(len(points), bool)
    starts[close + 1] = np.abs(points[order[close + 1]] - points[order[close]]) @ np.ones(3) > 3 * rounding
    return np.minimum.reduceat(order, np.flatnonzero(starts))


def without_strays(points: np.ndarray) -> np.ndarray:
    """A mask that drops the outermost few points if empty space parts them from the rest."""
    inner = len(points) - max(3, int(STRAY_SHARE * len(points))) - 1
    # The median is no more than a foothold from which to leave out points that would drag the mean away.
    points = points - np.sort(points[:: len(points) // 19][:19], axis=0)[9]
    squares = _squares(points)
    near = points[squares <= 9 * np.partition(squares, inner)[inner]]
    squares = _squares(points - _mean(near))
    outer = np.sort(np.partition(squares, inner)[inner:])
    # The fewer the points, the wider the gaps that a whole object has.
    gaps = np.flatnonzero(outer[1:] > (STRAY_GAP + 20 / len(points)) ** 2 * outer[:-1])
    edge = outer[gaps[0] if len(gaps) else -1]
    keep = squares <= edge
    if edge > LONG_TAIL**2 * outer[0]:
        # A haze of outliers leaves no gap, but unlike a thin part its points have no company.
        tail = np.flatnonzero(keep & (squares > outer[0]))
        others = points[keep & (squares > outer[0] / 4)]
        apart = _squares(points[tail])[:, None] + _squares(others) - 2 * points[tail] @ others.T
        reach = max(LONELY, 5 / np.sqrt(len(points))) ** 2 * outer[0]
        keep[tail] = (apart < reach).sum(1) > COMPANY
    return keep


def _squares(points: np.ndarray) -> np.ndarray:
    return np.square(points) @ np.ones(3)


def _mean(points: np.ndarray) -> np.ndarray:
    return np.ones(len(points)) @ points / len(points)


def _extent(points: np.ndarray) -> tuple[np.ndarray, float]:
    centre = points[0] + _mean(points - points[0])
    return centre, float(np.sqrt(_squares(points - centre).mean()))


def _nudged(centred: np.ndarray) -> np.ndarray:
    """Each point steps along another's position: a fixed jitter that turns with the cloud.

    On a grid or a symmetric object distances tie, and rounding would otherwise decide between them.
    """
    partners, steps = _nudges(len(centred))
    return centred + steps * centred[partners]


@lru_cache(maxsize=16)
def _nudges(count: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.permutation(count), rng.uniform(-NUDGE, NUDGE, (count, 1))
