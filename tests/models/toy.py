"""The smallest architecture: what docs/development.md shows."""

from typing import Literal

import torch.nn.functional as F
from torch import nn

from pcstudio.models.architecture import Architecture, Recipes, Traits
from pcstudio.models.network import Losses, Network, NetworkOutput


class PointNetSettings(Architecture):
    network = "tests.models.toy:PointNet"
    traits = Traits(invariant=False)
    recipes = Recipes(tuned={"learning_rate": 0.02})

    kind: Literal["pointnet"] = "pointnet"
    width: int = 32
    """Channels of a point."""


class PointNet(Network):
    classifier_name = "last"

    def __init__(self, settings, classes):
        super().__init__(settings)
        self.lift, self.last = nn.Linear(3, settings.width), nn.Linear(settings.width, classes)

    def features(self, batch):
        points = batch.points - batch.points.mean(1, keepdim=True)
        return points / points.norm(dim=-1).amax(1)[:, None, None]

    def forward_features(self, features):
        embeddings = self.lift(features).relu().amax(1)
        return NetworkOutput(self.last(embeddings), embeddings)

    def losses(self, batch, features, labels):
        logits = self.forward_features(features).logits
        loss = F.cross_entropy(logits, labels)
        return Losses(loss, {"class": loss}, logits)
