"""What moment reads: three levels of centres, each with features that are continuous in the points and that no
rotation changes. Those that need to know which way is up are zero unless the cloud is said to be upright."""

from types import ModuleType
from typing import NamedTuple

import torch
from torch import Tensor

from pcstudio.models.network import Batch
from pcstudio.models.ops.dispatch import cpu_kernels, over_clouds
from pcstudio.models.ops.eager import take, valid_points
from pcstudio.models.ops.neighbours import farthest, nearest_points
from pcstudio.models.projectors import projectors

CENTRES = (256, 64, 16)
NEIGHBOURS = 16
NODE_FEATURES, FIRST_PAIR_FEATURES, PAIR_FEATURES = 27, 18, 25


class Edges(NamedTuple):
    """Each centre's k neighbours, with the invariant features of each pair."""

    neighbours: Tensor  # (B, M, k)
    features: Tensor  # (B, M, k, 18) down to the cloud itself, else 25


class Level(NamedTuple):
    """One level of the pyramid."""

    centres: Tensor  # (B, M, 3); a prefix of the level before
    node: Tensor  # (B, M, 27)
    down: Edges  # to the level before
    peer: Edges | None  # within this level; the first has none


def pyramid(batch: Batch) -> list[Level]:
    """The three levels for a batch, each cloud centred and scaled to an RMS radius of 1."""
    valid = valid_points(batch.points, batch.counts)[..., None]
    weight = valid.to(batch.points.dtype) / batch.counts[:, None, None]
    points = batch.points.where(valid, 0)
    points = points - weight.mT @ points
    points = points * (weight.mT @ points.square()).sum(-1, keepdim=True).rsqrt()
    up = batch.upright.to(points.dtype)
    tuned = cpu_kernels("moment", points, torch.float64)
    form = Compiled(tuned, points, batch.counts, up) if tuned else Eager(points, weight, up)

    ordered = take(points, farthest(points, batch.counts, CENTRES[0]))
    levels: list[Level] = []
    source, source_patches = points, None
    for count in CENTRES:
        centres = ordered[:, :count].contiguous()
        index = nearest_points(centres, source, NEIGHBOURS, None if levels else batch.counts)
        node, patches = form.nodes(centres, source, index)
        down, peer = Edges(index, form.pairs(centres, source, index, patches, source_patches)), None
        if levels:
            index = nearest_points(centres, centres, NEIGHBOURS)
            peer = Edges(index, form.pairs(centres, centres, index, patches, patches))
        levels.append(Level(centres, node, down, peer))
        source, source_patches = centres, patches
    return levels


def dot(a: Tensor, b: Tensor) -> Tensor:
    """Over the last axis, which is kept."""
    return (a * b).sum(-1, keepdim=True)


def outer(a: Tensor, b: Tensor) -> Tensor:
    """(..., 3), (..., 3) -> (..., 9)."""
    return (a[..., :, None] * b[..., None, :]).flatten(-2)


def root(x: Tensor) -> Tensor:
    """A square root whose slope is finite at zero."""
    return (x.clamp_min(0) + 1e-3).sqrt()


def soft_axes(covariance: Tensor, squarings: int) -> tuple[Tensor, Tensor, Tensor]:
    """Projectors on the longest and the thinnest axis, and the spread along each."""
    long, thin, c = projectors(covariance, squarings, 1e-3)
    return long, thin, torch.cat([root(dot(c.flatten(-2), p.flatten(-2))) for p in (long, thin)], -1)


