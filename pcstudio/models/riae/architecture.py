"""riae's settings, traits and recipes."""

from typing import Literal

from pydantic import Field

from pcstudio.models.architecture import Architecture, Recipes, Traits
from pcstudio.settings.names import VIEWS, View

_ADAM = {"batch_size": 16, "optimiser": "adam", "learning_rate": 1e-4, "weight_decay": 0}
_SCHEDULE = {"epochs": 200, "schedule": "steps", "warm_up": 0}
_LOSS = {"chamfer": "sum", "reconstruction_weight": 1}
# The encoder cannot see a turn, so without `align` a turned cloud would be a target that it cannot know.
_AS_STORED = {"rotation": "none"}


class RiaeSettings(Architecture):
    """The auto-encoder of Liu et al. 2023, with the switches of that paper's ablations."""

    network = "pcstudio.models.riae.network:Riae"
    traits = Traits(invariant=True, supervised=False, reads_normals=True)
    recipes = Recipes(
        tuned=_AS_STORED | {"epochs": 68, "stretch": 0.1, "jitter": 0.01},
        paper=_AS_STORED | _ADAM | _SCHEDULE | _LOSS | {"validation": 0, "file_normals": 0.8},
    )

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
