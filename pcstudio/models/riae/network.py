"""riae's encoder, its two decoders and its losses, in per-point form."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pcstudio.geometry.align import VIEW_PIXELS
from pcstudio.models.layers import Chain, Norm, dense, per_point
from pcstudio.models.network import AutoEncoder, Batch, Losses, NetworkOutput
from pcstudio.models.ops.linear import Linear, linear
from pcstudio.models.ops.neighbours import nearest_features, nearest_points, neighbour_sum, stretch
from pcstudio.models.ops.pooling import graph_max, pair_max, project_max
from pcstudio.models.riae import features
from pcstudio.models.riae.architecture import RiaeSettings
from pcstudio.settings.names import VIEWS

CODE = 1024
METRIC_SCALE = 16.0


class Geometry(NamedTuple):
    """What the encoder reads."""

    points: Tensor  # (B, N, 3), standardised
    neighbours: Tensor  # (B, N, k)
    pairs: Tensor  # (B, N, k, 9), or 6 without the origin features


class Aggregate(nn.Module):
    """Eq. 4-5: max over j of h'(h(m_ij) || v_i), where v_i is a convolution whose channels are i's neighbours.

    (B, N, k, inputs) -> (B, N, 128). The half of h' that reads v_i is the same for every j, so it follows the max.
    """

    def __init__(self, inputs: int, k: int) -> None:
        super().__init__()
        self.h = Linear(inputs, 64)
        self.conv = nn.Conv1d(k, 1, 1, bias=False)
        self.h_prime = Linear(64 + inputs, 128, bias=False)
        self.norm = Norm(128)

    def on_pairs(self, m: Tensor) -> Tensor:
        """For the pair features of eq. 1-3."""
        v = torch.einsum("bnkf,k->bnf", m, self.conv.weight.flatten())
        return self.finish(pair_max(m, self.h.weight, self.h.bias, self.h_prime.weight[:, :64]), v)

    def on_graph(self, x: Tensor, index: Tensor) -> Tensor:
        """For m_ij = [x_i, x_j - x_i]."""
        taps = self.conv.weight.flatten()
        centre = taps.sum() * x
        v = torch.cat([centre, neighbour_sum(x, index, taps) - centre], -1)
        return self.finish(graph_max(*per_point(x, self.h.weight, self.h.bias), index, self.h_prime.weight[:, :64]), v)

    def finish(self, peaks: Tensor, v: Tensor) -> Tensor:
        return self.norm(peaks + linear(v, self.h_prime.weight[:, 64:])).relu()


class Fold(nn.Module):
    """Eq. 11, one folding step: mlp(C g + S s_m). (B, 1024), (B, M, inputs) -> (B, M, 3)."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.code = Linear(CODE, 256)
        self.seed = Linear(inputs, 256, bias=False)
        self.out = nn.Sequential(nn.ReLU(inplace=True), Linear(256, 256), nn.ReLU(), Linear(256, 3))

    def forward(self, code: Tensor, seed: Tensor) -> Tensor:
        return self.out(self.code(code)[:, None] + self.seed(seed))


def upsample(inputs: int, outputs: int) -> nn.Sequential:
    """(B, inputs, H, W) -> (B, outputs, 2H, 2W)."""
    return nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def view_decoder() -> nn.Sequential:
    """(B, 1024) -> (B, 3, 64, 64) logits."""
    start = [dense(CODE, 256), Linear(256, 128 * 4 * 4), nn.Unflatten(1, (128, 4, 4))]
    grow = [upsample(128, 128), upsample(128, 64), upsample(64, 32), nn.ConvTranspose2d(32, len(VIEWS), 4, 2, 1)]
    return nn.Sequential(*start, *grow)


