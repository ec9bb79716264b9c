"""moment's layers."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pcstudio.models.layers import Chain, Norm
from pcstudio.models.moment.architecture import MomentSettings
from pcstudio.models.moment.features import FIRST_PAIR_FEATURES, NODE_FEATURES, PAIR_FEATURES, Edges, Level, pyramid
from pcstudio.models.network import Batch, Losses, Network, NetworkOutput
from pcstudio.models.ops.linear import Linear, linear
from pcstudio.models.ops.neighbours import ROWS_IN_CACHE
from pcstudio.models.ops.pooling import pair_max


def project(inputs: int, outputs: int) -> nn.Sequential:
    """norm(W x): (..., inputs) -> (..., outputs)."""
    return nn.Sequential(Linear(inputs, outputs, bias=False), Norm(outputs))


def feed_forward(width: int) -> nn.Sequential:
    """norm(W2 gelu(W1 x)), which starts at zero: (..., width) -> (..., width)."""
    last = project(2 * width, width)
    nn.init.zeros_(last.get_parameter("1.weight"))
    return nn.Sequential(Linear(width, 2 * width), nn.GELU(), last)


def regressor(outputs: int) -> nn.Sequential:
    """(..., 256) -> (..., outputs)."""
    return nn.Sequential(Norm(256), Linear(256, 64), nn.GELU(), Linear(64, outputs))


class Embed(Chain):
    """gelu(W norm(x) + b): (..., inputs) -> (..., outputs). Folding the norm into W saves a copy of x."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(Norm(inputs, affine=False), Linear(inputs, outputs))

    def folded(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The weight and bias that do the norm's work too."""
        norm, layer = self[0], self[1]
        rows, moments = x.flatten(0, -2), None
        with torch.autocast(x.device.type, enabled=False):
            if self.training:
                # Summing sixteen rows side by side fills the vector registers, and pieces stay in the cache.
                wide = rows.view(len(rows) // 16, -1)
                pieces = wide.split(ROWS_IN_CACHE if x.is_cpu else len(wide))
                squares = torch.stack([piece.square().sum(0) for piece in pieces]).sum(0)
                moments = (wide.mean(0).view(16, -1).mean(0), (squares / len(wide)).view(16, -1).mean(0))
            scale, shift = norm.scale_and_shift(moments)
            return layer.weight * scale, layer.bias + layer.weight @ shift

    def forward(self, x: Tensor) -> Tensor:
        return F.gelu(linear(x, *self.folded(x)))


class Mix(nn.Module):
    """norm(max_j (V x_j + W gelu(E p_ij))), for pair features p: (B, N, inputs) -> (B, M, outputs)."""

    def __init__(self, inputs: int, outputs: int, edge: int) -> None:
        super().__init__()
        self.value = Linear(inputs, outputs)
        self.edge = Linear(edge, outputs)
        self.norm = Norm(outputs)

    def forward(self, x: Tensor, edges: Edges, embed: Embed) -> Tensor:
        values = linear(x, self.value.weight, self.value.bias + self.edge.bias)
        index, pairs = edges
        return self.norm(pair_max(pairs, *embed.folded(pairs), self.edge.weight, values, index, smooth=True))


class Stem(nn.Module):
    """x_i = norm(max_j W gelu(E p_ij)) + node_i, then a residual block: a level -> (B, 256, width)."""

    def __init__(self, width: int, edge: int) -> None:
        super().__init__()
        self.node = nn.Sequential(Embed(NODE_FEATURES, width), project(width, width))
        self.down = Embed(FIRST_PAIR_FEATURES, edge)
        self.refine = feed_forward(width)
        self.edge = Linear(edge, width)
        self.norm = Norm(width)

    def forward(self, level: Level) -> Tensor:
        pairs = level.down.features
        pooled = pair_max(pairs, *self.down.folded(pairs), self.edge.weight, smooth=True) + self.edge.bias
        x = self.norm(pooled) + self.node(level.node)
        return x + self.refine(x)


class MixingStage(nn.Module):
    """Pools the level before, then mixes each centre with its peers: (B, M, inputs) -> (B, M', width)."""

    def __init__(self, inputs: int, width: int, edge: int) -> None:
        super().__init__()
        self.node = nn.Sequential(Embed(NODE_FEATURES, width), project(width, width))
        self.down = Embed(PAIR_FEATURES, edge)
        self.refine = feed_forward(width)
        self.down_mix = Mix(inputs, width, edge)
        self.skip = project(inputs, width)
        self.peer = Embed(PAIR_FEATURES, edge)
        self.peer_mix = Mix(width, width, edge)
        self.peer_refine = feed_forward(width)
        self.drop_path = nn.Dropout1d(0.1)

    def forward(self, x: Tensor, level: Level) -> Tensor:
        assert level.peer is not None
        mixed = self.down_mix(x, level.down, self.down)
        x = mixed + self.skip(x[:, : level.node.shape[1]]) + self.node(level.node)
        x = x + self.refine(x)
        x = x + self.sometimes(self.peer_mix(x, level.peer, self.peer))
        return x + self.sometimes(self.peer_refine(x))

    def sometimes(self, branch: Tensor) -> Tensor:
        """Stochastic depth: in training, a whole cloud skips the branch one time in ten."""
        return self.drop_path(branch.flatten(1)[:, None]).view_as(branch)


class Moment(Network):
    """Three levels of 256, 64 and 16 centres, then max and mean pooling: (B, N, 3) -> (B, 1024) -> (B, classes)."""

    classifier_name = "head.5"
    clouds_at_once = 32

    def __init__(self, settings: MomentSettings, classes: int) -> None:
        super().__init__(settings)
        self.settings = settings
        self.stem = Stem(48, 32)
        self.stages = nn.ModuleList([MixingStage(48, 128, 32), MixingStage(128, 256, 64)])
        self.lift = nn.Sequential(Norm(256), Linear(256, 512), nn.GELU())
        self.head = nn.Sequential(
            Norm(1024), Linear(1024, 256), Norm(256), nn.GELU(), nn.Dropout(0.3), Linear(256, classes)
        )
        self.height = regressor(1)
        self.heading = regressor(4) if settings.heading_weight else None

    def features(self, batch: Batch) -> list[Level]:
        return pyramid(batch)

    def encode(self, levels: list[Level]) -> tuple[Tensor, Tensor]:
        """The 1024-wide embedding, and the last level's features."""
        x = self.stem(levels[0])
        for stage, level in zip(self.stages, levels[1:], strict=True):
            x = stage(x, level)
        lifted = self.lift(x)
        peaks = lifted.max(1).values if lifted.requires_grad else lifted.amax(1)
        return torch.cat([peaks, lifted.mean(1)], -1), x

    def forward_features(self, features: list[Level]) -> NetworkOutput[Tensor]:
        embedding, x = self.encode(features)
        return NetworkOutput(
            self.head(embedding), embedding, up_direction(features[-1].centres, self.height(x)[..., 0])
        )

    def losses(self, batch: Batch, features: list[Level], labels: Tensor | None) -> Losses:
        assert labels is not None
        settings, centres = self.settings, features[-1].centres
        embedding, x = self.encode(features)
        logits = self.head(embedding).float()
        classes = F.cross_entropy(logits, labels, label_smoothing=settings.label_smoothing)
        terms = {"height": F.smooth_l1_loss(self.height(x).float(), centres[..., 2:], beta=0.1)}
        placing = settings.height_weight * terms["height"]
        if self.heading and batch.turns is not None:
            # Left and right look alike to the network, so it is also asked for the distance from the middle.
            plan = (centres @ batch.turns)[..., :2].float()
            terms["heading"] = F.smooth_l1_loss(self.heading(x).float(), torch.cat([plan, plan.abs()], -1), beta=0.1)
            placing = placing + settings.heading_weight * terms["heading"]
        # A weight of zero keeps those layers in the graph, which distributed training needs.
        return Losses(classes + batch.z_is_up * placing, {"class": classes} | (terms if batch.z_is_up else {}), logits)


def up_direction(centres: Tensor, heights: Tensor) -> Tensor:
    """The direction along which the predicted heights grow, by ridge regression."""
    with torch.autocast(centres.device.type, enabled=False):
        q = centres - centres.mean(1, keepdim=True)
        gram = q.mT @ q + 1e-2 * torch.eye(3, device=q.device)
        # The adjugate is the inverse up to a positive factor.
        adjugate = torch.linalg.cross(gram.roll(-1, 1), gram.roll(-2, 1))
        return F.normalize((heights.float()[:, None] @ q @ adjugate)[:, 0], dim=-1)
