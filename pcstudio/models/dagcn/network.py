"""dagcn's layers and loss, in per-point form."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pcstudio.models.dagcn.architecture import DagcnSettings
from pcstudio.models.layers import Chain, Norm, dense, edge_moments, per_point
from pcstudio.models.network import Batch, Losses, Network, NetworkOutput
from pcstudio.models.ops.linear import Linear, linear
from pcstudio.models.ops.neighbours import nearest_features, nearest_points
from pcstudio.models.ops.pooling import adaptive_max, neighbour_max


class GraphConv(nn.Module):
    """Eq. 3-4, DGCNN's EdgeConv: max_j relu(norm(W [x_i, x_j - x_i])).

    (B, N, inputs), (B, N, k) -> (B, N, outputs). The norm is monotone, so the max goes first.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.edge = Linear(2 * inputs, outputs, bias=False)
        self.norm = Norm(outputs)

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        own, source = per_point(x, self.edge.weight * self.norm.sign()[:, None])
        moments = edge_moments(own, source, index) if self.training else None
        return self.activate(own + neighbour_max(source, index), moments)

    def activate(self, peaks: Tensor, moments: tuple[Tensor, Tensor] | None) -> Tensor:
        """`peaks` and `moments` are of edges multiplied by the norm's sign."""
        sign = self.norm.sign()
        scale, shift = self.norm.scale_and_shift(moments and (sign * moments[0], moments[1]))
        return torch.addcmul(shift, peaks, sign * scale).relu_()


class AdaptiveGraphConv(GraphConv):
    """Eq. 5-7: a residual block turns each edge into a kernel that reweights that edge.

    max_j relu(norm((f + residual(f)) * W e)), where e = [x_i, x_j - x_i] and f = P e, with `GraphConv`'s shapes.
    All is linear up to the block's ReLU, which leaves one product an edge.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.pair = Linear(2 * inputs, outputs)
        self.residual = Chain(dense(outputs, outputs), Linear(outputs, outputs))

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        (first, norm, _), last = self.residual[0], self.residual[1]
        inner_weight, inner_bias = first.weight @ self.pair.weight, first.weight @ self.pair.bias
        moments = edge_moments(*per_point(x, inner_weight, inner_bias), index) if self.training else None
        scale, shift = norm.scale_and_shift(moments)
        weight = [scale[:, None] * inner_weight, self.pair.weight, self.norm.sign()[:, None] * self.edge.weight]
        bias = [scale * inner_bias + shift, self.pair.bias + last.bias, torch.zeros_like(shift)]
        peaks, sums, squares = adaptive_max(*per_point(x, torch.cat(weight), torch.cat(bias)), index, last.weight)
        k = index.shape[-1]
        return self.activate(peaks, (sums.mean((0, 1)) / k, squares.mean((0, 1)) / k) if self.training else None)


class Dagcn(Network):
    """With adaptive off and one level this is the paper's baseline A, a DGCNN. It expects z to be up."""

    classifier_name = "head.4"

    def __init__(self, settings: DagcnSettings, classes: int) -> None:
        super().__init__(settings)
        self.settings = settings
        first = AdaptiveGraphConv if settings.adaptive else GraphConv
        self.convs = nn.ModuleList([first(3, 64), first(64, 64), GraphConv(64, 128), GraphConv(128, 256)])
        self.lift = dense(512, 1024)
        self.head = nn.Sequential(
            dense(1024, 512), nn.Dropout(0.5), dense(512, 256), nn.Dropout(0.5), Linear(256, classes)
        )
        self.balance = nn.Parameter(torch.zeros(()), requires_grad=settings.levels > 1)

    def features(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The cloud in the unit ball, and its neighbours in space."""
        points = batch.points - batch.points.mean(1, keepdim=True)
        points = points / points.norm(dim=-1).amax(1)[:, None, None]
        count = points.shape[1]
        # In a sparse cloud the usual number of neighbours would reach far across the object.
        sparseness = max(self.settings.dense_points / count, 1) ** 0.5
        return points, nearest_points(points, points, min(max(round(self.settings.neighbours / sparseness), 2), count))

    def pooled(self, features: tuple[Tensor, Tensor], levels: int) -> Tensor:
        """Eq. 8, (B, levels, 1024). Each level pools what the levels before it left in a channel: a top-k."""
        x, index = features
        layers: list[Tensor] = []
        for conv in self.convs:
            x = conv(x, nearest_features(x, index.shape[-1]) if layers else index)
            layers.append(x)
        norm, joined = self.lift[1], torch.cat(layers, -1)
        weight = (sign := norm.sign())[:, None] * self.lift[0].weight
        if levels == 1 and not torch.is_grad_enabled():
            lifted = linear(joined, weight).mT
            peaks = lifted.mT.amax(1, True)
        else:  # A top-k is quickest along the last axis in memory.
            lifted = weight.expand(len(x), -1, -1) @ joined.mT
            peaks = lifted.topk(levels).values.mT
        moments = None
        if self.training:
            squares = torch.linalg.vector_norm(lifted, dim=-1, dtype=torch.float32).square() / lifted.shape[-1]
            moments = (sign * lifted.mean(-1, dtype=torch.float32).mean(0), squares.mean(0))
        scale, shift = norm.scale_and_shift(moments)
        return torch.addcmul(shift, peaks, sign * scale).relu()

    def forward_features(self, features: tuple[Tensor, Tensor]) -> NetworkOutput[Tensor]:
        embedding = self.pooled(features, 1)[:, 0]
        return NetworkOutput(self.head(embedding), embedding)

    def losses(self, batch: Batch, features: tuple[Tensor, Tensor], labels: Tensor | None) -> Losses:
        """Eq. 9-13. Unbounded, the learnable rho would run to 1 and switch classification off."""
        assert labels is not None
        levels = self.settings.levels
        logits = self.head(self.pooled(features, levels)).float()
        labels = labels[:, None].expand(-1, levels)
        per_level = F.cross_entropy(logits.mT, labels, label_smoothing=self.settings.label_smoothing, reduction="none")
        classes = per_level.sum(1).mean()
        if levels == 1:
            return Losses(classes, {"class": classes}, logits[:, 0])
        if self.settings.unsmoothed_refinement:
            per_level = F.cross_entropy(logits.mT, labels, reduction="none")
        gamma = logits[:, 0].softmax(-1).gather(1, labels[:, :1]).exp().detach()
        refinement = (1 - (per_level[:, 1:] - 2.1 * gamma * per_level[:, :1]).clamp(max=1).exp()).abs().mean()
        rho = 0.2 + 0.4 * self.balance.sigmoid()
        return Losses(
            rho * refinement + (1 - rho) * classes, {"class": classes, "refinement": refinement}, logits[:, 0]
        )
