"""Making whole objects look scanned: cut, holed, or seen from one side, perhaps with some floor."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.settings.recipe import Augmentation

FEWEST_VISIBLE = 64
REACH = 3.0
"""Half the side of a depth buffer, in RMS radii."""
CELLS = 64


def uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    """Random numbers on `like`'s device."""
    return torch.empty(shape, device=like.device).uniform_(low, high)


def hide_points(points: Tensor, present: Tensor, settings: Augmentation, z_is_up: bool) -> tuple[Tensor, Tensor]:
    """(B, N, 3) clouds of about unit radius and their (B, N) mask -> the clouds, and which points are still seen."""
    points, visible = points.clone(), present.clone()
    if len(rows := some_rows(points, settings.cut)):
        visible[rows] &= _cut(points[rows], present[rows])
    if len(rows := some_rows(points, settings.holed)):
        visible[rows] &= _holed(points[rows], present[rows])
    if len(rows := some_rows(points, settings.scanned)):
        clouds, seen = points[rows], visible[rows] & _scanned(points[rows], present[rows])
        floored = uniform(points, 0, 1, len(rows), 1) < settings.floor * z_is_up
        # The floor takes the slots of some hidden points.
        share = uniform(points, 0.05, 0.3, len(rows), 1) * seen.sum(1, keepdim=True)
        spare = present[rows] & ~seen
        floor = floored & spare & (uniform(points, 0, 1, *seen.shape) * spare.sum(1, keepdim=True) < share)
        points[rows] = torch.where(floor[..., None], _floor(clouds, present[rows]), clouds)
        visible[rows] = seen | floor
    return points, torch.where(visible.sum(1, keepdim=True) < FEWEST_VISIBLE, present, visible)


class Flags(NamedTuple):
    """A (B,) bool, kept on both sides so that neither has to ask the other."""

    on_host: Tensor
    on_device: Tensor


def some_rows(points: Tensor, share: float, favoured: Flags | None = None) -> Tensor:
    """Each row is drawn with this chance, or with a quarter of it if others are `favoured`."""
    drawn = torch.rand(len(points)) < share * (torch.where(favoured.on_host, 1, 0.25) if favoured else 1)
    if points.is_cpu:
        return drawn.nonzero()[:, 0]
    # The host says how many and the GPU which, so that nothing is copied either way.
    luck = uniform(points, 0, 1, len(points))
    return (torch.where(favoured.on_device, luck, 4 * luck) if favoured else luck).argsort()[: int(drawn.sum())]


def _all_but_highest(score: Tensor, present: Tensor, most: float) -> Tensor:
    kept = (uniform(score, 1 - most, 0.9, len(score), 1) * present.sum(1, keepdim=True)).long()
    return score <= score.masked_fill(~present, math.inf).sort(1).values.gather(1, kept)


def _cut(points: Tensor, present: Tensor) -> Tensor:
    return _all_but_highest((points @ torch.randn_like(points[:, :1]).mT)[..., 0], present, 0.45)


def _holed(points: Tensor, present: Tensor) -> Tensor:
    chosen = (uniform(points, 0, 0.999, len(points), 1) * present.sum(1, keepdim=True)).long()
    centre = points.gather(1, chosen[..., None].expand(-1, -1, 3))
    return _all_but_highest(-(points - centre).square().sum(-1), present, 0.4)


def _scanned(points: Tensor, present: Tensor) -> Tensor:
    """Two cameras a cloud, at or above its horizon; half of the clouds use only the first."""
    size = len(points)
    azimuth, elevation = uniform(points, 0, 2 * math.pi, size, 2), uniform(points, 0, 1, size, 2)
    cell = uniform(points, 4.5, 7.5, size, 1, 1) * present.sum(1).clamp(max=1024).rsqrt()[:, None, None]
    seen = depth_behind_front(points, present, azimuth, elevation, cell, REACH, CELLS) < cell
    return seen[:, 0] | seen[:, 1] & (uniform(points, 0, 1, size, 1) < 0.5)


def depth_behind_front(
    points: Tensor, present: Tensor, azimuth: Tensor, elevation: Tensor, cell: Tensor, reach: Tensor | float, cells: int
) -> Tensor:
    """(B, cameras, N): how far each point lies behind the nearest in its cell of each camera's depth buffer.

    A cell must be wide enough to hold a few of the front surface's points, or the back shows through.
    """
    toward = torch.stack([azimuth.cos() * elevation.cos(), azimuth.sin() * elevation.cos(), elevation.sin()], -1)
    right = F.pad(torch.stack([-azimuth.sin(), azimuth.cos()], -1), (0, 1))
    axes = torch.stack([right, torch.linalg.cross(toward, right), toward], -2)
    across, upward, nearness = (axes.flatten(1, 2) @ points.mT).view(*azimuth.shape, 3, -1).unbind(2)
    column, row = (((x + reach) / cell).long().clamp(0, cells - 1) for x in (across, upward))
    nearness = nearness.masked_fill(~present[:, None], -math.inf)
    return z_buffer(row * cells + column, nearness, cells * cells) - nearness


def z_buffer(pixel: Tensor, nearness: Tensor, pixels: int) -> Tensor:
    """(..., N): the greatest nearness in each point's pixel. A point whose nearness is -inf hides nothing."""
    front = nearness.new_full((*pixel.shape[:-1], pixels), -math.inf)
    return front.scatter_reduce_(-1, pixel, nearness, "amax").gather(-1, pixel)


def _floor(points: Tensor, present: Tensor) -> Tensor:
    """A point of floor for every slot, over a little more than the object's footprint."""
    low, high = torch.where(present[..., None], points, points[:, :1]).aminmax(dim=1, keepdim=True)
    spot = uniform(points, -0.1, 1.1, *points.shape)
    spot[..., 2] = 0
    return low + spot * (high - low)
