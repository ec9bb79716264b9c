"""Neighbourhoods, written the direct way: a full distance matrix and a gather."""

import torch
from torch import Tensor


@torch.no_grad()
def nearest(x: Tensor, k: int) -> Tensor:
    """(B, N, C) -> (B, N, k) indices, nearest first; a point is its own first neighbour."""
    with torch.autocast(x.device.type, enabled=False):
        x = x.float()
        return (x.square().sum(-1)[:, None] - 2 * x @ x.mT).topk(k, largest=False).indices


def gather(x: Tensor, index: Tensor) -> Tensor:
    """(B, N, C), (B, N, k) -> (B, N, k, C)."""
    return x[torch.arange(len(x), device=x.device)[:, None, None], index]


def edges(x: Tensor, index: Tensor) -> Tensor:
    """(B, N, C) -> (B, N, k, 2C): each edge's [x_i, x_j - x_i]."""
    neighbours = gather(x, index)
    centres = x[:, :, None].expand_as(neighbours)
    return torch.cat([centres, neighbours - centres], -1)


class Norm(torch.nn.BatchNorm1d):
    """Batch norm over the last axis."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, -2)).view(x.shape)


def dense(inputs: int, outputs: int) -> torch.nn.Sequential:
    return torch.nn.Sequential(torch.nn.Linear(inputs, outputs, bias=False), Norm(outputs), torch.nn.ReLU())