class Eager:
    """The definition. A patch is 22 numbers: its long and thin projectors, its drift and its scale."""

    def __init__(self, points: Tensor, weight: Tensor, up: Tensor) -> None:
        long, thin, self.spread = soft_axes((points * weight).mT @ points, 3)
        self.axes = torch.stack([long, torch.eye(3, device=points.device) - long - thin, thin], 1)
        along = torch.einsum("baxy,bny->bnax", self.axes, points)
        skew = (along * dot(along, points[:, :, None]) * weight[..., None]).sum(1)
        self.skew = skew / (skew.norm(dim=-1, keepdim=True) + 0.03)
        self.up = up[:, None, None]

    def on_axes(self, tensors: Tensor) -> Tensor:
        return torch.einsum("b...t,bat->b...a", tensors, self.axes.flatten(-2))

    def on_skew(self, vectors: Tensor) -> Tensor:
        return torch.einsum("b...x,bax->b...a", vectors, self.skew)

    def nodes(self, q: Tensor, source: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        offset = take(source, index) - q[:, :, None]
        scale = offset.norm(dim=-1).mean(-1, keepdim=True) + 1e-4
        drift = offset.mean(2) / scale
        patch = offset / scale[..., None] - drift[:, :, None]
        long, thin, spread = soft_axes(patch.mT @ patch, 2)
        qq, long, thin = outer(q, q), long.flatten(-2), thin.flatten(-2)

        node = [spread, scale.log(), drift.norm(dim=-1, keepdim=True), q.norm(dim=-1, keepdim=True)]
        node += [root(dot(qq, long)), root(dot(qq, thin)), dot(q, drift)]
        node += [root(self.on_axes(qq)), root(self.on_axes(thin)), root(self.on_axes(long)), self.on_skew(q)]
        node += [self.spread[:, None].expand(-1, q.shape[1], -1)]
        gravity = [q[..., 2:], root(thin[..., 8:]), root(long[..., 8:]), q[..., :2].norm(dim=-1, keepdim=True)]
        node += [self.up * torch.cat([*gravity, torch.ones_like(scale)], -1)]
        return torch.cat(node, -1), torch.cat([long, thin, drift, scale], -1)

    def pairs(self, q: Tensor, source: Tensor, index: Tensor, patches: Tensor, theirs: Tensor | None) -> Tensor:
        long, thin, drift, scale = patches.split([9, 9, 3, 1], -1)
        offset = take(source, index) - q[:, :, None]
        length = offset.norm(dim=-1, keepdim=True)
        u = offset / (length + 1e-3)
        uu, long_u, thin_u = outer(u, u), u @ long.unflatten(-1, (3, 3)), u @ thin.unflatten(-1, (3, 3))

        parts = [length / scale[..., None] if theirs is None else length, root(dot(long_u, u)), root(dot(thin_u, u))]
        parts += [a @ b[..., None] for a, b in ((u, q), (thin_u, q), (long_u, q), (u, drift), (thin_u, drift))]
        parts += [root(self.on_axes(uu)), self.on_skew(u), self.on_axes(outer(u, q[:, :, None]))]
        parts += [u[..., 2:] * self.up[..., None]]
        if theirs is not None:
            long_j, thin_j = take(theirs[..., :18], index).chunk(2, -1)
            mine = torch.stack([long, thin], -1)
            parts += [root(dot(long_j, uu)), root(dot(thin_j, uu)), long_j @ mine, thin_j @ mine]
            parts += [dot(outer(thin_u, u), thin_j)]
        return torch.cat(parts, -1)


class Compiled:
    """`Eager`, through the CPU kernels."""

    def __init__(self, tuned: ModuleType, points: Tensor, counts: Tensor, up: Tensor) -> None:
        self.tuned, self.up = tuned, up
        self.frames = points.new_empty(len(points), 10, 3)
        over_clouds(tuned.cloud_frames, points, counts, self.frames)

    def nodes(self, q: Tensor, source: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        node, patches = torch.empty(*q.shape[:2], NODE_FEATURES), q.new_empty(len(q), 8 * q.shape[1], 3)
        over_clouds(self.tuned.nodes, q, source, index, self.frames, self.up, patches, node)
        return node, patches

    def pairs(self, q: Tensor, source: Tensor, index: Tensor, patches: Tensor, theirs: Tensor | None) -> Tensor:
        out = torch.empty(*index.shape, FIRST_PAIR_FEATURES if theirs is None else PAIR_FEATURES)
        theirs = patches if theirs is None else theirs
        over_clouds(self.tuned.pairs, q, source, index, self.frames, self.up, patches, theirs, out)
        return out
