"""Maxima over neighbours. The tuned forms never hold a whole edge tensor of the output's width."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.models.ops import pooling_cpu
from pcstudio.models.ops.dispatch import cpu_kernels
from pcstudio.models.ops.eager import take
from pcstudio.models.ops.triton_check import on_device


def neighbour_max(values: Tensor, index: Tensor) -> Tensor:
    """max_j values_j: (B, N, C), (B, M, k) -> (B, M, C)."""
    with torch.no_grad():
        tuned = cpu_kernels("pooling", values)
        best, winners = pooling_cpu.neighbour_max(values, index) if tuned else take(values, index).max(2)
    return values.gather(1, index.gather(2, winners.long())) if values.requires_grad else best


def project_max(hidden: Tensor, weight: Tensor) -> Tensor:
    """max_j hidden_ij @ weight.T: (B, M, k, H), (C, H) -> (B, M, C)."""
    if cpu_kernels("pooling", hidden):
        return pooling_cpu.ProjectMax.apply(hidden, weight)
    return on_device("project_max", hidden, weight)


def pair_max(
    pairs: Tensor,
    inner: Tensor,
    bias: Tensor,
    weight: Tensor,
    values: Tensor | None = None,
    index: Tensor | None = None,
    smooth: bool = False,
) -> Tensor:
    """max_j (relu(pairs_ij @ inner.T + bias) @ weight.T + values_j): (B, N, k, F) -> (B, N, C).

    `smooth` takes GELU for ReLU. The pairs get no gradient.
    """
    if cpu_kernels("pooling", pairs):
        return pooling_cpu.PairMax.apply(pairs, inner, bias, weight, values, index, smooth)
    hidden = F.linear(pairs.detach(), inner, bias)
    hidden = F.gelu(hidden) if smooth else hidden.relu_()
    if values is None or index is None:
        return project_max(hidden, weight)
    return (hidden @ weight.T + take(values, index)).max(2).values


def graph_max(own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> Tensor:
    """max_j relu(own_i + source_j) @ weight.T: twice (B, N, H), (B, N, k), (C, H) -> (B, N, C)."""
    if cpu_kernels("pooling", own):
        return pooling_cpu.GraphMax.apply(own, source, index, weight)
    return on_device("graph_max", own, source, index, weight)


def adaptive_max(own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The max, the sum and the sum of squares over j of (relu(a) @ weight.T + b) * c, each (B, N, C).

    a, b and c are the thirds of own_i + source_j, which are (B, N, 3C).
    """
    if cpu_kernels("pooling", own):
        return pooling_cpu.AdaptiveMax.apply(own, source, index, weight)
    return on_device("adaptive_max", own, source, index, weight)
