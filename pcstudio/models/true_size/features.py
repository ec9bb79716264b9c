"""An upright object in metres, in the frame of its own tightest box, so that heading and origin do not matter."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pcstudio.models.ops.dispatch import for_geometry
from pcstudio.models.ops.neighbours import nearest_points

POINTS, NEIGHBOUR_POOL, NEIGHBOURS = 160, 512, 10
HEADINGS = 60
POINT_FEATURES, MEASURES, MAIN_MEASURES = 19, 65, 11
BANDS = (0.05, 0.2, 0.33, 0.45, 0.6, 0.75, 0.9, 1.1, 1.4, 1.7, 2.1)
"""Heights in metres that part feet, seats, armrests, tabletops, backrests and tall things."""


class Boxed(NamedTuple):
    """B objects, each with its length along x and its box's centre at the origin."""

    points: Tensor
    """(B, POINTS, 3)."""
    normals: Tensor
    """(B, POINTS, 3), of either sign."""
    texture: Tensor
    """(B, POINTS, 2): how rough, and how far from a line, each point's neighbours are."""
    area: Tensor
    """(B, 1): the log of the square root of the surface's area."""

    def mirrored(self, signs: Tensor) -> "Boxed":
        """`signs` multiply x, y and z."""
        return self._replace(points=self.points * signs, normals=self.normals * signs)


def boxed(points: Tensor, counts: Tensor) -> Boxed:
    """`points` are (B, N, 3), in farthest-point order, of which the first `counts` are real."""
    slots, counts = torch.arange(NEIGHBOUR_POOL, device=points.device), counts.clamp(max=NEIGHBOUR_POOL)
    rows = torch.arange(len(points), device=points.device)[:, None]
    pool = points[rows, slots % counts[:, None]]
    chosen = pool[:, :POINTS]
    exact = for_geometry(pool)
    around = pool[rows[..., None], nearest_points(exact[:, :POINTS], exact, NEIGHBOURS, counts)]
    reach = (around[:, :, -1] - chosen).square().sum(-1)
    around = around - around.mean(2, keepdim=True)
    spread, axes = torch.linalg.eigh(around.mT @ around)
    spread = spread.clamp(min=0) + 1e-8
    texture = torch.stack([3 * spread[..., 0] / spread.sum(-1), spread[..., 1] / spread[..., 2]], -1).sqrt()

    area = reach.median(1).values * counts / 3.2
    return in_box(chosen, axes[..., 0], texture, area.log()[:, None] / 2)


def in_box(points: Tensor, normals: Tensor, texture: Tensor, area: Tensor) -> Boxed:
    """The fields of a `Boxed`, at any heading and origin, brought into its frame."""
    heading = _box_heading(points)
    local = turned(points, heading)
    low, high = local.aminmax(dim=1, keepdim=True)
    return Boxed(local - (low + high) / 2, turned(normals, heading), texture, area)


def _box_heading(points: Tensor) -> Tensor:
    """(B, 1). The headings tried start from the principal axis, so that they turn with the object."""
    x, y, _ = (points - points.mean(1, keepdim=True)).unbind(-1)
    principal = torch.atan2(2 * (x * y).sum(1), (x * x - y * y).sum(1)) / 2
    tried = principal[:, None] + torch.arange(HEADINGS, device=points.device) * math.pi / HEADINGS
    along = torch.stack([tried.cos(), tried.sin()], -1) @ points[..., :2].mT
    lengths = along.amax(2) - along.amin(2)
    widths = lengths.roll(HEADINGS // 2, 1)
    return tried.gather(1, torch.where(lengths >= widths, lengths * (widths + 1e-3), math.inf).argmin(1, keepdim=True))


def turned(vectors: Tensor, heading: Tensor) -> Tensor:
    """(B, N, 3) vectors in the frame whose x axis has this (B, 1) heading."""
    x, y, z = vectors.unbind(-1)
    return torch.stack([x * heading.cos() + y * heading.sin(), y * heading.cos() - x * heading.sin(), z], -1)


def described(shape: Boxed, lift: Tensor) -> tuple[Tensor, Tensor]:
    """(B, N, POINT_FEATURES) and (B, MEASURES). `lift` is (B, 1): the height above the floor, or NaN if unknown."""
    points, normals, texture, area = shape
    size = 2 * points.abs().amax(1, keepdim=True) + 0.04
    unit, height = 2 * points / size, points[..., 2:] + size[..., 2:] / 2 - 0.02
    facing = torch.cat([normals * normals, 2 * normals * normals.roll(1, -1)], -1)
    places = [(2 * points).asinh(), unit, unit.abs(), (2 * height).asinh(), (3 * (size[..., 2:] - height)).asinh()]

    size, known, lift, level = size[:, 0], lift.isfinite().to(lift.dtype), lift.nan_to_num(), facing[..., 2:3]
    fullness = area - (size * size.roll(1, -1)).sum(1, keepdim=True).log() / 2
    main = [size.log(), size.clamp(max=2.5), area, fullness, lift, known, 3 * lift.clamp(max=0.4)]
    moments = [facing[..., :3].mean(1), texture.mean(1), unit.mean(1).abs(), unit[..., 2:].mean(1), unit.std(1)]
    moments.append(3 * (unit[..., :2] * unit[..., 2:]).mean(1).abs())
    # How much level and upright surface lies at each true height and at each share of the object's own.
    bands = (-((height + lift[:, None] - torch.tensor(BANDS).to(points)) / 0.11).square()).clamp(min=-30).exp()
    shares = (-((unit[..., 2:] - torch.linspace(-0.9, 0.9, 6).to(unit)) / 0.25).square()).exp()
    inner = (unit[..., :2].abs().amax(-1, keepdim=True) < 0.6).to(unit)
    pairs = [(level, bands), (level, shares), (1 - level, bands), (1 - level, shares), (inner, shares)]
    profiles = [2 * ((weight * band).mean(1) + 1e-4).clamp(min=0).sqrt() for weight, band in pairs]
    return torch.cat([*places, facing, texture], -1), torch.cat([*main, *moments, *profiles], 1)


def mirror_signs(x: int, y: int) -> list[int]:
    """What multiplies the point features when the object's x and y are multiplied by these. The measures stay."""
    return [x, y, 1, x, y, *[1] * 9, x, x * y, y, 1, 1]
