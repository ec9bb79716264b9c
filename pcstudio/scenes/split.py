"""Splitting a scene: the slow part once, and then any setting of the controls at once."""

from dataclasses import dataclass

import numpy as np

from pcstudio.errors import ShapeError
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.joining import Stage, join, judge_by
from pcstudio.scenes.mlp import shipped
from pcstudio.scenes.patches import IS_ROOM, cut_patches
from pcstudio.scenes.pieces import Pieces
from pcstudio.scenes.standing import find_standing
from pcstudio.scenes.surfaces import NEIGHBOURS

LEAST_POINTS = 100
SCRAP_ODDS = -2.0
"""A piece too small to be an object goes to its likeliest neighbour, if that is at least this likely."""


@dataclass(frozen=True)
class Analysis:
    """A scene's patches and every stage of joining them, from which any setting of the controls is read off."""

    up: np.ndarray
    """A unit vector in the cloud's own frame."""
    patches: np.ndarray
    """Each point's patch; -1 on the ground."""
    cells: np.ndarray
    """How many thinned points each patch holds, which repeated points do not inflate."""
    stages: list[Stage]

    def instances(self, controls: Controls) -> np.ndarray:
        """Each point's object, numbered from 1 with the largest first; 0 for ground, walls, ceiling and scraps."""
        if not self.stages:
            return np.zeros(len(self.patches), np.int32)
        stage = self.stages[-controls.separation]
        large = np.bincount(stage.groups, self.cells) >= controls.least_points
        large &= stage.pieces.area >= controls.least_area
        kept = np.flatnonzero(large & ~_is_structure(stage.pieces))
        numbers = np.zeros(len(large), np.int32)
        numbers[kept] = np.arange(1, len(kept) + 1)

        order = np.flatnonzero(stage.odds > SCRAP_ODDS)
        order = order[np.argsort(stage.odds[order], kind="stable")]
        ends = np.column_stack([stage.contacts.first[order], stage.contacts.second[order]])
        ends = ends[large[ends].sum(1) == 1]
        scrap, host = ends[~large[ends]], ends[large[ends]]
        numbers[scrap] = numbers[host]  # Of several hosts, the last and likeliest is the one assigned.

        by_patch = numbers[stage.groups]
        sizes = np.bincount(by_patch, np.bincount(self.patches + 1)[1:], len(kept) + 1)
        ranks = np.zeros(len(sizes), np.int32)
        ranks[1 + np.argsort(-sizes[1:], kind="stable")] = np.arange(1, len(sizes))
        return np.append(ranks[by_patch], np.int32(0))[self.patches]


def _is_structure(pieces: Pieces) -> np.ndarray:
    """Walls, ceilings and what is left of the ground, as the network sees them; and fences and ceiling fittings."""
    length, width, bottom, top = pieces.bounds
    structure = (shipped("structure")(pieces.features)[:, 0] > 1) | (length > np.maximum(8, 5.5 * width))
    if pieces.scene[IS_ROOM]:
        structure |= (bottom > 2.1) | (top > 2.4) & (width < 0.25) & (length > 1.2)
    return structure


def analyse(points: np.ndarray, up: Up | None = None) -> Analysis:
    """`points` are finite and in one unit of length. Without `up`, it is found."""
    if len(points) < LEAST_POINTS:
        raise ShapeError(f"{len(points)} points are too few for a scene; splitting needs at least {LEAST_POINTS}")
    standing = find_standing(points, None if up is None else up_vector(up))
    if len(standing.points) <= NEIGHBOURS:
        return Analysis(standing.up, np.full(len(points), -1, np.int32), np.empty(0), [])
    patches, pieces, contacts = cut_patches(standing)
    stages = list(join(pieces, contacts, judge_by(shipped("joining"))))
    return Analysis(standing.up, np.append(patches, -1).astype(np.int32)[standing.cells], np.bincount(patches), stages)
