"""Layers that the networks share."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pcstudio.models.ops.linear import Linear, linear
from pcstudio.models.ops.neighbours import neighbour_sum


class Norm(nn.BatchNorm1d):
    """Batch norm over the last axis. It can also take its statistics from values that are never stored."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        # One row has no variance to learn from.
        learning = self.training and len(rows) > 1
        statistics = (self.running_mean, self.running_var)
        return F.batch_norm(rows, *statistics, self.weight, self.bias, learning, self.momentum, self.eps).view(x.shape)

    def sign(self) -> Tensor:
        """Where this is -1 the norm reverses order, so a max that goes before it must be a min."""
        return torch.where(self.weight < 0, -1.0, 1.0)

    def scale_and_shift(self, moments: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Tensor]:
        """The norm as an affine map: for a batch's mean and mean square, or with None for the running ones."""
        mean, variance = self.running_mean, self.running_var
        if moments is not None:
            mean, variance = moments[0], (moments[1] - moments[0].square()).clamp_min(0)
            self.running_mean.lerp_(mean.detach(), self.momentum)
            self.running_var.lerp_(variance.detach(), self.momentum)
        scale = (variance + self.eps).rsqrt()
        return (scale * self.weight, self.bias - mean * scale * self.weight) if self.affine else (scale, -mean * scale)


class Chain(nn.Sequential):
    """A sequence whose layers are also used one by one."""

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index)


def dense(inputs: int, outputs: int) -> Chain:
    """relu(norm(W x)): (..., inputs) -> (..., outputs)."""
    return Chain(Linear(inputs, outputs, bias=False), Norm(outputs), nn.ReLU(inplace=True))


def per_point(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """A linear layer on the edge [x_i, x_j - x_i] is own_i + source_j: two products a point, not one an edge."""
    on_centre, on_offset = weight.chunk(2, 1)
    return linear(x, on_centre - on_offset, bias), linear(x, on_offset)


def edge_moments(own: Tensor, source: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the mean square of own_i + source_j over all edges."""
    own, source, k = own.float(), source.float(), index.shape[-1]
    edges = index.flatten(1)
    degree = own.new_zeros(source.shape[:2]).scatter_add_(1, edges, own.new_ones(edges.shape))[..., None]
    around = neighbour_sum(source, index) / k
    squares = own * torch.add(own, around, alpha=2) + degree / k * source.square()
    return (own + around).mean((0, 1)), squares.mean((0, 1))
