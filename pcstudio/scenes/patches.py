"""Cuts what stands on the ground into small smooth patches, and finds which patches are near each other.

Lengths are in the metres of `standing`.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from pcstudio.scenes.pieces import DIRECTIONS, Contacts, Pieces
from pcstudio.scenes.standing import Standing
from pcstudio.scenes.surfaces import Surface, components, survey_surface
from pcstudio.scenes.voxels import cell_keys, cell_numbers, group_means, group_sums, renumbered

PATCH = 0.24
REACH = 0.26
"""Pieces this far apart may still be one object: scanners lose thin legs and struts."""
BANDS = (0.15, 0.35, 0.58, 0.68, 0.84, 1.15, 1.7)
"""Heights that part feet, seats, armrests, tabletops, backrests and tall things."""
MOST_PATCHES = 20_000
IS_ROOM, SPRAWL = 0, 2
"""Places among the measures of the whole scene."""
LEAST_SPRAWL = 4
BY_WALL = 2
"""A place among the measures of a piece's setting."""


def cut_patches(standing: Standing) -> tuple[np.ndarray, Pieces, Contacts]:
    """Each thinned point's patch; the patches; and their contacts."""
    surface = survey_surface(standing.points)
    own_spacing = np.clip(surface.distances[:, -1] / 1.85, surface.spacing / 2, surface.spacing * 3)
    links = surface.links(2.2 * np.minimum(own_spacing, own_spacing[surface.near].mean(1)))
    area = own_spacing**2 + 1e-12
    size = max(PATCH, 4 * surface.spacing, np.sqrt(2 * area.sum() / MOST_PATCHES))
    patches = _grow(surface, links, size)
    pieces = _measure(standing, surface, links, patches, area)
    return patches, pieces, _contacts(surface, links, patches, own_spacing, size / PATCH)


def _grow(surface: Surface, links: tuple[np.ndarray, ...], size: float) -> np.ndarray:
    """Every point goes to the seed that it reaches with the least walking and turning."""
    first, second, lengths = links
    points, normals, count = surface.points, surface.normals, len(surface.points)
    islands = components(first, second, count)
    plots = renumbered((cell_numbers(points, size) * 2 + (np.abs(normals[:, 2]) > 0.7)) * count + islands)
    off_centre = np.linalg.norm(points - group_means(points, plots)[plots], axis=1)
    order = np.lexsort((surface.roughness + off_centre / size, plots))
    seeds = order[np.flatnonzero(np.diff(plots[order], prepend=-1))]
    bend = 1 - np.abs(np.einsum("ij,ij->i", normals[first], normals[second]))
    cost = (lengths + 1e-9) * (lengths / surface.spacing + 25 * bend + 4 * surface.roughness[second])
    graph = coo_array((cost, (first, second)), shape=(count, count)).tocsr()
    return renumbered(dijkstra(graph, False, seeds, return_predecessors=True, min_only=True)[2])


def _measure(
    standing: Standing, surface: Surface, links: tuple[np.ndarray, ...], patches: np.ndarray, area: np.ndarray
) -> Pieces:
    points, normals, count = surface.points, surface.normals, patches.max() + 1
    level = np.abs(normals[:, 2]) > 0.8
    pairs = np.triu_indices(3)
    moments = [np.ones(len(points)), points, *(v[:, pairs[0]] * v[:, pairs[1]] for v in (points, normals))]
    shape = group_sums(np.column_stack(moments) * area[:, None], patches)
    bins = 2 * (len(BANDS) + 1)
    profile = np.bincount(patches * bins + np.digitize(points[:, 2], BANDS) * 2 + level, area, count * bins)

    first, second, _ = links
    alike = standing.by_wall[first] == standing.by_wall[second]
    clumps = components(first[alike], second[alike], len(points))
    traits = [np.log(np.bincount(clumps, area)[clumps] + 0.01), surface.roughness, standing.by_wall]
    centres = shape[:, 1:4] / shape[:, :1]
    setting = np.column_stack([
        group_sums(np.column_stack(traits) * area[:, None], patches),
        _surroundings(standing, centres, area, level) * shape[:, :1],
    ])  # fmt: skip

    order = np.argsort(patches, kind="stable")
    reach = points[order].astype(np.float32) @ DIRECTIONS.T
    hull = np.maximum.reduceat(reach, np.flatnonzero(np.diff(patches[order], prepend=-1)))
    sprawl = np.clip(np.sqrt(centres[:, :2].var(0).sum()), LEAST_SPRAWL, 12)
    scene = np.array([standing.is_room, standing.by_wall.mean(), sprawl, np.clip(surface.spacing, 0.02, 0.1)])
    return Pieces(shape, profile.reshape(count, bins), setting, hull, scene)


