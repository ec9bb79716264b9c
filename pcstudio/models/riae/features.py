"""What riae reads, and what it learns to rebuild."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.geometry.align import VIEW_PIXELS
from pcstudio.models.ops.dispatch import array, cpu_kernels, for_geometry
from pcstudio.models.ops.eager import take
from pcstudio.models.ops.neighbours import nearest_points
from pcstudio.models.parallel import parallel_map
from pcstudio.models.projectors import principal_axes

NORMAL_NEIGHBOURS = 16
TIE_SHIFT = 0.01


def standardise(points: Tensor) -> Tensor:
    """Z-score with one scale for all axes; a scale per axis would depend on the pose."""
    points = points - points.mean(1, keepdim=True)
    return points / points.square().sum(-1).mean(1).sqrt()[:, None, None]


def estimate_normals(points: Tensor, index: Tensor, given: Tensor | None = None) -> Tensor:
    """The thinnest axis of each neighbourhood, turned away from the centre of a standardised cloud.

    A `given` normal that is not zero takes its place, and is turned likewise: files disagree on which side is out.
    """
    local = take(points, index)
    local = local - local.mean(2, keepdim=True)
    normals = principal_axes(local.mT @ local)[1]
    if given is not None:
        normals = torch.where(given.any(-1, keepdim=True), given.to(normals.dtype), normals)
    # On a flat plate "away" is a tie, so the centre is taken just off the plane of two of the cloud's own points.
    outermost = take(points, points.square().sum(-1).argmax(1, keepdim=True))
    across = torch.linalg.cross(outermost, points)
    aside = F.normalize(take(across, across.square().sum(-1).argmax(1, keepdim=True)), dim=-1)
    return torch.where((normals * (points + TIE_SHIFT * aside)).sum(-1, keepdim=True) < 0, -normals, normals)


def pair_features(points: Tensor, normals: Tensor, index: Tensor) -> Tensor:
    """Eq. 1-3: (B, N, k, 9); six in the pair's frame, then three about the origin."""
    if tuned := cpu_kernels("riae", points, torch.float64):
        out = torch.empty(*index.shape, 9)
        parallel_map(
            lambda b: tuned.pair_features(*(array(x[b]) for x in (points, normals, index, out))), range(len(out))
        )
        return out

    def unit(x: Tensor) -> Tensor:
        return x / (x.norm(dim=-1, keepdim=True) + 1e-6)

    p_j, n_j = take(points, index), take(normals, index)
    p_i, u = points[:, :, None], normals[:, :, None]
    offset = p_j - p_i
    d = unit(offset)
    v = unit(torch.linalg.cross(d, u))
    w = torch.linalg.cross(u, v)
    cosines = [(a * b).sum(-1) for a, b in ((u, n_j), (u, d), (v, n_j), (d, n_j), (w, n_j))]
    about_origin = [(unit(p_i) * d).sum(-1), p_i.norm(dim=-1).expand(index.shape), p_j.norm(dim=-1)]
    return torch.stack([*cosines, offset.norm(dim=-1), *about_origin], -1).float()


def target_cloud(points: Tensor, aligned: bool) -> Tensor:
    """A standardised batch in the unit ball; `aligned` is `geometry.align.align` without leaving the device."""
    if aligned:
        long, thin = principal_axes(points.mT @ points)
        axes = torch.stack([long, torch.linalg.cross(thin, long)], -1)
        axes = axes * torch.where((points @ axes).pow(3).sum(1, keepdim=True) < 0, -1.0, 1.0)
        points = points @ torch.cat([axes, torch.linalg.cross(axes[..., 0], axes[..., 1])[..., None]], -1)
    return points / points.norm(dim=-1).amax(1)[:, None, None]


def target_views(cloud: Tensor) -> Tensor:
    """`geometry.align.project_views` for a batch."""
    x, y, z = ((cloud + 1) / 2 * VIEW_PIXELS).long().clamp(0, VIEW_PIXELS - 1).unbind(-1)
    pixels = torch.stack([y * VIEW_PIXELS + x, z * VIEW_PIXELS + x, z * VIEW_PIXELS + y], 1)
    images = cloud.new_zeros(len(cloud), 3, VIEW_PIXELS**2).scatter_(2, pixels, 1.0)
    return F.max_pool2d(images.view(-1, 3, VIEW_PIXELS, VIEW_PIXELS), 3, 1, 1)


def chamfer(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Eq. 12: from each point of `a` to its nearest in `b`, and the reverse. Only those pairs have gradients."""

    def to_nearest(queries: Tensor, points: Tensor) -> Tensor:
        nearest = nearest_points(for_geometry(queries), for_geometry(points), 1)[..., 0]
        return (queries - take(points, nearest)).norm(dim=-1)

    return to_nearest(a, b), to_nearest(b, a)
