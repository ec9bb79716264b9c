"""The layers that classify an upright object by its size and form."""

import torch
from torch import Tensor, nn

from pcstudio.models.ops.linear import Linear
from pcstudio.models.true_size.features import MAIN_MEASURES, MEASURES, POINT_FEATURES, Boxed, described, mirror_signs

MIRRORS = [mirror_signs(x, y) for x in (1, -1) for y in (1, -1)]
"""A box does not say which way its object faces, so the answer is the mean over these."""


class TrueSize(nn.Module):
    """Two classifiers: an MLP over the measures, and a PointNet (Qi et al. 2017) that is also told the main ones."""

    def __init__(self, classes: int, width: int = 64) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(MEASURES, affine=False)
        self.measures = mlp(MEASURES)
        self.first = nn.Sequential(Linear(POINT_FEATURES, width), nn.ReLU(True), Linear(width, width))
        self.whole = Linear(2 * width + MAIN_MEASURES, width)
        self.second = nn.Sequential(nn.ReLU(True), Linear(width, 2 * width), nn.ReLU(True))
        self.points = mlp(4 * width + MAIN_MEASURES)
        self.heads = nn.ModuleList(Linear(128, classes) for _ in range(2))

    def forward(self, shape: Boxed, lift: Tensor, noise: float = 0) -> tuple[Tensor, Tensor]:
        """(2, B, classes) logits and (B, 256) features. `noise` blurs the standardised measures."""
        points, measures = self._inputs(shape, lift)
        measures = measures + noise * torch.randn_like(measures)
        return self._answers(self.measures(measures), self._by_points(points, measures))

    def facing_any_way(self, shape: Boxed, lift: Tensor) -> tuple[Tensor, Tensor]:
        """(B, classes) logits and (B, 256) features, as the mean over both classifiers and all MIRRORS."""
        points, measures = self._inputs(shape, lift)
        mirrored = [self._by_points(points * signs, measures) for signs in torch.tensor(MIRRORS).to(points)]
        logits, features = self._answers(self.measures(measures), torch.stack(mirrored).mean(0))
        return logits.mean(0), features

    def _inputs(self, shape: Boxed, lift: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(lift.device.type, enabled=False):
            points, measures = described(shape, lift)
            return points, self.norm(measures)

    def _by_points(self, points: Tensor, measures: Tensor) -> Tensor:
        def pooled(x: Tensor) -> Tensor:
            return torch.cat([x.amax(1), 2 * x.mean(1), measures[:, :MAIN_MEASURES].to(x.dtype)], 1)

        x = self.first(points)
        return self.points(pooled(self.second(x + self.whole(pooled(x.relu()))[:, None])))

    def _answers(self, *hidden: Tensor) -> tuple[Tensor, Tensor]:
        return torch.stack([head(one) for head, one in zip(self.heads, hidden, strict=True)]), torch.cat(hidden, 1)


def mlp(inputs: int) -> nn.Sequential:
    """To 128 features."""
    layers = [Linear(inputs, 256), nn.LayerNorm(256), nn.GELU(), nn.Dropout(0.2), Linear(256, 128), nn.GELU()]
    return nn.Sequential(*layers)
