"""Rotation-invariant 2D views-3D point clouds auto-encoder (Liu et al. 2023), equation by equation."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reference.graph import Norm, dense, edges, gather, nearest

VIEW = 64


def standardise(points: Tensor) -> Tensor:
    """Z-score with one scale for all axes; a scale per axis would depend on the pose."""
    points = points - points.mean(1, keepdim=True)
    return points / points.square().sum(-1).mean(1).sqrt()[:, None, None]


def estimate_normals(points: Tensor, k: int = 16) -> Tensor:
    """Thinnest axis of each neighbourhood, turned away from the centre of a standardised cloud."""
    local = gather(points, nearest(points, k))
    local = local - local.mean(2, keepdim=True)
    normals = torch.linalg.eigh((local.mT @ local).cpu()).eigenvectors[..., 0].to(points.device)
    return torch.where((normals * points).sum(-1, keepdim=True) < 0, -normals, normals)


def pair_features(points: Tensor, normals: Tensor, index: Tensor) -> Tensor:
    """Eq. 1-3: (B, N, k, 9); six in the pair's frame (f1), then three about the origin (f2)."""

    def unit(x: Tensor) -> Tensor:
        return x / (x.norm(dim=-1, keepdim=True) + 1e-6)

    p_j, n_j = gather(points, index), gather(normals, index)
    p_i, u = points[:, :, None].expand_as(p_j), normals[:, :, None].expand_as(p_j)
    offset = p_j - p_i
    d = unit(offset)
    v = unit(torch.linalg.cross(d, u))
    w = torch.linalg.cross(u, v)
    cosines = [(a * b).sum(-1) for a, b in ((u, n_j), (u, d), (v, n_j), (d, n_j), (w, n_j))]
    about_origin = [(unit(p_i) * d).sum(-1), p_i.norm(dim=-1), p_j.norm(dim=-1)]
    return torch.stack([*cosines, offset.norm(dim=-1), *about_origin], -1)


def align(points: Tensor) -> Tensor:
    """Eq. 8-10, scaled to the unit ball. Skewness signs the first two axes; the frame is right-handed."""
    points = points - points.mean(1, keepdim=True)
    axes = torch.linalg.eigh((points.mT @ points).cpu()).eigenvectors.flip(-1)[..., :2].to(points.device)
    axes = axes * torch.where((points @ axes).pow(3).sum(1, keepdim=True) < 0, -1.0, 1.0)
    third = torch.linalg.cross(axes[..., 0], axes[..., 1])
    aligned = points @ torch.cat([axes, third[..., None]], -1)
    return aligned / aligned.norm(dim=-1).amax(1)[:, None, None]


def views(aligned: Tensor) -> Tensor:
    """(B, 3, VIEW, VIEW) binary top (xy), side (xz) and front (yz) views; a point covers 3 x 3 pixels."""
    x, y, z = ((aligned + 1) / 2 * VIEW).long().clamp(0, VIEW - 1).unbind(-1)
    pixels = torch.stack([y * VIEW + x, z * VIEW + x, z * VIEW + y], 1)
    images = aligned.new_zeros(len(aligned), 3, VIEW * VIEW).scatter_(2, pixels, 1.0)
    return F.max_pool2d(images.view(-1, 3, VIEW, VIEW), 3, 1, 1)


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """Eq. 12, with means for its sums so that it does not drown the other two losses."""
    distance = torch.cdist(a, b)
    return distance.amin(1).mean() + distance.amin(2).mean()


class Aggregate(nn.Module):
    """Eq. 4-5: max over j of h'(h(m_ij) || Conv1d(M_i)); the convolution's channels are the neighbours."""

    def __init__(self, inputs: int, k: int) -> None:
        super().__init__()
        self.h = nn.Linear(inputs, 64)
        self.conv = nn.Conv1d(k, 1, 1, bias=False)
        self.h_prime = nn.Linear(64 + inputs, 128, bias=False)
        self.norm = Norm(128)

    def forward(self, m: Tensor) -> Tensor:
        v = self.conv(m.flatten(0, 1)).view(*m.shape[:2], 1, -1).expand_as(m)
        return self.norm(self.h_prime(torch.cat([self.h(m).relu(), v], -1)).amax(2)).relu()


class Fold(nn.Module):
    def __init__(self, code: int, inputs: int) -> None:
        super().__init__()
        self.code = nn.Linear(code, 256)
        self.seed = nn.Linear(inputs, 256, bias=False)
        self.out = nn.Sequential(nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 3))

    def forward(self, code: Tensor, seed: Tensor) -> Tensor:
        return self.out(self.code(code)[:, None] + self.seed(seed))


def upsample(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class AutoEncoder(nn.Module):
    def __init__(self, k: int = 64, code: int = 1024) -> None:
        super().__init__()
        self.k = k
        self.local = Aggregate(9, k)
        self.non_local = Aggregate(256, k)
        self.lift = nn.Sequential(dense(256, 256), nn.Linear(256, code, bias=False))
        self.code_norm = Norm(code)
        self.project = nn.ModuleList(nn.Sequential(dense(c, 128), nn.Linear(128, 128)) for c in (128, 128, code))
        self.folds = nn.ModuleList([Fold(code, 2), Fold(code, 3)])
        self.draw = nn.Sequential(
            dense(code, 256),
            nn.Linear(256, 128 * 4 * 4),
            nn.Unflatten(1, (128, 4, 4)),
            upsample(128, 128),
            upsample(128, 64),
            upsample(64, 32),
            nn.ConvTranspose2d(32, 3, 4, 2, 1),
        )
        side = torch.linspace(-1, 1, 32)
        self.register_buffer("grid", torch.cartesian_prod(side, side), persistent=False)

    def encode(self, points: Tensor, normals: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A standardised cloud -> local features F^a, non-local features F^b, global code g."""
        f_a = self.local(pair_features(points, normals, nearest(points, self.k)))
        f_b = self.non_local(edges(f_a, nearest(f_a, self.k)))
        peaks, averages = self.lift(torch.cat([f_a, f_b], -1)).chunk(2, -1)
        return f_a, f_b, self.code_norm(torch.cat([peaks.amax(1), averages.relu().mean(1)], -1))

    def decode(self, g: Tensor) -> tuple[Tensor, Tensor]:
        """g -> the aligned cloud (eq. 11) and the logits of its three views."""
        return self.folds[1](g, self.folds[0](g, self.grid[None])), self.draw(g)

    def metric_loss(self, f_a: Tensor, f_b: Tensor, g: Tensor, s: float = 16.0) -> Tensor:
        """Eq. 6-7, which is a cross-entropy of each point against the batch's global codes."""
        codes = F.normalize(self.project[2](g), dim=-1)
        own = torch.arange(len(g), device=g.device).repeat_interleave(f_a.shape[1])
        scores = [s * F.normalize(self.project[i](f), dim=-1) @ codes.T for i, f in enumerate((f_a, f_b))]
        return sum(F.cross_entropy(x.flatten(0, 1), own) for x in scores) / 2

    def loss(self, points: Tensor, normals: Tensor) -> Tensor:
        """Eq. 14, with the two reconstruction terms weighted by 3."""
        aligned = align(points)
        f_a, f_b, g = self.encode(points, normals)
        cloud, logits = self.decode(g)
        view_loss = F.binary_cross_entropy_with_logits(logits, views(aligned))
        return self.metric_loss(f_a, f_b, g) + 3 * (chamfer(cloud, aligned) + view_loss)
