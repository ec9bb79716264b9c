"""The interface that all three networks share."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from pcstudio.models.ops.dispatch import for_geometry
from pcstudio.settings.architecture import Architecture


class Batch(NamedTuple):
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


class Output(NamedTuple):
    logits: Tensor | None
    embedding: Tensor
    ups: Tensor | None = None


class Losses(NamedTuple):
    total: Tensor
    terms: dict[str, Tensor]
    logits: Tensor | None


class Network(nn.Module, ABC):
    takes_padding = False
    clouds_at_once = 1
    """How many clouds keep a core's caches busy, and no more, when predicting."""

    @abstractmethod
    def describe(self, batch: Batch) -> Any:
        """The geometry that the layers read, as nested tuples of tensors. It has no parameters."""

    @abstractmethod
    def read(self, geometry: Any) -> Output: ...

    @abstractmethod
    def losses(self, batch: Batch, geometry: Any, labels: Tensor | None) -> Losses: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def geometry(self, batch: Batch) -> Any:
        """`describe` where the batch is, in float64 on the CPU, and then moved to the network."""
        points = for_geometry(batch.points)
        with torch.no_grad(), torch.autocast(points.device.type, enabled=False):
            described = self.describe(batch._replace(points=points, counts=batch.counts.long()))
        device = self.device
        return tree_map_only(Tensor, lambda t: (t.float() if t.is_floating_point() else t).to(device), described)

    def forward(self, batch: Batch) -> Output:
        return self.read(self.geometry(batch))


def build_network(architecture: Architecture, classes: int) -> Network:
    from pcstudio.models.dagcn.network import Dagcn
    from pcstudio.models.moment.network import Moment
    from pcstudio.models.riae.network import Riae

    if architecture.kind == "moment":
        return Moment(architecture, classes)
    return Dagcn(architecture, classes) if architecture.kind == "dagcn" else Riae(architecture)
