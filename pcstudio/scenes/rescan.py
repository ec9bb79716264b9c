"""Another scan of a room that a user has checked takes over its objects, wherever they still stand."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import cKDTree

from pcstudio.formats.labels import Marked
from pcstudio.geometry.rotation import Up
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.grouping import DOUBTFUL
from pcstudio.scenes.layout import Layout
from pcstudio.scenes.mending import LEAST_POINTS
from pcstudio.scenes.registration import Scan, refine, register
from pcstudio.scenes.scene import LabelledPart, Part, Scene, members
from pcstudio.scenes.split import Analysis, SceneAnalysis, layout_of
from pcstudio.scenes.standing import Standing
from pcstudio.scenes.surfaces import NEIGHBOURS

SAME_ROOM = 0.45
"""Of all but the walls of one of two scans, this share must lie on the other."""
LEAST_SHARED = 1500
"""And so many thinned points, some 1.5 m², since one piece of furniture could stand in any room."""
STILL_THERE = 0.4
"""The share of an object's surface that must be seen again."""
REACH = 0.1
"""In metres: a point is what the nearest one of the checked scan is, up to so far."""
LEAST_LEFT = 0.3
"""The share of one of the scan's own pieces that the checked objects must leave, for it to stay an object."""
SAME_PIECE = 2 / 3
"""A whole object that makes up less of a discarded piece stays: that piece may have been several things in one."""
UNCHECKED, UNSEEN, OUTSIDE = 0, -1, -2
"""Discarded pieces count on down from OUTSIDE, which is in no object and no piece."""


@dataclass(frozen=True)
class Checked:
    """One storey of a scan, thinned, with what the user has said of it."""

    name: str
    scan: Scan
    by_wall: np.ndarray
    numbers: np.ndarray
    """Each point's object, from 1; or UNCHECKED, OUTSIDE or its discarded piece."""
    labels: list[str]
    """Each object's; empty where the user only cut it."""


def checked_storeys(
    name: str,
    scene: Scene,
    up: Up | None,
    objects: Sequence[Marked],
    discarded: Sequence[np.ndarray],
    outside: np.ndarray | None = None,
) -> list[Checked]:
    """Empty unless it is a room. `discarded` has each such piece's points; `outside` selects what is no object."""
    cloud, storeys, labels = scene.measured, [], [one.label for one in objects]
    up = cloud.up if up is None else up
    layout = layout_of(cloud.points, up, 1.0 if cloud.unit else None)
    for standing in _occupied(layout):
        numbers = np.full(len(standing.points) + 1, UNCHECKED, np.int32)  # The last takes the floor.
        if outside is not None:
            numbers[standing.cells[outside]] = OUTSIDE
        for number, indices in enumerate(discarded, 1):
            numbers[standing.cells[indices]] = OUTSIDE - number
        for number, one in enumerate(objects, 1):
            numbers[standing.cells[one.indices]] = number
        storeys.append(Checked(name, Scan.of(standing.points), standing.by_wall, numbers[:-1], labels))
    return storeys


@dataclass
class Rescan:
    """What checked scans say of a scene's points."""

    numbers: np.ndarray
    """Each point's place in `labels`, from 1; or UNCHECKED, UNSEEN, OUTSIDE or its discarded piece."""
    labels: list[str] = field(default_factory=list)
    follows: list[str] = field(default_factory=list)
    """The names of those scans."""

    def parts(self, analysis: SceneAnalysis, controls: Controls) -> list[LabelledPart]:
        """The checked objects, and what they leave of the scan's own; the largest first."""
        numbers, parts = self.numbers.copy(), []
        for indices, place in analysis.parts(controls):
            found = numbers[indices]
            seen = found != UNSEEN
            if seen.mean() > 0.5:  # The rest is a side that the checked scan missed.
                values, counts = np.unique(found[seen], return_counts=True)
                numbers[indices] = found = np.where(seen, found, values[counts.argmax()])
            if place and place.whole >= DOUBTFUL:
                found[np.isin(found, self._larger_discards(found))] = UNCHECKED
            if np.isin(found, (UNCHECKED, UNSEEN)).mean() > LEAST_LEFT and (found <= OUTSIDE).mean() < 0.5:
                left = found <= 0
                place = place and replace(place, whole=place.whole * float(left.mean()) ** 2)
                parts.append(LabelledPart(Part(indices[left], place)))
        carried = zip(members(numbers.clip(0)), self.labels, strict=False)
        parts += [LabelledPart(analysis.part(indices), label) for indices, label in carried if len(indices)]
        large = (one for one in parts if len(one.part.indices) >= LEAST_POINTS)
        return sorted(large, key=lambda one: -len(one.part.indices))

    def _larger_discards(self, found: np.ndarray) -> list[int]:
        """The discarded pieces of which these points are only a part."""
        counted = zip(*np.unique(found[found < OUTSIDE], return_counts=True), strict=True)
        return [piece for piece, count in counted if count < SAME_PIECE * (self.numbers == piece).sum()]


