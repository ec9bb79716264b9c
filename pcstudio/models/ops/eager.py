"""Operations in ordinary torch: what runs where no kernel does, and what the kernels are checked against."""

import torch
from torch import Tensor


def take(x: Tensor, index: Tensor) -> Tensor:
    """(B, N, C), (B, ...) -> (B, ..., C)."""
    return x.flatten(0, 1).index_select(0, rows(index, x.shape[1]).flatten()).view(*index.shape, -1)


def rows(index: Tensor, count: int) -> Tensor:
    """An index into each cloud's `count` points, as one into the whole batch's."""
    return index + count * torch.arange(len(index), device=index.device).view(-1, *[1] * (index.dim() - 1))


def valid_points(points: Tensor, counts: Tensor) -> Tensor:
    """(B, N) bool: False for padding."""
    return torch.arange(points.shape[1], device=points.device) < counts[:, None]


def farthest(points: Tensor, counts: Tensor, wanted: int) -> Tensor:
    """`neighbours.farthest`."""
    chosen = torch.empty(len(points), wanted, dtype=torch.long, device=points.device)
    valid = valid_points(points, counts)
    columns = points.mT.contiguous()
    distance = torch.where(valid, columns.square().sum(1).float(), -1.0)
    for step in range(wanted):
        chosen[:, step] = best = distance.argmax(1)
        to_best = (columns - columns.gather(2, best[:, None, None].expand(-1, 3, 1))).square().sum(1).float()
        distance = distance.minimum(to_best) if step else torch.where(valid, to_best, -1.0)
    return chosen


def smallest(distances: Tensor, k: int) -> Tensor:
    """(..., N) -> the (..., k) indices of the smallest, in order."""
    return distances.topk(k, largest=False).indices


def project_max(hidden: Tensor, weight: Tensor) -> Tensor:
    """`pooling.project_max`."""
    return (hidden @ weight.T).max(2).values


def graph_max(own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> Tensor:
    """`pooling.graph_max`."""
    return project_max((own[:, :, None] + take(source, index)).relu(), weight)


def adaptive_max(own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`pooling.adaptive_max`."""
    a, b, c = (
        mine[:, :, None] + take(theirs, index)
        for mine, theirs in zip(own.chunk(3, -1), source.chunk(3, -1), strict=True)
    )
    edges = (a.relu() @ weight.T + b) * c
    squares = torch.linalg.vector_norm(edges, dim=2, dtype=torch.float32).square()
    return edges.max(2).values, edges.sum(2, dtype=torch.float32), squares
