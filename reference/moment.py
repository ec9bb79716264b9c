"""The moment network: a rotation-invariant classifier that needs neither normals nor eigenvectors.

A direction is held as a soft projector, a power of a covariance matrix scaled to trace 1. A projector
has no sign to flip and changes smoothly where two axes are equally long, so every feature below is a
continuous function of the points that no rotation changes.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from reference.graph import Norm

CENTRES = (256, 64, 16)
NEIGHBOURS = 16


class Level(NamedTuple):
    centres: Tensor  # (B, M, 3); a prefix of the level before
    node: Tensor  # (B, M, 27)
    down_index: Tensor  # (B, M, k) into the level before
    down: Tensor  # (B, M, k, 18) on the first level, then 25
    peer_index: Tensor | None  # (B, M, k) within this level; the first level has none
    peer: Tensor | None  # (B, M, k, 25)


def take(x: Tensor, index: Tensor) -> Tensor:
    return x[torch.arange(len(x), device=x.device).view(-1, *[1] * (index.dim() - 1)), index]


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1, keepdim=True)


def outer(a: Tensor, b: Tensor) -> Tensor:
    return (a[..., :, None] * b[..., None, :]).flatten(-2)


def root(x: Tensor) -> Tensor:
    return (x.clamp_min(0) + 1e-3).sqrt()


def trace(a: Tensor) -> Tensor:
    return a.diagonal(dim1=-2, dim2=-1).sum(-1)[..., None, None]


def projectors(covariance: Tensor, squarings: int) -> tuple[Tensor, Tensor, Tensor]:
    """Projectors on the longest and the thinnest axis, and the spread along each."""
    eye = torch.eye(3, device=covariance.device)
    c = covariance + 1e-10 * eye
    c = c / trace(c) + 1e-3 * eye
    adjugate = c @ c - trace(c) * c + (trace(c) ** 2 - trace(c @ c)) / 2 * eye
    both = torch.stack([c, adjugate])
    both = both / trace(both)
    for _ in range(squarings):
        both = both @ both
        both = both / trace(both)
    return both[0], both[1], torch.cat([root(dot(c.flatten(-2), p.flatten(-2))) for p in both], -1)


def farthest(points: Tensor, valid: Tensor, count: int) -> Tensor:
    """Starts at the point farthest from the centre, so neither pose nor point order matters."""
    distance = torch.where(valid, 1e9, -1.0)
    chosen = [torch.where(valid, points.square().sum(-1), -1.0).argmax(1)]
    for _ in range(count - 1):
        distance = distance.minimum((points - take(points, chosen[-1])[:, None]).square().sum(-1))
        chosen.append(distance.argmax(1))
    return torch.stack(chosen, 1)


def neighbours(queries: Tensor, points: Tensor, valid: Tensor | None = None) -> Tensor:
    bias = points.square().sum(-1) + (0 if valid is None else ~valid * 1e3)
    return (bias[:, None] - 2 * queries @ points.mT).topk(NEIGHBOURS, largest=False).indices


@torch.no_grad()
def describe(points: Tensor, valid: Tensor, upright: Tensor) -> list[Level]:
    """points (B, N, 3); valid (B, N) masks padding; upright (B,) is True where +z is known to be up."""
    weight = (valid / valid.sum(1, keepdim=True))[..., None]
    points = points - (points * weight).sum(1, keepdim=True)
    points = points / (points.square() * weight).sum((1, 2), keepdim=True).sqrt()
    up = upright.to(points.dtype)[:, None, None]

    long, thin, cloud_spread = projectors((points * weight).mT @ points, 3)
    cloud_axes = torch.stack([long, torch.eye(3, device=points.device) - long - thin, thin], 1)
    along = torch.einsum("baxy,bny->bnax", cloud_axes, points)
    skew = (along * dot(along, points[:, :, None]) * weight[..., None]).sum(1)
    skew = skew / (skew.norm(dim=-1, keepdim=True) + 0.03)

    def on_axes(tensors: Tensor) -> Tensor:
        return torch.einsum("b...t,bat->b...a", tensors, cloud_axes.flatten(-2))

    def on_skew(vectors: Tensor) -> Tensor:
        return torch.einsum("b...x,bax->b...a", vectors, skew)

    def pairs(own: tuple[Tensor, ...], offset: Tensor, scale: Tensor | float, theirs: Tensor | None) -> Tensor:
        q, long, thin, drift = own
        length = offset.norm(dim=-1, keepdim=True)
        u = offset / (length + 1e-3)
        uu, long_u, thin_u = outer(u, u), u @ long, u @ thin
        parts = [length / scale, root(dot(long_u, u)), root(dot(thin_u, u))]
        parts += [dot(a, b[:, :, None]) for a, b in ((u, q), (thin_u, q), (long_u, q), (u, drift), (thin_u, drift))]
        parts += [root(on_axes(uu)), on_skew(u), on_axes(outer(u, q[:, :, None])), u[..., 2:] * up[..., None]]
        if theirs is not None:
            long_j, thin_j = theirs.chunk(2, -1)
            mine = torch.stack([long.flatten(-2), thin.flatten(-2)], -1)
            parts += [root(dot(long_j, uu)), root(dot(thin_j, uu)), long_j @ mine, thin_j @ mine]
            parts += [dot(outer(thin_u, u), thin_j)]
        return torch.cat(parts, -1)

    ordered = take(points, farthest(points, valid, CENTRES[0]))
    levels: list[Level] = []
    source, frames = points, None
    for count in CENTRES:
        q = ordered[:, :count]
        index = neighbours(q, source, None if levels else valid)
        offset = take(source, index) - q[:, :, None]
        scale = offset.norm(dim=-1).mean(-1, keepdim=True) + 1e-4
        drift = offset.mean(2) / scale
        patch = offset / scale[..., None] - drift[:, :, None]
        long, thin, spread = projectors(patch.mT @ patch, 2)
        own, qq, long9, thin9 = (q, long, thin, drift), outer(q, q), long.flatten(-2), thin.flatten(-2)

        node = [spread, scale.log(), drift.norm(dim=-1, keepdim=True), q.norm(dim=-1, keepdim=True)]
        node += [root(dot(qq, long9)), root(dot(qq, thin9)), dot(q, drift)]
        node += [root(on_axes(qq)), root(on_axes(thin9)), root(on_axes(long9)), on_skew(q)]
        node += [cloud_spread[:, None].expand(-1, count, -1)]
        gravity = [q[..., 2:], root(thin9[..., 8:]), root(long9[..., 8:]), q[..., :2].norm(dim=-1, keepdim=True)]
        node += [up * torch.cat([*gravity, torch.ones_like(scale)], -1)]

        first = frames is None
        down = pairs(own, offset, scale[..., None], None) if first else pairs(own, offset, 1.0, take(frames, index))
        frames = torch.cat([long9, thin9], -1)
        peer_index = None if first else neighbours(q, q)
        peer = None if first else pairs(own, take(q, peer_index) - q[:, :, None], 1.0, take(frames, peer_index))
        levels.append(Level(q, torch.cat(node, -1), index, down, peer_index, peer))
        source = q
    return levels


def project(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), Norm(outputs))


def embed(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Norm(inputs, affine=False), nn.Linear(inputs, outputs), nn.GELU())


def feed_forward(width: int) -> nn.Sequential:
    block = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), project(2 * width, width))
    nn.init.zeros_(block[2][1].weight)
    return block


class Mix(nn.Module):
    """Max over neighbours of (their feature + where they lie)."""

    def __init__(self, inputs: int, outputs: int, edge: int) -> None:
        super().__init__()
        self.value = nn.Linear(inputs, outputs)
        self.edge = nn.Linear(edge, outputs)
        self.norm = Norm(outputs)

    def forward(self, x: Tensor, index: Tensor, edge: Tensor) -> Tensor:
        return self.norm((take(self.value(x), index) + self.edge(edge)).max(2).values)


class Stem(nn.Module):
    def __init__(self, width: int, edge: int) -> None:
        super().__init__()
        self.node = nn.Sequential(embed(27, width), project(width, width))
        self.down = embed(18, edge)
        self.refine = feed_forward(width)
        self.edge = nn.Linear(edge, width)
        self.norm = Norm(width)

    def forward(self, level: Level) -> Tensor:
        x = self.norm(self.edge(self.down(level.down)).max(2).values) + self.node(level.node)
        return x + self.refine(x)


class Stage(nn.Module):
    def __init__(self, inputs: int, width: int, edge: int) -> None:
        super().__init__()
        self.node = nn.Sequential(embed(27, width), project(width, width))
        self.down = embed(25, edge)
        self.refine = feed_forward(width)
        self.down_mix = Mix(inputs, width, edge)
        self.skip = project(inputs, width)
        self.peer = embed(25, edge)
        self.peer_mix = Mix(width, width, edge)
        self.peer_refine = feed_forward(width)
        self.drop_path = nn.Dropout1d(0.1)

    def forward(self, x: Tensor, level: Level) -> Tensor:
        x = self.down_mix(x, level.down_index, self.down(level.down)) + self.skip(x[:, : level.node.shape[1]])
        x = x + self.node(level.node)
        x = x + self.refine(x)
        x = x + self.sometimes(self.peer_mix(x, level.peer_index, self.peer(level.peer)))
        return x + self.sometimes(self.peer_refine(x))

    def sometimes(self, branch: Tensor) -> Tensor:
        return self.drop_path(branch.flatten(1)[:, None]).view_as(branch)


class MomentNet(nn.Module):
    def __init__(self, classes: int = 40) -> None:
        super().__init__()
        self.stem = Stem(48, 32)
        self.stages = nn.ModuleList([Stage(48, 128, 32), Stage(128, 256, 64)])
        self.lift = nn.Sequential(Norm(256), nn.Linear(256, 512), nn.GELU())
        self.head = nn.Sequential(
            Norm(1024), nn.Linear(1024, 256), Norm(256), nn.GELU(), nn.Dropout(0.3), nn.Linear(256, classes)
        )
        self.height = nn.Sequential(Norm(256), nn.Linear(256, 64), nn.GELU(), nn.Linear(64, 1))

    def forward(self, levels: list[Level]) -> tuple[Tensor, Tensor, Tensor]:
        """-> logits, the 1024-wide embedding, and how high each last-level centre stands on the upright object."""
        x = self.stem(levels[0])
        for stage, level in zip(self.stages, levels[1:], strict=True):
            x = stage(x, level)
        lifted = self.lift(x)
        embedding = torch.cat([lifted.max(1).values, lifted.mean(1)], -1)
        return self.head(embedding), embedding, self.height(x)[..., 0]


def up_direction(centres: Tensor, heights: Tensor) -> Tensor:
    """The direction along which the predicted heights grow, by ridge regression."""
    q = centres - centres.mean(1, keepdim=True)
    up = torch.linalg.solve(q.mT @ q + 1e-2 * torch.eye(3, device=q.device), (q * heights[..., None]).sum(1))
    return nn.functional.normalize(up, dim=-1)
