"""dagcn's settings, traits and recipes."""

from typing import Literal

from pydantic import Field

from pcstudio.models.architecture import Architecture, Recipes, Traits

_SGD = {"optimiser": "sgd", "learning_rate": 0.1, "weight_decay": 0, "warm_up": 0, "final_rate": 0.01}
_BOTH = {"stretch": 0.3, "unsmoothed_refinement": True}


class DagcnSettings(Architecture):
    """The graph network of Zhou et al. 2024, with the switches of that paper's ablations."""

    network = "pcstudio.models.dagcn.network:Dagcn"
    traits = Traits(invariant=False)
    recipes = Recipes(
        tuned=_BOTH | {"epochs": 66},
        paper=_BOTH | _SGD | {"epochs": 250, "jitter": 0.01, "label_smoothing": 0, "validation": 0},
    )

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
    unsmoothed_refinement: bool = False
    """The refinement loss compares the levels without label smoothing, which would leave it almost no gradient."""
