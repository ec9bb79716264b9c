"""The interface that every architecture's network has."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from pcstudio.models.architecture import Architecture
from pcstudio.models.ops.dispatch import for_geometry


class Batch(NamedTuple):
    """B clouds of N points."""

    points: Tensor
    """(B, N, 3), at any origin and scale."""
    counts: Tensor
    """(B,): how many of the N are real. Only a network that `takes_padding` reads it."""
    upright: Tensor
    """(B,) bool: the network is told that +z is up."""
    z_is_up: bool = True
    """+z really is up, whether told or not, so that there is a height to learn."""
    turns: Tensor | None = None
    """(B, 3, 3): the rotations that training gave the objects."""
    radii: Tensor | None = None
    """(B,): for a network that reads `true_size`, the metres in one length of `points`."""
    places: Tensor | None = None
    """(B, 2 + classes): for the same, each object's `place_row`."""
    normals: Tensor | None = None
    """(B, N, 3): for a network that `reads_normals`, unit vectors, or zero where they are to be estimated."""


class NetworkOutput[Array](NamedTuple):
    """What a network says of B clouds, as tensors or as arrays."""

    logits: Array | None
    """(B, classes); None from an auto-encoder."""
    embeddings: Array
    """(B, d)."""
    ups: Array | None = None
    """(B, 3) unit vectors, from a network that `predicts_up`."""


class Losses(NamedTuple):
    """One training step's loss, with the terms that the monitor plots."""

    total: Tensor
    terms: dict[str, Tensor]
    logits: Tensor | None


class Network(nn.Module, ABC):
    """Built as `Network(settings, classes)`, from its architecture's settings and the number of classes."""

    classifier_name: ClassVar[str | None] = None
    """The linear layer that has an output for each class, by its name in the state dict."""
    clouds_at_once = 1
    """How many clouds keep a core's caches busy, and no more, when predicting."""

    def __init__(self, settings: Architecture) -> None:
        super().__init__()
        self.traits = settings.traits

    @abstractmethod
    def features(self, batch: Batch) -> Any:
        """The geometry that the layers read, as nested tuples of tensors. It has no parameters."""

    @abstractmethod
    def forward_features(self, features: Any) -> NetworkOutput[Tensor]:
        """The layers."""

    @abstractmethod
    def losses(self, batch: Batch, features: Any, labels: Tensor | None) -> Losses:
        """`labels` is (B,), or None for a network that is not `supervised`."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def geometry(self, batch: Batch) -> Any:
        """`features` where the batch is, found in float64 on the CPU, and given in float32."""
        points = for_geometry(batch.points)
        with torch.no_grad(), torch.autocast(points.device.type, enabled=False):
            features = self.features(batch._replace(points=points, counts=batch.counts.long()))
        return tree_map_only(Tensor, lambda t: t.float() if t.is_floating_point() else t, features)

    def features_on_device(self, batch: Batch) -> Any:
        """`geometry`, moved to the network."""
        features, device = self.geometry(batch), self.device
        return features if batch.points.device == device else tree_map_only(Tensor, lambda t: t.to(device), features)

    def forward(self, batch: Batch) -> NetworkOutput[Tensor]:
        return self.forward_features(self.features_on_device(batch))


class AutoEncoder(Network):
    """A network that learns without labels."""

    @abstractmethod
    def reconstruct(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        """(B, d) -> (B, M, 3) clouds in the unit ball, and (B, 3, 64, 64) views from 0 to 1, blank where not drawn."""

    @abstractmethod
    def neighbours(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each point's (B, N, k) neighbours in space and in feature space, nearest first."""


def network_class(architecture: Architecture) -> Any:
    """The subclass of `Network` that the architecture names."""
    return resolve_name(architecture.network)


def build_network(architecture: Architecture, classes: int) -> Network:
    """With new weights, from torch's random state."""
    return network_class(architecture)(architecture, classes)
