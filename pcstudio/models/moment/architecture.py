"""moment's settings, traits and recipes."""

from typing import Literal

from pydantic import Field

from pcstudio.models.architecture import Architecture, Recipes, Traits

_SCANS = {"stretch": 0.3, "jitter": 0.02, "told_up": 0.3, "thinned": 0.15, "cut": 0.1, "scanned": 0.15}
_TUNED = {"epochs": 50, "batch_size": 128, "learning_rate": 8e-3, "weight_decay": 0.3, **_SCANS}


class MomentSettings(Architecture):
    """A classifier over features that no rotation changes."""

    network = "pcstudio.models.moment.network:Moment"
    traits = Traits(invariant=True, predicts_up=True, takes_padding=True, fast=True, distils=True)
    recipes = Recipes(
        tuned=_TUNED,
        long=_TUNED | {"epochs": 93},
        # Few objects show few ways of being hidden, so more of them are made up.
        few_objects={"thinned": 0.4, "cut": 0.35, "holed": 0.2, "scanned": 0.3},
        # Few data sets have their objects all facing one way, even if the starting weights' had.
        fine_tune={"heading_weight": 0},
    )

    kind: Literal["moment"] = "moment"
    label_smoothing: float = Field(0.2, ge=0, lt=1)
    """Share of the target spread over the other classes."""
    height_weight: float = Field(1.0, ge=0)
    """Weight of the loss that teaches which way is up."""
    heading_weight: float = Field(0.0, ge=0)
    """Weight of the loss that teaches where each part lies seen from above, for objects that all face one way."""
