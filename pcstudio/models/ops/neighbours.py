"""Sampling, neighbourhoods and gathering."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.geometry import sampling
from pcstudio.models import kernels
from pcstudio.models.ops.dispatch import array, cpu_kernels, gpu_kernels, over_clouds
from pcstudio.models.parallel import parallel_map

ROWS_IN_CACHE = 256


def take(x: Tensor, index: Tensor) -> Tensor:
    """(B, N, C), (B, ...) -> (B, ..., C)."""
    return x.flatten(0, 1).index_select(0, rows(index, x.shape[1]).flatten()).view(*index.shape, -1)


def rows(index: Tensor, count: int) -> Tensor:
    """An index into each cloud's `count` points, as one into the whole batch's."""
    return index + count * torch.arange(len(index), device=index.device).view(-1, *[1] * (index.dim() - 1))


def valid_points(points: Tensor, counts: Tensor) -> Tensor:
    return torch.arange(points.shape[1], device=points.device) < counts[:, None]


def neighbour_sum(values: Tensor, index: Tensor, taps: Tensor | None = None) -> Tensor:
    """sum_j taps_j * values_j: (B, N, C), (B, M, k), (k,) -> (B, M, C), in float32."""
    bags = rows(index, values.shape[1]).flatten(0, 1)
    weights = None if taps is None else taps.expand(bags.shape)
    sums = F.embedding_bag(bags, values.flatten(0, 1).float(), mode="sum", per_sample_weights=weights)
    return sums.view(*index.shape[:2], -1)


def farthest_points(points: np.ndarray, count: int, closest: float) -> np.ndarray:
    """`geometry.sampling.farthest_points`, compiled where the kernels are in use."""
    if not (tuned := kernels.loaded("neighbours")):
        return sampling.farthest_points(points, count, closest)
    chosen = np.empty(count, np.int64)
    return chosen[: tuned.sample(np.ascontiguousarray(points), chosen, closest)]


@torch.no_grad()
def farthest(points: Tensor, counts: Tensor, wanted: int) -> Tensor:
    """(B, wanted) indices, from the point farthest from the origin on; the first point repeats once all are used."""
    chosen = torch.empty(len(points), wanted, dtype=torch.long, device=points.device)
    if tuned := cpu_kernels("neighbours", points, torch.float64):
        over_clouds(tuned.farthest, points, counts, chosen)
        return chosen
    if tuned := gpu_kernels(points):
        return tuned.farthest(points, counts, wanted)
    valid = valid_points(points, counts)
    columns = points.mT.contiguous()
    distance = torch.where(valid, columns.square().sum(1).float(), -1.0)
    for step in range(wanted):
        chosen[:, step] = best = distance.argmax(1)
        to_best = (columns - columns.gather(2, best[:, None, None].expand(-1, 3, 1))).square().sum(1).float()
        distance = distance.minimum(to_best) if step else torch.where(valid, to_best, -1.0)
    return chosen


@torch.no_grad()
def nearest_points(queries: Tensor, points: Tensor, k: int, counts: Tensor | None = None) -> Tensor:
    """(B, M, 3), (B, N, 3) -> (B, M, k) indices among each cloud's first `counts` points, nearest first."""
    if tuned := cpu_kernels("neighbours", points, torch.float64):
        out = torch.empty(*queries.shape[:2], k, dtype=torch.long)
        counts = torch.full((len(points),), points.shape[1]) if counts is None else counts
        over_clouds(tuned.nearest_points, queries, points, counts, out)
        return out
    squares = points.square().sum(-1)
    if counts is not None:
        squares = torch.where(valid_points(points, counts), squares, 1e6)
    return _smallest(queries, points, squares, k)


@torch.no_grad()
def nearest_features(x: Tensor, k: int) -> Tensor:
    """(B, N, C) -> (B, N, k) indices, nearest first; a point is its own first neighbour."""
    x = x.float()
    squares = x.square().sum(-1)
    if not (tuned := cpu_kernels("neighbours", x)):
        return _smallest(x, x, squares, k)
    out = torch.empty(*x.shape[:2], k, dtype=torch.long)

    def search(cloud: int) -> None:
        features, lengths, found = x[cloud], array(squares[cloud]), array(out[cloud])
        for first in range(0, len(features), ROWS_IN_CACHE):
            piece = slice(first, first + ROWS_IN_CACHE)
            tuned.nearest_by_products(array(features[piece] @ features.T), lengths, first, found[piece])

    parallel_map(search, range(len(x)))
    return out


def _smallest(queries: Tensor, points: Tensor, squares: Tensor, k: int) -> Tensor:
    with torch.autocast(points.device.type, enabled=False):
        distances = torch.baddbmm(squares[:, None], queries, points.mT, alpha=-2)
    tuned = gpu_kernels(distances)
    return tuned.smallest(distances, k) if tuned else distances.topk(k, largest=False).indices


def stretch(index: Tensor, k: int) -> Tensor:
    """Repeats neighbours evenly, for a cloud of fewer than k points."""
    found = index.shape[-1]
    return index if found == k else index[..., torch.arange(k, device=index.device) * found // k]
