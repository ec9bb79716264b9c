"""From the stages of joining to objects, at one setting of the controls."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pcstudio.scenes.controls import USUAL, Controls
from pcstudio.scenes.joining import Stage
from pcstudio.scenes.mlp import shipped
from pcstudio.scenes.patches import BY_WALL, IS_ROOM
from pcstudio.scenes.surfaces import components

SCRAP_ODDS = -2.0
"""A piece too small to be an object goes to its likeliest neighbour, if that is at least this likely."""
FINER, COARSER = 2, 0
"""In a room, pieces are also taken from so many stages before and after the one that the separation picks."""
DOUBTFUL, DOUBTFUL_AREA = 0.45, 8
"""A piece less likely than this to be a whole object needs this many times the least area, unless the user
asks for more separation."""


class Verdicts(NamedTuple):
    """On some pieces of a room."""

    whole: np.ndarray
    """The probability that each is one whole object."""
    classes: np.ndarray
    """Its probabilities of INDOOR_CLASSES, and then of being structure."""


def scene_objects(stages: Sequence[Stage], cells: np.ndarray, controls: Controls) -> np.ndarray:
    """Each patch's object, from 1; 0 for walls, fences and scraps. `cells` counts each patch's thinned points."""
    stage = stages[-controls.separation]
    length, width, bottom, top = stage.pieces.bounds
    structure = (shipped("structure")(stage.pieces.features)[:, 0] > 1) | (length > np.maximum(8, 5.5 * width))
    if stage.pieces.scene[IS_ROOM]:  # Ceiling fittings.
        structure |= (bottom > 2.1) | (top > 2.4) & (width < 0.25) & (length > 1.2)
    large = (np.bincount(stage.groups, cells) >= controls.least_points) & (stage.pieces.area >= controls.least_area)
    return _numbered(stage, np.arange(len(large)), large, ~structure)[stage.groups]


def room_objects(
    stages: Sequence[Stage], verdicts: Sequence[Verdicts], cells: np.ndarray, controls: Controls
) -> tuple[np.ndarray, Verdicts]:
    """The same for a room, with the verdict on each object. `verdicts` has those of every stage."""
    middle = len(stages) - controls.separation
    window = slice(max(middle - FINER, 0), middle + COARSER + 1)
    stages, verdicts = stages[window], verdicts[window]
    chosen, groups = np.unique(_best_pieces(stages, verdicts), return_inverse=True)
    whole, classes = (np.concatenate(column)[chosen] for column in zip(*verdicts, strict=True))
    area, finest = np.bincount(groups, stages[0].pieces.area), stages[0]
    large = (np.bincount(groups[finest.groups], cells) >= controls.least_points) & (area >= controls.least_area)
    fragments = (whole < DOUBTFUL) & (area < DOUBTFUL_AREA * controls.least_area) & (controls.separation <= USUAL)
    # What is surely no whole object, such as the wall behind a cupboard, is taken for structure sooner.
    structure = classes[:, -1] >= np.minimum(0.3 + whole, 0.5)
    wanted = (~structure | (np.bincount(groups, _stands_free(finest)) > 0)) & ~fragments
    kept = large & wanted
    return _numbered(finest, groups, large, wanted)[groups[finest.groups]], Verdicts(whole[kept], classes[kept])


def _stands_free(stage: Stage) -> np.ndarray:
    """Whether each piece is part of something bulky on the open floor: no wall, however little it is like furniture."""
    islands = components(stage.contacts.first, stage.contacts.second, len(stage.pieces))
    joined = stage.pieces.joined(islands)
    length, width, bottom, top = joined.bounds
    clear = joined.setting[:, BY_WALL] < 0.1 * joined.area
    return (clear & (length < 3.5) & (width > 0.4) & (bottom < 0.3) & (top > 0.4) & (top < 2.2))[islands]


def _best_pieces(stages: Sequence[Stage], verdicts: Sequence[Verdicts]) -> np.ndarray:
    """The cut through the tree of joins that puts the most area into whole objects and structure.

    For each piece of the first stage, the chosen piece that holds it, counting on through the stages.
    """
    patches = np.unique(stages[0].groups, return_index=True)[1]
    worths = [(one.whole + one.classes[:, -1]) * stage.pieces.area for stage, one in zip(stages, verdicts, strict=True)]
    chosen, best, counted = np.arange(len(patches)), worths[0], len(patches)
    for (before, stage), worth in zip(pairwise(stages), worths[1:], strict=True):
        parents = np.empty(len(best), int)
        parents[before.groups] = stage.groups
        apart, own = np.bincount(parents, best), stage.groups[patches]
        chosen = np.where((worth >= apart)[own], counted + own, chosen)
        best, counted = np.maximum(worth, apart), counted + len(worth)
    return chosen


def _numbered(stage: Stage, groups: np.ndarray, large: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A number for each group of the stage's pieces: its own if it is large and wanted, and a scrap's host's."""
    numbers = (np.cumsum(large & wanted) * (large & wanted)).astype(np.int32)
    order = np.flatnonzero(stage.odds > SCRAP_ODDS)
    order = order[np.argsort(stage.odds[order], kind="stable")]
    ends = groups[np.column_stack([stage.contacts.first[order], stage.contacts.second[order]])]
    ends = ends[large[ends].sum(1) == 1]
    scrap, host = ends[~large[ends]], ends[large[ends]]
    numbers[scrap] = numbers[host]  # Of several hosts, the last and likeliest is the one assigned.
    return numbers
