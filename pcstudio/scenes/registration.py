"""Laying one scan of a room on another. Both are in metres, with z the height above the floor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from pcstudio.scenes.surfaces import survey_surface

NEAR = 0.06
"""Two scans show the same surface where they come this close, and face the same way."""
HEADINGS = 4
"""The likeliest turns that are tried, each also with half a turn more."""
PLAN_CELL, PLAN_CELLS = 0.12, 200
BANDS = (0.3, 0.6, 0.9, 1.3, 1.8)
SAMPLE = 1500


@dataclass(frozen=True)
class Scan:
    """Evenly thinned points, with normals of either sign."""

    points: np.ndarray
    normals: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "Scan":
        """With normals from each point's neighbours."""
        return cls(points, survey_surface(points).normals)

    @cached_property
    def tree(self) -> cKDTree:
        """Finds the points near a place."""
        return cKDTree(self.points, balanced_tree=False)

    def take(self, rows: np.ndarray | slice) -> "Scan":
        """Some of its points."""
        return Scan(self.points[rows], self.normals[rows])

    def sample(self, count: int = SAMPLE) -> "Scan":
        """About so many, from all over it."""
        return self.take(slice(None, None, len(self.points) // count + 1))

    def moved(self, motion: np.ndarray) -> "Scan":
        """By a rigid motion, 4 × 4."""
        return Scan(self.points @ motion[:3, :3].T + motion[:3, 3], self.normals @ motion[:3, :3].T)

    def lies_on(self, other: "Scan") -> np.ndarray:
        """Whether the other shows each point's surface too."""
        gaps, nearest = other.tree.query(self.points, distance_upper_bound=NEAR)
        facing = np.einsum("ni,ni->n", self.normals, other.normals.take(nearest, 0, mode="clip"))
        return (gaps < NEAR) & (np.abs(facing) > 0.6)


def register(source: Scan, target: Scan) -> np.ndarray:
    """The motion that lays most of the source on the target, whether or not they show one room."""
    few = source.sample(SAMPLE // 3)
    tried = [refine(few, target, motion, (0.3, 0.2, 0.1)) for motion in _rough_motions(source, target)]
    best = max(tried, key=lambda motion: few.moved(motion).lies_on(target).sum())
    return refine(source.sample(), target, best, (0.2, 0.15, 0.1, 0.1, 0.06))


def refine(source: Scan, target: Scan, motion: np.ndarray, reaches: tuple[float, ...]) -> np.ndarray:
    """Point-to-plane ICP from this motion: a step for each reach, within which points pair up."""
    for reach in reaches:
        moved = source.moved(motion)
        gaps, nearest = target.tree.query(moved.points, distance_upper_bound=reach)
        points, paired = moved.points[gaps < reach], target.take(nearest[gaps < reach])
        if len(points) < 6:
            break
        centre = points.mean(0)
        slopes = np.hstack([np.cross(points - centre, paired.normals), paired.normals])
        offsets = np.einsum("ni,ni->n", paired.points - points, paired.normals)
        # The damping holds a flat or round thing still in the directions that it says nothing about.
        step = np.linalg.solve(slopes.T @ slopes + 0.02 * len(points) * np.eye(6), slopes.T @ offsets)
        motion = _motion(step[:3], centre, centre + step[3:]) @ motion
    return motion


def _motion(turn: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Turns by a rotation vector, and takes `start` to `end`."""
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
    motion[:3, 3] = end - motion[:3, :3] @ start
    return motion


def _rough_motions(source: Scan, target: Scan) -> list[np.ndarray]:
    """For each likely turn, the shift at which the two plans agree best."""
    centres = [np.append(np.median(scan.points[:, :2], axis=0), 0) for scan in (source, target)]
    spans = [
        np.linalg.norm((scan.points - at)[:, :2], axis=1) for scan, at in zip((source, target), centres, strict=True)
    ]
    reach = sum(np.quantile(span, 0.99) for span in spans)
    cell = max(PLAN_CELL, 2 * reach / PLAN_CELLS)
    side = fft.next_fast_len(int(2 * reach / cell) + 2, real=True)

    def spectrum(points: np.ndarray) -> np.ndarray:
        plan = np.zeros((len(BANDS) + 1, side, side), np.float32)
        plan[np.digitize(points[:, 2], BANDS), *(np.floor(points[:, :2] / cell).astype(int) % side).T] = 1
        return fft.rfft2(plan)

    wanted, motions = spectrum(target.points - centres[1]), []
    for heading in _headings(source, target):
        turn = np.array([0, 0, heading])
        turned = source.moved(_motion(turn, centres[0], np.zeros(3)))
        agreement = fft.irfft2((wanted * spectrum(turned.points).conj()).sum(0), (side, side))
        shift = (np.array(np.unravel_index(agreement.argmax(), agreement.shape)) + side // 2) % side - side // 2
        motions.append(_motion(turn, centres[0], centres[1] + np.append(shift * cell, 0)))
    return motions


def _headings(source: Scan, target: Scan) -> np.ndarray:
    """In radians: the turns at which their upright surfaces face the same ways."""

    def spectrum(scan: Scan) -> np.ndarray:
        x, y, z = scan.normals.T
        degrees = np.degrees(np.arctan2(y, x)[np.abs(z) < 0.3]).round().astype(int) % 180
        return fft.rfft(np.sqrt(np.bincount(degrees, minlength=180)))

    smoothing = np.exp(-np.square(np.arange(91) / 20))
    agreement = fft.irfft(spectrum(target) * spectrum(source).conj() * smoothing)
    peaks = np.flatnonzero((agreement >= np.roll(agreement, 1)) & (agreement >= np.roll(agreement, -1)))
    best = peaks[np.argsort(-agreement[peaks], kind="stable")[:HEADINGS]]
    return np.radians(np.append(best, best + 180))
