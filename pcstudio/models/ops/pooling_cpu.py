"""`pooling` on the CPU: torch multiplies a cache-sized piece of the edges, and a kernel reduces it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from pcstudio.models import kernels
from pcstudio.models.ops.dispatch import array
from pcstudio.models.ops.eager import rows
from pcstudio.models.ops.linear import linear
from pcstudio.models.parallel import parallel_map, shares

EDGES_IN_CACHE = 4096
NO_EDGES = np.empty((0, 0, 0), np.float32)
NO_VALUES = np.empty((0, 0), np.float32)
NO_INDEX = np.empty((0, 0), np.int64)


def _tuned() -> Any:
    return kernels.loaded("pooling")


def _flat(tensor: Tensor) -> np.ndarray:
    return array(tensor).reshape(-1, *tensor.shape[2:])


def _times(edges: np.ndarray, weight: Tensor) -> np.ndarray:
    return linear(torch.from_numpy(edges), weight).numpy()


def _weight_grad(grad: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return (torch.from_numpy(grad).flatten(0, 1).T @ torch.from_numpy(inputs).flatten(0, 1)).numpy()


def _outputs(like: Tensor, channels: int) -> tuple[Tensor, Tensor]:
    return torch.empty(*like.shape[:2], channels), torch.empty(*like.shape[:2], channels, dtype=torch.int32)


def _over_pieces(shape: torch.Size, work: Callable[..., None], *weights: Tensor) -> list[Tensor]:
    """Calls `work` on runs of the (clouds, points, k) rows, with a gradient to add to for each of `weights`.

    A core gets whole clouds, so no two add to one point.
    """
    clouds, points, k = shape[:3]
    step = 1 << (EDGES_IN_CACHE // (2 * k)).bit_length()  # A power of two, as `linear` prefers.

    def run(share: slice) -> list[Tensor]:
        grads = [torch.zeros(weight.shape) for weight in weights]
        for first in range(share.start * points, share.stop * points, step):
            work(slice(first, min(first + step, share.stop * points)), *(grad.numpy() for grad in grads))
        return grads

    return [torch.stack(parts).sum(0) for parts in zip(*parallel_map(run, shares(clouds)), strict=True)]


def _hidden(own: np.ndarray, source: np.ndarray, index: np.ndarray) -> np.ndarray:
    hidden = np.empty((*index.shape, own.shape[1]), np.float32)
    _tuned().gather_relu(own, source, index, hidden)
    return hidden


def neighbour_max(values: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
    """`pooling.neighbour_max`'s values, and which neighbour gave each."""
    out, winners = _outputs(index, values.shape[-1])
    v, at = _flat(values), rows(index, values.shape[1])
    parallel_map(
        lambda s: _tuned().pool(NO_EDGES, v, _flat(at[s]), _flat(out[s]), _flat(winners[s])), shares(len(index))
    )
    return out, winners


class ProjectMax(Function):
    """`pooling.project_max`."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor) -> Tensor:
        out, winners = _outputs(hidden, len(weight))
        h, best, won = _flat(hidden), _flat(out), _flat(winners)
        _over_pieces(hidden.shape, lambda p: _tuned().pool(_times(h[p], weight), NO_VALUES, NO_INDEX, best[p], won[p]))
        ctx.save_for_backward(hidden, weight, winners)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight, winners = ctx.saved_tensors
        hidden_grad = torch.empty(hidden.shape)
        g, won, h, w, dh = _flat(grad), _flat(winners), _flat(hidden), array(weight), _flat(hidden_grad)

        def work(p: slice, dw: np.ndarray) -> None:
            dh[p] = 0
            _tuned().unpool(g[p], won[p], h[p], w, NO_INDEX, dh[p], dw, NO_VALUES)

        return hidden_grad, *_over_pieces(hidden.shape, work, weight)


def _by_point(edges: np.ndarray) -> np.ndarray:
    return edges.reshape(len(edges), -1)


class PairMax(Function):
    """The hidden layer is never stored: each piece of it is made again on the way back."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        pairs, inner, bias, weight, values, index, ctx.smooth = inputs
        out, winners = _outputs(pairs, len(weight))
        m, best, won, ctx.bias = _flat(pairs), _flat(out), _flat(winners), np.tile(array(bias), pairs.shape[2])
        v, ctx.at = (NO_VALUES, NO_INDEX) if values is None else (_flat(values), _flat(rows(index, values.shape[1])))
        activation: Any = kernels.loaded("activation")

        def work(p: slice) -> None:
            hidden = _times(m[p], inner)
            activation.activate(_by_point(hidden), ctx.bias, ctx.smooth)
            _tuned().pool(_times(hidden, weight), v, ctx.at[p], best[p], won[p])

        _over_pieces(pairs.shape, work)
        ctx.save_for_backward(pairs, inner, bias, weight, values, winners)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        pairs, inner, bias, weight, values, winners = ctx.saved_tensors
        m, g, won, w = _flat(pairs), _flat(grad), _flat(winners), array(weight)
        values_grad = None if values is None else torch.zeros(values.shape)
        dv = NO_VALUES if values_grad is None else _flat(values_grad)
        activation: Any = kernels.loaded("activation")

        def work(p: slice, inner_grad: np.ndarray, bias_grad: np.ndarray, dw: np.ndarray) -> None:
            hidden = _times(m[p], inner)
            slopes, hidden_grad = np.empty_like(hidden), np.zeros_like(hidden)
            activation.activate_with_slopes(_by_point(hidden), ctx.bias, ctx.smooth, _by_point(slopes))
            _tuned().unpool(g[p], won[p], hidden, w, ctx.at[p], hidden_grad, dw, dv)
            hidden_grad *= slopes
            inner_grad += _weight_grad(m[p], hidden_grad).T
            bias_grad += _by_point(hidden_grad).sum(0).reshape(-1, len(bias)).sum(0)

        return None, *_over_pieces(pairs.shape, work, inner, bias, weight), values_grad, None, None


