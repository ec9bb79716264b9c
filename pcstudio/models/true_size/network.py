"""The layers that classify an upright object by its size and form."""

import torch
from torch import Tensor, nn

from pcstudio.models.true_size.features import MAIN_MEASURES, MEASURES, POINT_FEATURES, Boxed, described

MIRRORS = ((1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1))
"""A box does not say which way its object faces, so the answer is the mean over these."""


class TrueSize(nn.Module):
    """Two classifiers: an MLP over the measures, and a PointNet (Qi et al. 2017) that is also told the main ones."""

    def __init__(self, classes: int, width: int = 64) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(MEASURES, affine=False)
        self.measures = mlp(MEASURES)
        self.first = nn.Sequential(nn.Linear(POINT_FEATURES, width), nn.ReLU(), nn.Linear(width, width))
        self.whole = nn.Linear(2 * width + MAIN_MEASURES, width)
        self.second = nn.Sequential(nn.ReLU(), nn.Linear(width, 2 * width), nn.ReLU())
        self.points = mlp(4 * width + MAIN_MEASURES)
        self.heads = nn.ModuleList(nn.Linear(128, classes) for _ in range(2))

    def forward(self, shape: Boxed, lift: Tensor, noise: float = 0) -> tuple[Tensor, Tensor]:
        """(2, B, classes) logits and (B, 256) features. `noise` blurs the standardised measures."""
        with torch.autocast(lift.device.type, enabled=False):
            points, measures = described(shape, lift)
            measures = self.norm(measures)
        if noise:
            measures = measures + noise * torch.randn_like(measures)

        def pooled(x: Tensor) -> Tensor:
            return torch.cat([x.max(1).values, 2 * x.mean(1), measures[:, :MAIN_MEASURES].to(x.dtype)], 1)

        x = self.first(points)
        x = self.second(x + self.whole(pooled(x.relu()))[:, None])
        hidden = [self.measures(measures), self.points(pooled(x))]
        return torch.stack([head(one) for head, one in zip(self.heads, hidden, strict=True)]), torch.cat(hidden, 1)

    def facing_any_way(self, shape: Boxed, lift: Tensor) -> tuple[Tensor, Tensor]:
        """(B, classes) logits and (B, 256) features, as the mean over both classifiers and all MIRRORS."""
        mirrors = torch.tensor(MIRRORS).to(lift)
        logits, features = zip(*(self(shape.mirrored(signs), lift) for signs in mirrors), strict=True)
        return torch.stack(logits).mean((0, 1)), torch.stack(features).mean(0)


def mlp(inputs: int) -> nn.Sequential:
    """To 128 features."""
    layers = [nn.Linear(inputs, 256), nn.LayerNorm(256), nn.GELU(), nn.Dropout(0.2), nn.Linear(256, 128), nn.GELU()]
    return nn.Sequential(*layers)
