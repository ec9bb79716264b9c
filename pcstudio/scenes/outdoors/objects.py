"""Cutting a tile's classed voxels into objects, each class in its own way."""

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover
from pcstudio.scenes.outdoors.clusters import clusters, footprints, near_pairs
from pcstudio.scenes.outdoors.trees import single_trees
from pcstudio.scenes.scene import members
from pcstudio.scenes.surfaces import components
from pcstudio.scenes.voxels import cell_numbers, group_means, group_sums, renumbered

SHRUB_HEIGHT = 2.8
UNDERGROWTH = 0.6
"""Plants lower than this are vegetation, but no objects."""
HANGING = 3.0
"""Whatever else begins above this height, as wires do, is no object either."""
CAR = (5.0, 2.0)
_HEADINGS = np.array([f(np.radians(np.arange(0, 180, 5))) for f in (np.cos, np.sin)])


def find_objects(
    centres: np.ndarray, probabilities: np.ndarray, counts: np.ndarray, spacing: float, separation: float
) -> np.ndarray:
    """An object's number for each voxel, from 1, or 0.

    `centres` hold x, y, z and the height above the terrain; `counts` the points in each voxel; `spacing` is the
    scan's, in metres. `separation`, about 1, is how readily neighbours are parted.
    """
    covers, numbers = most_likely(probabilities), np.zeros(len(centres), np.int32)

    def add(rows: np.ndarray, groups: np.ndarray) -> None:
        numbers[rows] = numbers.max() + 1 + groups

    if len(rows := np.flatnonzero(covers == Cover.BUILDING)):
        add(rows, footprints(centres[rows], max(0.5, 1.3 * spacing) / separation))
    plants = (covers == Cover.FOLIAGE) | (covers == Cover.TRUNK)
    if len(rows := np.flatnonzero(plants & ((centres[:, 3] > UNDERGROWTH / 2) | (covers == Cover.TRUNK)))):
        trunk = covers[rows] == Cover.TRUNK
        bushes = _bushes(centres[rows], trunk, spacing)
        add(rows[bushes >= 0], bushes[bushes >= 0])
        if len(tall := rows[bushes == -1]):
            add(tall, single_trees(centres[tall], trunk[bushes == -1], counts[tall], spacing, separation))
    if len(rows := np.flatnonzero(covers >= Cover.VEHICLE)):
        things = _things(centres[rows], probabilities[rows], max(0.45, 2.2 * spacing) / separation)
        things = _whole_cars(centres[rows], probabilities[rows], things)
        standing = _extreme(np.minimum, centres[rows, 3], things)[things] < HANGING
        standing |= covers[rows] == Cover.POLE
        add(rows[standing], things[standing])
    return numbers


def most_likely(probabilities: np.ndarray) -> np.ndarray:
    """Each row's `Cover`. Foliage and trunk stand together against the others."""
    pooled = probabilities.copy()
    pooled[:, Cover.FOLIAGE] += pooled[:, Cover.TRUNK]
    covers = pooled.argmax(1).astype(np.uint8)
    covers[(covers == Cover.FOLIAGE) & (probabilities[:, Cover.TRUNK] > probabilities[:, Cover.FOLIAGE])] = Cover.TRUNK
    return covers


def _bushes(centres: np.ndarray, trunk: np.ndarray, spacing: float) -> np.ndarray:
    """A number from 0 for a voxel of a shrub, -2 for undergrowth, and -1 for what belongs to a tree."""
    bushes = np.full(len(centres), -1)
    if len(low := np.flatnonzero((centres[:, 3] < SHRUB_HEIGHT + 0.7) & ~trunk)):
        cell = max(0.45, spacing)
        cells = cell_numbers(centres[low][:, [0, 1, 3]] - centres[0, [0, 1, 3]], cell)
        groups = clusters(group_means(centres[low, :3], cells), 1.7 * cell)[cells]
        tops = _extreme(np.maximum, centres[low, 3], groups)[groups]
        bottoms = _extreme(np.minimum, centres[low, 3], groups)[groups]
        bushes[low] = np.where(tops < UNDERGROWTH, -2, np.where((tops < SHRUB_HEIGHT) & (bottoms < 1.5), groups, -1))
    return bushes


def _things(centres: np.ndarray, probabilities: np.ndarray, reach: float) -> np.ndarray:
    """Voxels that touch and are of one class; then touching groups whose classes could well be the same."""
    # Poles and sides are scanned with gaps from the air, and in rings from a vehicle.
    first, second = near_pairs(centres[:, :3] * (1, 1, 0.45), reach)
    covers = probabilities.argmax(1)
    alike = covers[first] == covers[second]
    groups = components(first[alike], second[alike], len(centres))
    first, second = groups[first[~alike]], groups[second[~alike]]
    sizes, means = np.bincount(groups), group_sums(probabilities, groups)
    small, large = np.where(sizes[first] < sizes[second], (first, second), (second, first))
    support = means[small, means.argmax(1)[large]] / sizes[small]
    order = np.flatnonzero((support > 0.2) | (sizes[small] < 0.04 * sizes[large]) & (support > 0.03))
    order = order[np.argsort(support[order])]
    hosts = np.arange(len(sizes))
    hosts[small[order]] = large[order]
    return renumbered(hosts[hosts][groups])


def _whole_cars(centres: np.ndarray, probabilities: np.ndarray, things: np.ndarray) -> np.ndarray:
    """Glass and dark paint return nothing, so pieces of vehicle that together fit in one car are joined."""
    rows = np.flatnonzero((group_sums(probabilities, things).argmax(1) == Cover.VEHICLE)[things])
    if not len(rows):
        return things
    plans = {number: centres[rows[own], :2] for number, own in enumerate(members(things[rows] + 1)) if len(own)}
    numbers, hosts = list(plans), np.arange(things.max() + 1)
    middles = np.array([plans[number].mean(0) for number in numbers])
    first, second = near_pairs(middles, 3.2)
    for pair in np.argsort(np.hypot(*(middles[first] - middles[second]).T)):
        a, b = hosts[numbers[first[pair]]], hosts[numbers[second[pair]]]
        if a != b:
            spans = np.ptp((both := np.vstack([plans[a], plans[b]])) @ _HEADINGS, axis=0)
            if ((spans < CAR[0]) & (np.roll(spans, len(spans) // 2) < CAR[1])).any():
                plans[a], hosts[hosts == b] = both, a
    return renumbered(hosts[things])


def _extreme(pick: np.ufunc, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    extremes = np.zeros(groups.max() + 1)
    extremes[groups] = values
    pick.at(extremes, groups, values)
    return extremes
