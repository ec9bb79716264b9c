"""Each network's switches, those of the papers' ablations and of its loss included."""

from typing import Annotated, Literal

from pydantic import Field

from pcstudio.settings.base import Settings
from pcstudio.settings.names import VIEWS, View


class MomentSettings(Settings):
    kind: Literal["moment"] = "moment"
    label_smoothing: float = Field(0.2, ge=0, lt=1)
    """Share of the target spread over the other classes."""
    height_weight: float = Field(1.0, ge=0)
    """Weight of the loss that teaches which way is up."""
    heading_weight: float = Field(0.0, ge=0)
    """Weight of the loss that teaches where each part lies seen from above, for objects that all face one way."""


class RiaeSettings(Settings):
    kind: Literal["riae"] = "riae"
    neighbours: int = Field(64, ge=4, le=128)
    """Neighbours of a point, in space and in feature space."""
    non_local: bool = True
    """Add the features aggregated over neighbours in feature space."""
    origin_features: bool = True
    """Add the three pair features measured from the cloud's centre."""
    metric_loss: bool = True
    """Tie each point's features to its own cloud's code."""
    align: bool = True
    """Rebuild the PCA-aligned cloud rather than the cloud as given."""
    views: tuple[View, ...] = VIEWS
    """The 2D views that the decoder learns to draw."""
    chamfer: Literal["mean", "sum"] = "mean"
    """How the Chamfer distance is reduced over points."""
    reconstruction_weight: float = Field(3.0, ge=0)
    """Weight of the cloud and view losses against the metric loss."""


class DagcnSettings(Settings):
    kind: Literal["dagcn"] = "dagcn"
    neighbours: int = Field(20, ge=2, le=64)
    """Neighbours of a point, found anew in each layer."""
    dense_points: int = Field(0, ge=0, le=1024)
    """Below this many points, neighbours fall with the square root of the count; 0 keeps them fixed."""
    adaptive: bool = True
    """Weight each edge of the first two layers by a kernel made from that edge."""
    levels: int = Field(3, ge=1, le=8)
    """Levels of max pooling."""
    label_smoothing: float = Field(0.2, ge=0, lt=1)
    """Share of the target spread over the other classes; the paper uses none."""


Architecture = Annotated[MomentSettings | RiaeSettings | DagcnSettings, Field(discriminator="kind")]
