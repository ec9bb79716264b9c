"""Sampling and neighbourhoods."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.geometry import sampling
from pcstudio.models import kernels
from pcstudio.models.ops.dispatch import array, cpu_kernels, over_clouds
from pcstudio.models.ops.eager import rows, take, valid_points
from pcstudio.models.ops.linear import linear
from pcstudio.models.ops.triton_check import on_device
from pcstudio.models.parallel import parallel_map

ROWS_IN_CACHE = 256
CANDIDATES = 512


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
    if tuned := cpu_kernels("neighbours", points, torch.float64):
        chosen = torch.empty(len(points), wanted, dtype=torch.long)
        over_clouds(tuned.farthest, points, counts, chosen)
        return chosen
    return on_device("farthest", points, counts, wanted)


@torch.no_grad()
def nearly_farthest(points: Tensor, wanted: int) -> Tensor:
    """As evenly spread as `farthest`, in about twenty steps where that takes one a point.

    A step looks at the points that are farthest from those chosen, and takes many that are also far from each other.
    """
    pool = min(CANDIDATES, points.shape[1])
    nearer = torch.full((pool, pool), torch.inf, device=points.device).triu()
    chosen, count, distance = [points.square().sum(-1).argmax(1, keepdim=True)], 1, None
    while count < wanted:
        to_latest = torch.cdist(points, take(points, chosen[-1])).amin(-1)
        distance = to_latest if distance is None else distance.minimum(to_latest)
        far, index = distance.topk(pool)
        candidates = take(points, index)
        room = far.minimum((torch.cdist(candidates, candidates) + nearer).amin(-1))
        chosen.append(index.gather(1, room.topk(min(max(count // 2, 1), pool // 4, wanted - count)).indices))
        count += chosen[-1].shape[1]
    return torch.cat(chosen, 1)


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
            tuned.nearest_by_products(array(linear(features[piece], features)), lengths, first, found[piece])

    parallel_map(search, range(len(x)))
    return out


def _smallest(queries: Tensor, points: Tensor, squares: Tensor, k: int) -> Tensor:
    with torch.autocast(points.device.type, enabled=False):
        distances = torch.baddbmm(squares[:, None], queries, points.mT, alpha=-2)
    return on_device("smallest", distances, k)


def stretch(index: Tensor, k: int) -> Tensor:
    """Repeats neighbours evenly, for a cloud of fewer than k points."""
    found = index.shape[-1]
    return index if found == k else index[..., torch.arange(k, device=index.device) * found // k]