def _surroundings(standing: Standing, centres: np.ndarray, area: np.ndarray, level: np.ndarray) -> np.ndarray:
    """What a plan of the scene shows around each centre: the outline, the floor, and what is above and below."""
    points = standing.points
    low, high = np.quantile(np.concatenate([points[:, :2], standing.floor]), (0.0005, 0.9995), axis=0)
    cell = max(0.08, (high - low).max() / 900)
    shape = tuple(((high - low) / cell).astype(int) + 25)

    def cells(places: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple(((places[:, :2] - low) / cell + 12).astype(int).T), shape, mode="clip")

    def plan(places: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(places, weights, np.prod(shape)).reshape(shape).astype(np.float32)

    where, z = cells(points), points[:, 2]
    floor, tallest = plan(cells(standing.floor)) > 0, np.zeros(shape, np.float32)
    np.maximum.at(tallest.ravel(), where, np.minimum(z, 3).astype(np.float32))
    inside = ndimage.minimum_filter(ndimage.binary_fill_holes(ndimage.maximum_filter(floor | (tallest > 0), 9)), 9)
    tops = plan(where, area * (level & (z > 0.6) & (z < 1.1))) / cell**2
    maps = [
        np.log(np.minimum(ndimage.distance_transform_edt(inside) * cell, 1.5) + 0.08),
        ndimage.uniform_filter(inside.astype(np.float32), 15),
        *(ndimage.uniform_filter(floor.astype(np.float32), width) for width in (3, 9)),
        *(ndimage.maximum_filter(tallest, width) for width in (1, 3, 9)),
        *(np.sqrt(np.abs(ndimage.uniform_filter(tops, width))) for width in (3, 11)),
    ]
    for kind in (level & (z > 0.3) & (z < 0.6), ~level & (z < 0.6), ~level & (z > 0.6) & (z < 1.2), z > 1.2):
        maps.append(np.sqrt(np.abs(ndimage.uniform_filter(plan(where, area * kind) / cell**2, 7))))
    return np.column_stack([values.ravel()[cells(centres)] for values in maps])


def _contacts(
    surface: Surface, links: tuple[np.ndarray, ...], patches: np.ndarray, spacing: np.ndarray, scale: float
) -> Contacts:
    """From the links that touch, and from links across gaps between a few points of each patch."""
    points, normals = surface.points.astype(np.float32), surface.normals.astype(np.float32)
    few = np.unique(renumbered(cell_keys(points, 0.14 * scale)) * len(points) + patches, return_index=True)[1]
    across = few[cKDTree(points[few]).query_pairs(REACH * scale, output_type="ndarray")]
    first, second = np.concatenate([links[0], across[:, 0]]), np.concatenate([links[1], across[:, 1]])
    touching = np.arange(len(first)) < len(links[0])
    apart = patches[first] != patches[second]
    first, second, touching = first[apart], second[apart], touching[apart]
    step = points[second] - points[first]
    length = np.sqrt(np.einsum("ij,ij->i", step, step)) + 1e-9
    touch = touching * spacing[first] / 10
    weight = touch + 0.002 * np.exp(-length / (0.05 * scale)) + 1e-12
    middle = (points[first] + points[second]) / 2
    one, other = normals[first], normals[second]
    qualities = [
        middle[:, 2] ** 2,
        np.abs(np.einsum("ij,ij->i", one, other)),
        (np.abs(np.einsum("ij,ij->i", one, step)) + np.abs(np.einsum("ij,ij->i", other, step))) / length,
        np.abs(step[:, 2]) / length,
        np.abs(one[:, 2]) + np.abs(other[:, 2]),
        surface.roughness[first] + surface.roughness[second],
        np.minimum(length / spacing[first], 6),
    ]
    sums = np.array([touch, weight, *(values * weight for values in (*middle.T, *qualities))]).T
    return Contacts(patches[first], patches[second], sums, length).pooled()
