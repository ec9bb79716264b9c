"""indoor's layers."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pcstudio.models.indoor.architecture import IndoorSettings
from pcstudio.models.moment.architecture import MomentSettings
from pcstudio.models.moment.features import Level
from pcstudio.models.moment.network import Moment
from pcstudio.models.network import Batch, Losses, Network, NetworkOutput
from pcstudio.models.true_size.features import MEASURES, Boxed, boxed, described
from pcstudio.models.true_size.network import TrueSize, mlp

SHAPE_CLASSES = 40
RADII = (0.04, 2.5)
"""The RMS radius of anything that stands in a room, in metres. Outside it, or on its side, an object is unsure."""


class IndoorFeatures(NamedTuple):
    """Of B objects."""

    boxed: Boxed
    levels: list[Level]
    radii: Tensor
    places: Tensor


class Indoor(Network):
    """logits = log p(true size) + a log p(shape) + b log p(surroundings): (B, N, 3) -> (B, 512) -> (B, classes).

    Shape is read by a copy of `moment`, which has seen far more kinds of furniture than any generator makes.
    """

    classifier_name = "by_shape"
    clouds_at_once = 16
    temperature: Tensor

    def __init__(self, settings: IndoorSettings, classes: int) -> None:
        super().__init__(settings)
        self.settings = settings
        self.moment = Moment(MomentSettings(), SHAPE_CLASSES).requires_grad_(False)
        self.by_shape = nn.Linear(SHAPE_CLASSES, classes)
        self.by_size = TrueSize(classes)
        self.upright = nn.Sequential(nn.BatchNorm1d(MEASURES, affine=False), mlp(MEASURES), nn.Linear(128, 1))
        self.register_buffer("temperature", torch.ones(1))

    def features(self, batch: Batch) -> IndoorFeatures:
        assert batch.radii is not None and batch.places is not None
        metres = batch.points * batch.radii[:, None, None]
        return IndoorFeatures(boxed(metres, batch.counts), self.moment.features(batch), batch.radii, batch.places)

    def shape_features(self, levels: list[Level]) -> tuple[Tensor, Tensor]:
        """moment's (B, 40) log probabilities, floored so that it is never certain, and its last (B, 256) layer."""
        hidden = self.moment.head[:-1](self.moment.encode(levels)[0])
        return (self.moment.head[-1](hidden).softmax(1) + 1e-3).log(), hidden

    def forward_features(self, features: IndoorFeatures) -> NetworkOutput[Tensor]:
        shape, levels, radii, places = features
        lift, whole, votes = places[:, :1], places[:, 1:2], places[:, 2:]
        by_size, size_hidden = self.by_size.facing_any_way(shape, lift)
        answers, shape_hidden = self.shape_features(levels)
        logits = by_size + self.settings.shape_weight * self.by_shape(answers)
        share = self.settings.room_weight * lift.isfinite()
        logits = (1 - share) * logits / self.temperature + share * votes
        upright = torch.where(lift.isfinite(), 1, self.upright(described(shape, lift)[1]).sigmoid())
        readable = (upright * ((radii > RADII[0]) & (radii < RADII[1]))[:, None]).clamp(min=0.01)
        probabilities = whole * (readable * logits.softmax(1) + (1 - readable) / logits.shape[1])
        probabilities = torch.where(whole < 1, self._doubted(probabilities), probabilities)
        return NetworkOutput((probabilities + 1e-9).log(), torch.cat([size_hidden, shape_hidden], 1))

    def _doubted(self, probabilities: Tensor) -> Tensor:
        """For a piece that a split made. A fragment of a chair is no chair, so doubt goes to the last class, "other".

        Real rooms are more cluttered than generated ones, so the confidence is then about squared.
        """
        classes, doubt = probabilities.shape[1], 1 - probabilities.amax(1, keepdim=True)
        probabilities = F.normalize(probabilities + F.pad(self.settings.doubt_weight * doubt, (classes - 1, 0)), p=1)
        confidence = probabilities.amax(1, keepdim=True)
        return confidence * probabilities + (1 - confidence) / classes

    def losses(self, batch: Batch, features: IndoorFeatures, labels: Tensor | None) -> Losses:
        assert labels is not None
        logits = self.forward_features(features).logits
        assert logits is not None
        return Losses(loss := F.cross_entropy(logits, labels), {"class": loss}, logits)
