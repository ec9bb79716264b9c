"""A room's patches as a graph, described in metres and in terms that no turn about the vertical changes."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from pcstudio.scenes.pieces import FORM, Contacts, Pieces, soft
from pcstudio.scenes.surfaces import components
from pcstudio.scenes.voxels import group_means

NEAR = np.arange(1, 13)
FAR = np.array([14, 18, 23, 29, 36, 44, 53, 63, 74, 86, 100, 116])
"""Which of a patch's nearest others it hears from."""
COLOUR = 3
"""How many of the last columns of nodes and edges come from colour. They are zero without it."""


class RoomGraph(NamedTuple):
    """n patches and m contacts."""

    centres: np.ndarray
    """(n, 3)."""
    nodes: np.ndarray
    """(n, node features)."""
    neighbours: np.ndarray
    """(2, n, k): near ones, then far ones."""
    edges: np.ndarray
    """(2, n, k, edge features)."""
    pairs: np.ndarray
    """(2, m): the patches of each contact."""
    contacts: np.ndarray
    """(2, m, contact and edge features): each contact, seen from either end."""


def room_graph(pieces: Pieces, contacts: Contacts, patches: np.ndarray, colors: np.ndarray | None) -> RoomGraph:
    """`patches` and `colors` have a row for each thinned point."""
    count, area = len(pieces), pieces.area
    centres = (pieces.shape[:, 1:4] / area[:, None]).astype(np.float32)
    normals = np.linalg.eigh(pieces.shape[:, [[10, 11, 12], [11, 13, 14], [12, 14, 15]]])[1][:, :, -1]
    ranked = cKDTree(centres).query(centres, np.arange(1, min(FAR[-1] + 1, count) + 1))[1]
    neighbours = np.stack([ranked[:, ranks % ranked.shape[1]] for ranks in (NEAR, FAR)])

    # Normals have no sign, so directions come from where the nearby and the farther surfaces lie.
    pulls = [_pull(centres, area, ranked[:, :reach]) for reach in (14, len(FAR) * 10)]
    outward = np.einsum("nx,nx->n", normals[:, :2], pulls[1][:, :2])
    normals *= np.where(outward + 2 * normals[:, 2] ** 3 < 0, -1, 1)[:, None]
    tones, mottle = _tones(patches, colors, count)
    frames = np.column_stack([centres, normals, pulls[0][:, :2], pulls[1][:, :2], tones]).astype(np.float32)

    first, second = contacts.first, contacts.second
    meeting = _edges(frames[first], frames[second])
    step = centres[second] - centres[first]
    off_plane = np.maximum(*(np.abs(np.einsum("nx,nx->n", step, normals[end])) for end in (first, second)))
    parallel = np.abs(np.einsum("nx,nx->n", normals[first], normals[second])) > 0.97
    flush = (contacts.sums[:, 0] > 0) & parallel & (off_plane < 0.025)
    planes = components(first[flush], second[flush], count)
    nodes = [
        pieces.features[:, : -len(pieces.scene)],
        pieces.joined(planes).features[planes, :FORM],
        *(soft(np.column_stack([np.hypot(*pull.T[:2]), pull[:, 2], (pull * normals).sum(1)])) for pull in pulls),
        np.full((count, 1), pieces.scene[-1]),
        mottle,
    ]
    qualities = contacts.sums[:, 6:] / contacts.sums[:, 1:2]
    lengths = np.log([contacts.sums[:, 0] + 0.003, contacts.sums[:, 1] + 1e-4, contacts.gap + 0.02]).T
    touch = np.column_stack([lengths, qualities, planes[first] == planes[second]])
    both_ways = [np.hstack([touch, one]) for one in (meeting, _edges(frames[second], frames[first]))]
    return RoomGraph(
        centres,
        np.hstack(nodes, dtype=np.float32),
        neighbours,
        _edges(frames[None, :, None], frames[neighbours]),
        np.stack([first, second]),
        np.stack(both_ways, dtype=np.float32),
    )


def _pull(centres: np.ndarray, area: np.ndarray, around: np.ndarray) -> np.ndarray:
    """From each patch to the centre of area of those around it."""
    return np.einsum("nk,nkx->nx", area[around], centres[around]) / area[around].sum(1)[:, None] - centres


def _tones(patches: np.ndarray, colors: np.ndarray | None, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's log brightness, two hues and a 1; and how much they vary within it, and a 1. Or all zeros."""
    if colors is None or not np.ptp(colors, axis=0).any():
        return np.zeros((count, 4)), np.zeros((count, COLOUR))
    tones = np.log(colors + 25) @ np.array([[1 / 3, 1, -0.5], [1 / 3, 0, 1], [1 / 3, -1, -0.5]])
    means = group_means(tones, patches)
    spreads = group_means((tones - means[patches]) ** 2, patches)
    mottle = soft(np.sqrt([spreads[:, 0], spreads[:, 1] + spreads[:, 2]])).T
    return np.column_stack([means, np.ones(count)]), np.column_stack([mottle, np.ones(count)])


def _edges(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How one patch lies, faces and looks beside another."""
    own, other = np.moveaxis(own, -1, 0), np.moveaxis(other, -1, 0)
    change = other - own
    step, level = change[:3], np.hypot(change[0], change[1])
    heading = step[:2] / (level + 0.02)
    lengths = [level, step[2], np.abs(step[2])]
    for end in (own, other):
        along = (step * end[3:6]).sum(0)
        lengths += [along, np.abs(along), (heading * end[6:8]).sum(0), (heading * end[8:10]).sum(0)]
    facing = (own[3:6] * other[3:6]).sum(0)
    turns = [facing, np.abs(facing), soft(10 * (own[6:8] * other[6:8]).sum(0))]
    colour = [soft(np.abs(change[10])), soft(np.hypot(change[11], change[12])), other[13]]
    return np.stack([*soft(np.array(lengths)), *turns, *colour], -1)
