"""outdoor's layers."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.geometry.place import OUTDOOR_CLASSES
from pcstudio.models.network import Batch, Losses, Network, NetworkOutput
from pcstudio.models.outdoor.architecture import OutdoorSettings
from pcstudio.models.true_size.features import Boxed, boxed
from pcstudio.models.true_size.network import TrueSize

SHRINK = 3.0
"""`TrueSize` measures furniture, and what stands outdoors is about this much larger."""
RADII = (0.1, 60.0)
"""The RMS radius of any such object, in metres. Outside it, every class is as likely."""
LOOK_ALIKES = (("fence", "building"), ("truck", "building"), ("fence", "shrub"))
"""Alone, the foot of a facade or a clipped hedge has the first's form, so in a scene its points' classes decide."""


class OutdoorFeatures(NamedTuple):
    """Of B objects."""

    boxed: Boxed
    radii: Tensor
    votes: Tensor


class Outdoor(Network):
    """logits = log p(true size and form) + log p(its points' classes): (B, N, 3) -> (B, 256) -> (B, classes)."""

    classifier_name = "by_size.heads.0"
    clouds_at_once = 32
    look_alikes: Tensor

    def __init__(self, settings: OutdoorSettings, classes: int) -> None:
        super().__init__(settings)
        self.by_size = TrueSize(classes)
        look_alikes = torch.eye(classes, device="cpu")
        for pair in LOOK_ALIKES if classes == len(OUTDOOR_CLASSES) else ():
            look_alikes[tuple(map(OUTDOOR_CLASSES.index, pair))] = 1
        self.register_buffer("look_alikes", look_alikes, persistent=False)

    def features(self, batch: Batch) -> OutdoorFeatures:
        assert batch.radii is not None and batch.places is not None
        shrunk = batch.points * batch.radii[:, None, None] / SHRINK
        return OutdoorFeatures(boxed(shrunk.float(), batch.counts), batch.radii, batch.places[:, 2:])

    def forward_features(self, features: OutdoorFeatures) -> NetworkOutput[Tensor]:
        shape, radii, votes = features
        logits, embeddings = self.by_size.facing_any_way(shape, torch.full_like(radii[:, None], torch.nan))
        plausible = (radii > RADII[0]) & (radii < RADII[1])
        logits = logits * torch.where(plausible, 1, 0.02)[:, None]
        in_scene = (logits.softmax(1) @ self.look_alikes + 1e-9).log() + votes
        return NetworkOutput(torch.where(votes.any(1, keepdim=True), in_scene, logits), embeddings)

    def losses(self, batch: Batch, features: OutdoorFeatures, labels: Tensor | None) -> Losses:
        logits = self.forward_features(features).logits
        assert labels is not None and logits is not None
        return Losses(loss := F.cross_entropy(logits, labels), {"class": loss}, logits)