class Riae(AutoEncoder):
    """Pair features -> local and non-local features -> a (B, 1024) code -> a cloud and three views."""

    grid: Tensor

    def __init__(self, settings: RiaeSettings, classes: int) -> None:
        super().__init__(settings)
        self.settings = settings
        self.local = Aggregate(9 if settings.origin_features else 6, settings.neighbours)
        self.non_local = Aggregate(256, settings.neighbours) if settings.non_local else None
        widths = [128, 128] if settings.non_local else [128]
        self.lift = Chain(dense(sum(widths), 256), Linear(256, CODE, bias=False))
        self.code_norm = Norm(CODE)
        projected = [*widths, CODE] if settings.metric_loss else []
        self.project = nn.ModuleList(nn.Sequential(dense(width, 128), Linear(128, 128)) for width in projected)
        self.folds = nn.ModuleList([Fold(2), Fold(3)])
        self.draw = view_decoder() if settings.views else None
        side = torch.linspace(-1, 1, 32)
        self.register_buffer("grid", torch.cartesian_prod(side, side), persistent=False)

    def features(self, batch: Batch) -> Geometry:
        points, k = features.standardise(batch.points), self.settings.neighbours
        index = nearest_points(points, points, min(max(k, features.NORMAL_NEIGHBOURS), points.shape[1]))
        normals = features.estimate_normals(points, index[..., : features.NORMAL_NEIGHBOURS], batch.normals)
        index = stretch(index[..., :k], k)
        return Geometry(points, index, features.pair_features(points, normals, index)[..., : self.local.h.in_features])

    def feature_neighbours(self, local: Tensor) -> Tensor:
        """(B, N, C) -> (B, N, k)."""
        k = self.settings.neighbours
        return stretch(nearest_features(local, min(k, local.shape[1])), k)

    def encode(self, geometry: Geometry) -> tuple[list[Tensor], Tensor]:
        """The per-point features, local F^a and non-local F^b, and the global code g."""
        parts = [self.local.on_pairs(geometry.pairs)]
        if self.non_local:
            parts.append(self.non_local.on_graph(parts[0], self.feature_neighbours(parts[0])))
        hidden, (for_peaks, for_means) = self.lift[0](torch.cat(parts, -1)), self.lift[1].weight.chunk(2)
        peaks = project_max(hidden[:, None], for_peaks)[:, 0]
        return parts, self.code_norm(torch.cat([peaks, linear(hidden, for_means).relu_().mean(1)], -1))

    def decode(self, g: Tensor) -> tuple[Tensor, Tensor | None]:
        """The rebuilt cloud (eq. 11) and the logits of its three views."""
        return self.folds[1](g, self.folds[0](g, self.grid[None])), self.draw(g) if self.draw else None

    def forward_features(self, geometry: Geometry) -> NetworkOutput[Tensor]:
        return NetworkOutput(None, self.encode(geometry)[1])

    def reconstruct(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        cloud, drawn = self.decode(codes)
        views = codes.new_zeros(len(codes), len(VIEWS), VIEW_PIXELS, VIEW_PIXELS)
        if drawn is not None:
            learned = [VIEWS.index(view) for view in self.settings.views]
            views[:, learned] = drawn[:, learned].sigmoid()
        return cloud, views

    def neighbours(self, batch: Batch) -> tuple[Tensor, Tensor]:
        geometry = self.features_on_device(batch)
        return geometry.neighbours, self.feature_neighbours(self.local.on_pairs(geometry.pairs))

    def metric_loss(self, parts: list[Tensor], g: Tensor) -> Tensor:
        """Eq. 6-7, which is a cross-entropy of each point against the batch's global codes."""
        codes = METRIC_SCALE * F.normalize(self.project[-1](g), dim=-1)
        own = torch.arange(len(g), device=g.device).repeat_interleave(parts[0].shape[1])
        scores = [F.normalize(self.project[i](part), dim=-1) @ codes.T for i, part in enumerate(parts)]
        return torch.stack([F.cross_entropy(score.flatten(0, 1).float(), own) for score in scores]).mean()

    def losses(self, batch: Batch, geometry: Geometry, labels: Tensor | None) -> Losses:
        """Eq. 14."""
        settings = self.settings
        with torch.autocast(self.device.type, enabled=False):
            target = features.target_cloud(geometry.points, settings.align)
        parts, g = self.encode(geometry)
        cloud, drawn = self.decode(g)
        reduce = torch.mean if settings.chamfer == "mean" else torch.sum
        there, back = features.chamfer(cloud.float(), target)
        terms = {"cloud": (reduce(there, 1) + reduce(back, 1)).mean()}
        if drawn is not None:
            errors = F.binary_cross_entropy_with_logits(drawn.float(), features.target_views(target), reduction="none")
            terms["views"] = torch.stack([errors[:, VIEWS.index(view)].mean() for view in settings.views]).mean()
        total = settings.reconstruction_weight * torch.stack(list(terms.values())).sum()
        if settings.metric_loss:
            terms["metric"] = self.metric_loss(parts, g)
            total = total + terms["metric"]
        return Losses(total, terms, None)
