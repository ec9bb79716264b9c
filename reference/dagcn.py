"""Dynamic adaptive graph convolution with multi-layer max pooling (Zhou et al. 2024), equation by equation."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reference.graph import Norm, dense, edges, nearest


def unit_ball(points: Tensor) -> Tensor:
    points = points - points.mean(1, keepdim=True)
    return points / points.norm(dim=-1).amax(1)[:, None, None]


class GraphConv(nn.Module):
    """Eq. 3-4, DGCNN's EdgeConv."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.edge = nn.Linear(2 * inputs, outputs, bias=False)
        self.norm = Norm(outputs)

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        return self.norm(self.edge(edges(x, index))).relu().amax(2)


class DAGraphConv(GraphConv):
    """Eq. 5-7: a residual block turns each edge into a kernel that reweights that edge."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.pair = nn.Linear(2 * inputs, outputs)
        self.residual = nn.Sequential(dense(outputs, outputs), nn.Linear(outputs, outputs))

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        e = edges(x, index)
        f = self.pair(e)
        return self.norm((self.residual(f) + f) * self.edge(e)).relu().amax(2)


class Classifier(nn.Module):
    """With adaptive=False and levels=1 this is the paper's baseline A, a DGCNN."""

    def __init__(self, classes: int = 40, k: int = 20, levels: int = 3, adaptive: bool = True) -> None:
        super().__init__()
        self.k, self.levels = k, levels
        first = DAGraphConv if adaptive else GraphConv
        self.convs = nn.ModuleList([first(3, 64), first(64, 64), GraphConv(64, 128), GraphConv(128, 256)])
        self.lift = dense(512, 1024)
        self.head = nn.Sequential(
            dense(1024, 512), nn.Dropout(0.5), dense(512, 256), nn.Dropout(0.5), nn.Linear(256, classes)
        )
        self.balance = nn.Parameter(torch.zeros(()))

    def forward(self, points: Tensor) -> Tensor:
        """A cloud in the unit ball, z up -> (B, levels, classes) logits. Level 0 predicts."""
        x, features = points, []
        for conv in self.convs:
            x = conv(x, nearest(x, self.k))
            features.append(x)
        # Eq. 8. Each level pools what the levels before it left in a channel: a top-k.
        return self.head(self.lift(torch.cat(features, -1)).topk(self.levels, dim=1).values)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Eq. 9-13. Unbounded, the learnable rho would run to 1 and switch classification off."""
        labels = labels[:, None].expand(-1, self.levels)
        per_level = F.cross_entropy(logits.mT, labels, label_smoothing=0.2, reduction="none")
        if self.levels == 1:
            return per_level.mean()
        gamma = logits[:, 0].softmax(-1).gather(1, labels[:, :1]).exp().detach()
        refinement = (1 - (per_level[:, 1:] - 2.1 * gamma * per_level[:, :1]).clamp(max=1).exp()).abs().mean()
        rho = 0.2 + 0.4 * self.balance.sigmoid()
        return rho * refinement + (1 - rho) * per_level.sum(1).mean()