def as_rescan(analysis: SceneAnalysis, checked: Sequence[Checked]) -> Rescan | None:
    """Each storey follows the checked one that it is most like. None if none shows the same room."""
    if not (checked and isinstance(analysis, Analysis)):
        return None
    rescan = Rescan(np.full(len(analysis.layout.storey), UNSEEN, np.int32))
    for standing in _occupied(analysis.layout):
        scan, above = Scan.of(standing.points), standing.cells >= 0
        motions = ((one, register(one.scan, scan)) for one in checked)
        matches = ((_shared(one, motion, scan, standing.by_wall), one, motion) for one, motion in motions)
        share, best, motion = max(matches, key=lambda match: match[0])
        if share >= SAME_ROOM:
            numbers = _carried(best.scan.moved(motion), best.numbers, scan)
            numbers[numbers > 0] += len(rescan.labels)
            numbers[numbers < OUTSIDE] += min(rescan.numbers.min() - OUTSIDE, 0)
            rescan.numbers[above] = numbers[standing.cells[above]]
            rescan.labels += best.labels
            rescan.follows += [best.name] * (best.name not in rescan.follows)
    return rescan if rescan.follows else None


def labelled_parts(analysis: SceneAnalysis, controls: Controls, rescan: Rescan | None) -> list[LabelledPart]:
    """A split's objects, whether or not it follows a checked scan."""
    return rescan.parts(analysis, controls) if rescan else list(map(LabelledPart, analysis.parts(controls)))


def _occupied(layout: Layout) -> list[Standing]:
    return [one for one in layout.storeys if layout.metres and len(one.points) > NEIGHBOURS]


def _shared(checked: Checked, motion: np.ndarray, scan: Scan, by_wall: np.ndarray) -> float:
    """Of the contents of whichever shows less of the room, the share that lies on the other."""

    def share(contents: Scan, motion: np.ndarray, other: Scan) -> float:
        if len(contents.points) < LEAST_SHARED:
            return 0
        found = float(contents.sample().moved(motion).lies_on(other).mean())
        return found * (found * len(contents.points) >= LEAST_SHARED)

    there = share(checked.scan.take(~checked.by_wall), motion, scan)
    return max(there, share(scan.take(~by_wall), np.linalg.inv(motion), checked.scan))


def _carried(earlier: Scan, numbers: np.ndarray, later: Scan) -> np.ndarray:
    """For each point of the later scan. Scans drift and chairs get nudged, so each object is aligned again."""
    points, kept = earlier.points.copy(), numbers <= 0
    for rows in filter(len, members(numbers.clip(0))):
        one = earlier.take(rows)
        moved = one.moved(refine(one.sample(400), later, np.eye(4), (0.15, 0.1, 0.1, 0.06)))
        points[rows], kept[rows] = moved.points, moved.lies_on(later).mean() >= STILL_THERE
    nearest = cKDTree(points[kept], balanced_tree=False).query(later.points, distance_upper_bound=REACH)[1]
    return np.append(numbers[kept], UNSEEN)[nearest]