class GraphMax(Function):
    """`pooling.graph_max`."""

    @staticmethod
    def forward(ctx: Any, own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> Tensor:
        out, winners = _outputs(own, len(weight))
        index = rows(index, source.shape[1])
        a, s, at, best, won = map(_flat, (own, source, index, out, winners))

        def work(p: slice) -> None:
            _tuned().pool(_times(_hidden(a[p], s, at[p]), weight), NO_VALUES, at[p], best[p], won[p])

        _over_pieces(index.shape, work)
        ctx.save_for_backward(own, source, index, winners, weight)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        own, source, index, winners, weight = ctx.saved_tensors
        own_grad, source_grad = torch.zeros(own.shape), torch.zeros(source.shape)
        g, a, s, at, won, da, ds = map(_flat, (grad, own, source, index, winners, own_grad, source_grad))
        w = array(weight)

        def work(p: slice, dw: np.ndarray) -> None:
            hidden = _hidden(a[p], s, at[p])
            hidden_grad = np.zeros_like(hidden)
            _tuned().unpool(g[p], won[p], hidden, w, at[p], hidden_grad, dw, NO_VALUES)
            _tuned().scatter_relu(hidden_grad, hidden, at[p], da[p], ds)

        return own_grad, source_grad, None, *_over_pieces(index.shape, work, weight)


def _thirds(terms: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """(B, N, 3C) -> the first third, and the other two."""
    terms = terms.unflatten(-1, (3, -1))
    return _flat(terms[:, :, 0]), _flat(terms[:, :, 1:])


class AdaptiveMax(Function):
    """`pooling.adaptive_max`."""

    @staticmethod
    def forward(ctx: Any, own: Tensor, source: Tensor, index: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
        out, winners = _outputs(own, len(weight))
        sums, squares = torch.zeros_like(out), torch.zeros_like(out)
        index = rows(index, source.shape[1])
        (a, a_terms), (s, s_terms) = _thirds(own), _thirds(source)
        at, best, won, first, second = map(_flat, (index, out, winners, sums, squares))

        def work(p: slice) -> None:
            edges = _times(_hidden(a[p], s, at[p]), weight)
            _tuned().reweight(edges, a_terms[p], s_terms, at[p], first[p], second[p])
            _tuned().pool(edges, NO_VALUES, at[p], best[p], won[p])

        _over_pieces(index.shape, work)
        ctx.save_for_backward(own, source, index, winners, weight)
        return out, sums, squares

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        own, source, index, winners, weight = ctx.saved_tensors
        (a, a_terms), (s, s_terms) = _thirds(own), _thirds(source)
        da, da_terms, ds, ds_terms = map(np.zeros_like, (a, a_terms, s, s_terms))
        at, won, *g = map(_flat, (index, winners, *grads))

        def work(p: slice, dw: np.ndarray) -> None:
            hidden = _hidden(a[p], s, at[p])
            edges = _times(hidden, weight)
            _tuned().reweight_grad(edges, a_terms[p], s_terms, at[p], won[p], *(x[p] for x in g), da_terms[p], ds_terms)
            dw += _weight_grad(edges, hidden)
            _tuned().scatter_relu(_times(edges, weight.T), hidden, at[p], da[p], ds)

        def joined(first: np.ndarray, others: np.ndarray) -> Tensor:
            return torch.from_numpy(np.concatenate([first[:, None], others], 1)).view(own.shape)

        [weight_grad] = _over_pieces(index.shape, work, weight)
        return joined(da, da_terms), joined(ds, ds_terms), None, weight_grad
