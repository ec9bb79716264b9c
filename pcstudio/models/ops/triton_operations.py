"""The operations of `eager` through the Triton kernels, with gradients."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable
from triton import cdiv, next_power_of_2

from pcstudio.models.ops import triton_kernels as kernels
from pcstudio.models.ops.eager import rows

POINTS_A_PROGRAM = 32


def _launch(kernel: Any, programs: int, *arguments: Any, **options: int) -> None:
    """Fused multiply-adds are asked for, since Triton 3.9 warns that it will drop them by default."""
    with torch.cuda.device_of(arguments[0]):
        kernel[(programs,)](*arguments, enable_fp_fusion=True, **options)


def smallest(distances: Tensor, k: int) -> Tensor:
    """`eager.smallest`."""
    *shape, n = distances.shape
    out = distances.new_empty(*shape, k, dtype=torch.long)
    sizes = next_power_of_2(n), next_power_of_2(k)
    _launch(kernels.smallest, out.numel() // k, distances.float().contiguous(), out, n, k, *sizes, num_warps=1)
    return out


def farthest(points: Tensor, counts: Tensor, wanted: int) -> Tensor:
    """`eager.farthest`."""
    clouds, n, _ = points.shape
    out = points.new_empty(clouds, wanted, dtype=torch.long)
    _launch(
        kernels.farthest, clouds, points.float().contiguous(), counts.contiguous(), out, n, wanted, next_power_of_2(n)
    )
    return out


def project_max(hidden: Tensor, weight: Tensor) -> Tensor:
    """`eager.project_max`."""
    return _EdgeMax.apply(None, hidden, None, weight)


def graph_max(own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> Tensor:
    """`eager.graph_max`."""
    return _EdgeMax.apply(own, source, index, weight)


def adaptive_max(own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`eager.adaptive_max`."""
    return _AdaptiveMax.apply(own, source, index, weight)


def _forward(ctx: Any, kernel: Any, terms: int, sizes: tuple[int, ...], *inputs: Any) -> Tensor:
    """Both pooling kernels take (own, source, index, weight), and give `terms` numbers a point and channel."""
    own, source, index, weight = inputs
    source = source.contiguous()
    # Without an index the source is the edges themselves, and stands in for the pointers that go unread.
    own, index = (source, source) if index is None else (own.contiguous(), rows(index, source.shape[1]).contiguous())
    shape, k, weight = own.shape[:2], index.shape[2], weight.to(source.dtype).contiguous()
    out = source.new_empty(*shape, terms * len(weight), dtype=torch.float32)
    winners = source.new_empty(*shape, len(weight), dtype=torch.int8)
    ctx.programs = cdiv(shape.numel(), POINTS_A_PROGRAM)
    ctx.kernel, ctx.sizes = kernel, (shape.numel(), POINTS_A_PROGRAM, k, max(16, next_power_of_2(k)), *sizes)
    _launch(kernel, ctx.programs, own, source, index, weight, out, winners, out, out, out, *ctx.sizes, False)
    ctx.save_for_backward(own, source, index, weight, winners)
    return out


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    own, source, index, weight, winners = ctx.saved_tensors
    gathers = source.dim() == 3
    source_grad = torch.zeros_like(source, dtype=torch.float32) if gathers else torch.empty_like(source)
    own_grad = torch.empty_like(own, dtype=torch.float32) if gathers else source_grad
    weight_grads = weight.new_empty(ctx.programs, *weight.shape, dtype=torch.float32)
    tensors = own, source, index, weight, grad.float().contiguous(), winners, own_grad, source_grad, weight_grads
    _launch(ctx.kernel, ctx.programs, *tensors, *ctx.sizes, True)
    return own_grad if gathers else None, source_grad, None, weight_grads.sum(0)


class _EdgeMax(Function):
    @staticmethod
    def forward(ctx: Any, own: Tensor | None, source: Tensor, index: Tensor | None, weight: Tensor) -> Tensor:
        sizes = weight.shape[1], len(weight), index is not None
        return _forward(ctx, kernels.edge_max, 1, sizes, own, source, index, weight)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return _backward(ctx, grad)


class _AdaptiveMax(Function):
    @staticmethod
    def forward(ctx: Any, own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
        out = _forward(ctx, kernels.adaptive_max, 3, (len(weight),), own, source, index, weight)
        return tuple(part.contiguous() for part in out.chunk(3, -1))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return _backward(ctx, torch.cat(grads, -1))
