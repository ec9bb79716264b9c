"""Making a whole, upright object look like its part of a room scanned with a hand-held depth camera.

Such a scan fuses many views from one side and from above into one smooth, evenly sampled sheet: it has no inside,
underside or back, loses thin parts, and misses whatever other things hide.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.models.ops.dispatch import for_geometry
from pcstudio.models.ops.eager import take, valid_points
from pcstudio.models.ops.neighbours import farthest, nearest_points, nearly_farthest
from pcstudio.models.projectors import projectors
from pcstudio.training.occlusion import depth_behind_front, uniform

CAMERAS = 8
CELLS = 40
NEIGHBOURS = 12
FEWEST_SEEN, LEAST_SHARE = 96, 0.25
CANDIDATES = 3072
FEWEST_POINTS, MOST_POINTS = 200, 1024


def room_scan_some(points: Tensor, counts: Tensor, rows: Tensor, ragged: bool) -> tuple[Tensor, Tensor]:
    """`room_scan` for these rows of a batch. Unless the network is `ragged`, every scan is as dense as can be."""
    if not len(rows):
        return points, counts
    scans, sizes = room_scan(points[rows], counts[rows])
    sizes = sizes if ragged else torch.full_like(sizes, min(MOST_POINTS, points.shape[1]))
    return points.index_put((rows,), scans), counts.index_put((rows,), sizes)


def room_scan(points: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """(B, N, 3) clouds of unit RMS radius, z up, and their counts -> scans in farthest-point order, likewise."""
    width = points.shape[1]
    present = valid_points(points, counts)
    seen = _if_enough(_in_view(points, present), present)
    points, counts = _packed(points, _if_enough(seen & _not_hidden(points, seen), seen))

    exact = for_geometry(points)
    index = nearest_points(exact, exact, NEIGHBOURS, counts)
    points, across, thin_part = _fused(points, index)
    present = valid_points(points, counts)
    breaks, gaps, _ = _waves(points, 3.0).unbind(-1)
    broken = thin_part & (breaks < uniform(points, -2, 3, len(points), 1))
    missed = gaps > uniform(points, 1, 4, len(points), 1)
    points = _sheet(points, index, across, _if_enough(present & ~broken & ~missed, present))

    for frequency, most in ((0.8, 0.07), (2.5, 0.035), (6.0, 0.015)):
        points = points + _waves(points, frequency) * uniform(points, 0, 1, len(points), 1, 1).pow(1.5) * most
    points = points - points.mean(1, keepdim=True)
    wanted = min(MOST_POINTS, width)
    every = torch.full_like(counts, points.shape[1])
    points = take(
        points, farthest(points.double(), every, wanted) if points.is_cpu else nearly_farthest(points, wanted)
    )
    counts = uniform(points, math.log(FEWEST_POINTS), math.log(3000), len(points)).exp().long().clamp(max=wanted)
    return F.pad(points, (0, 0, 0, width - wanted)), counts


def _if_enough(kept: Tensor, otherwise: Tensor) -> Tensor:
    enough = (LEAST_SHARE * otherwise.sum(1, keepdim=True)).clamp(min=FEWEST_SEEN)
    return torch.where(kept.sum(1, keepdim=True) < enough, otherwise, kept)


def _packed(points: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
    counts = kept.sum(1).clamp(max=MOST_POINTS)
    return take(points, _kept_first(kept)[:, :MOST_POINTS]), counts


def _kept_first(kept: Tensor) -> Tensor:
    return (~kept).byte().argsort(dim=1, stable=True)


def _waves(points: Tensor, frequency: float) -> Tensor:
    """A smooth random field, (B, N, 3), of about unit variance."""
    size = len(points)
    waves = (
        points @ (frequency * torch.randn_like(points[:, :6]).mT) + uniform(points, 0, 2 * math.pi, size, 1, 6)
    ).sin()
    return waves @ torch.randn_like(points[:, :6]) / math.sqrt(3)


def _in_view(points: Tensor, present: Tensor) -> Tensor:
    """Seen from an arc of cameras. It tends to face the side that shows most, as the dull side faces the wall."""
    size = len(points)
    ring = torch.arange(CAMERAS, device=points.device) * 2 * math.pi / CAMERAS
    azimuth = ring + uniform(points, 0, 2 * math.pi, size, 1)
    elevation = uniform(points, 0.25, 0.9, size, 1) + uniform(points, -0.25, 0.25, size, CAMERAS)
    cell = 7 * present.sum(1).rsqrt()[:, None, None]
    seen = depth_behind_front(points, present, azimuth, elevation, cell, cell * CELLS / 2, CELLS) < 0.8 * cell

    shown = seen.sum(2).float()
    shown = (shown + shown.roll(1, 1) + shown.roll(-1, 1)) * uniform(points, 1, 1.08, size, CAMERAS)
    arc = (ring - ring[shown.argmax(1), None]).cos() >= uniform(points, -1.2, 0.7, size, 1)
    return (seen & arc[..., None]).byte().amax(1).bool()


def _not_hidden(points: Tensor, seen: Tensor) -> Tensor:
    """Leaves out what is low, what is high on a tall object, and patches behind other things."""
    size = len(points)
    low, high = torch.where(seen[..., None], points, points[:, :1]).aminmax(dim=1)
    extent = high - low
    ragged, patches, _ = _waves(points, 1.1).unbind(-1)
    height = (points[..., 2] - low[:, 2:]) / extent[:, 2:].clamp(min=1e-3) + 0.08 * ragged
    # What lies under a broad top is in its shadow, so the more of the object is top, the more is lost beneath it.
    top_share = (seen & (height > 0.7)).sum(1, keepdim=True) / seen.sum(1, keepdim=True)
    bottom = uniform(points, -0.3, 1.4, size, 1).clamp(max=1) * (1.4 * top_share).clamp(0.2, 0.8)
    tall = extent[:, 2:] > extent[:, :2].amax(1, keepdim=True)
    top = torch.where(tall, uniform(points, 0.6, 1.6, size, 1), 2.0)
    return (
        (height > torch.where(bottom > 0, bottom, -1.0))
        & (height < top)
        & (patches * points.norm(dim=-1) < uniform(points, 0.4, 2.5, size, 1))
    )


def _fused(points: Tensor, index: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Merges the two faces of thin slabs and rounds edges. Also gives projectors on the normals, and what is a rod."""
    patch = take(points, index)
    middle = patch.mean(2)
    patch = patch - middle[:, :, None]
    long, thin, covariance = projectors(patch.mT @ patch, 2, 1e-3)
    pull = uniform(points, 0.6, 1, len(points), 1, 1)
    merged = points + pull * (thin * (middle - points)[:, :, None]).sum(-1)
    return merged, thin, (long * covariance).sum((-1, -2)) > 0.8


def _sheet(points: Tensor, index: Tensor, across: Tensor, kept: Tensor) -> Tensor:
    """Overlapping discs about the kept points, so that a scan can be denser than what it was made from, and even."""
    spacing = (take(points, index[..., 1:5]) - points[:, :, None]).norm(dim=-1).mean(-1, keepdim=True)
    usual = (spacing[..., 0] * kept).sum(1) / kept.sum(1)
    radius = 0.8 * spacing.minimum(1.5 * usual[:, None, None])
    turns = torch.arange(CANDIDATES, device=points.device) % kept.sum(1, keepdim=True)
    bases = _kept_first(kept).gather(1, turns)
    step = torch.randn(*bases.shape, 3, device=points.device)
    step = F.normalize(step - (take(across.flatten(2), bases).unflatten(-1, (3, 3)) * step[:, :, None]).sum(-1), dim=-1)
    return take(points, bases) + step * take(radius, bases) * uniform(points, 0, 1, *bases.shape, 1).sqrt()
