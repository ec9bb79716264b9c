"""Which way is up in a cloud, as a model is to be told it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, nearest_axis, up_vector
from pcstudio.models.card import ModelCard

AGREEING = np.cos(np.radians(35))
"""A predicted direction this close to an axis is that axis."""


@dataclass(frozen=True, eq=False)
class OrientedCloud:
    """A prepared cloud whose up direction is settled."""

    cloud: PreparedCloud
    up: Up | None
    predicted: bool = False
    """It was stood up by a prediction, on another direction than the model would have assumed."""


def assumed_up(card: ModelCard, up: Up | None) -> Up | None:
    """The card's axis where none is given. A model that was taught without one ignores any."""
    if card.teaching and not card.up:
        return None
    return card.up if up is None else up


def orient(
    card: ModelCard, cloud: PreparedCloud, up: Up | None, predict_up: Callable[[PreparedCloud], np.ndarray]
) -> OrientedCloud:
    """The given direction, else the file's, else a predicted one for a model that `finds_up`, else the card's."""
    known = cloud.up if up is None else up
    # Programs that work z up often write a y-up format without turning anything, so that axis is checked.
    if up is None and cloud.up != "z" and not card.teaching:
        usual = known or card.up or "z"
        if card.finds_up and (found := predict_up(cloud)) @ up_vector(usual) < AGREEING:
            axis = nearest_axis(found)
            return OrientedCloud(cloud, axis if found @ up_vector(axis) > AGREEING else found, predicted=True)
        if known and card.invariant and card.predicts_up and predict_up(cloud) @ up_vector(usual) < AGREEING:
            known = None
    return OrientedCloud(cloud, assumed_up(card, known))
