"""Varying a batch of clouds, on the batch's own device and from torch's random state.

No step removes a point. Each gives points a rank instead, and one sort at the end keeps the best ranked.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.geometry.prepare import FEWEST_POINTS
from pcstudio.models.network import Batch
from pcstudio.settings.names import Turn
from pcstudio.settings.recipe import Augmentation
from pcstudio.training.occlusion import Flags, hide_points, some_rows, uniform
from pcstudio.training.room_scan import room_scan_some


def augment(
    points: Tensor,
    counts: Tensor,
    width: int,
    settings: Augmentation,
    ragged: bool,
    z_is_up: bool,
    furniture: Flags | None = None,
    normals: Tensor | None = None,
) -> Batch:
    """Centred, zero-padded clouds in farthest-point order, (B, N, 3) -> a batch of `width` points.

    A `ragged` network takes a count for each cloud. For any other, hidden points make up a cloud that falls short.
    `furniture` says which clouds are of `room_classes`. A point keeps its row of `normals` unless it has been bent or
    replaced.
    """
    size, device = len(points), points.device
    points = points / points[:, :1].abs().amax(-1, keepdim=True)
    points = points * (counts / points.square().sum((1, 2))).sqrt()[:, None, None]
    stored = points
    if settings.room_scanned and z_is_up:
        points, counts = room_scan_some(points, counts, some_rows(points, settings.room_scanned, furniture), ragged)
    order = torch.arange(points.shape[1], device=device) / counts[:, None]
    present = order < 1
    scale = uniform(points, -settings.stretch, settings.stretch, size, 1, 3).exp()
    points, visible = hide_points(_bent(points * scale, settings.warp), present, settings, z_is_up)
    if normals is not None:
        given = uniform(points, 0, 1, size, 1, 1) < settings.file_normals
        normals = F.normalize(normals / scale, dim=-1) * (given & (points == stored * scale).all(-1, keepdim=True))

    # A prefix of the farthest-point order is evenly spread, and a shuffled one is not. Sparse scans seldom are.
    randomness = uniform(points, -0.25, 1.25 if ragged or width == settings.points else 2.5, size, 1).clamp(0, 1)
    rank = order.lerp(torch.rand_like(order), randomness) + 2 * ~visible + 8 * ~present
    kept = rank.argsort(1)[:, :width, None].expand(-1, -1, 3)
    points = points.gather(1, kept)
    if ragged:
        fewest = min(settings.fewest_points, width)
        thinned = uniform(points, math.log(fewest), math.log(width), size).exp().long()
        wanted = torch.where(uniform(points, 0, 1, size) < settings.thinned, thinned, width)
        counts = visible.sum(1).minimum(wanted).clamp(min=FEWEST_POINTS)
    else:
        counts = torch.full_like(counts, width)

    if settings.jitter:
        points = points + torch.randn_like(points) * uniform(points, 0, settings.jitter, size, 1, 1)
    z_is_up = z_is_up and settings.rotation != "SO3"
    upright = uniform(points, 0, 1, size) < settings.told_up * z_is_up
    turns = _rotations(points, settings.rotation)
    normals = None if normals is None else normals.gather(1, kept) @ turns.mT
    return Batch(points @ turns.mT, counts, upright, z_is_up, turns, normals=normals)


def _bent(points: Tensor, most: float) -> Tensor:
    size = len(points)
    if most:
        waves = (points @ uniform(points, -1.5, 1.5, size, 3, 3) + uniform(points, 0, 2 * math.pi, size, 1, 3)).sin()
        points = points + waves * uniform(points, 0, most, size, 1, 1)
    return points


def _rotations(like: Tensor, turn: Turn) -> Tensor:
    """(B, 3, 3), from uniform quaternions."""
    quaternion = torch.randn(len(like), 4, device=like.device)
    if turn != "SO3":
        quaternion[:, 1 : 3 if turn == "z" else 4] = 0
    w, axis = F.normalize(quaternion, dim=1).split([1, 3], 1)
    eye = torch.eye(3, device=like.device)
    cross = torch.linalg.cross(eye[None], axis[:, None])
    return eye + 2 * (w[..., None] * cross + cross @ cross)
