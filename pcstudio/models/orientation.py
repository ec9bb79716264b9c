"""Which way is up in a cloud, as a model is to be told it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.geometry.rotation import Up, nearest_axis, up_vector
from pcstudio.models.answers import Answers
from pcstudio.models.card import ModelCard
from pcstudio.settings.names import SignedAxis

AGREEING = np.cos(np.radians(25))
"""A predicted direction this close to an axis confirms it."""
USUAL_ODDS, OBLIQUE_ODDS = 2.0, 0.8
"""How likely the usual axis is to be up, and a direction that is no axis, against any other axis."""
SIDEWAYS_ODDS = 3.0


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


Ask = Callable[[list[OrientedCloud]], Answers]


def orient(card: ModelCard, cloud: PreparedCloud, up: Up | None, ask_model: Ask, ask_predictor: Ask) -> OrientedCloud:
    """The given direction, else the file's, else a predicted one for a model that `finds_up`, else the card's."""
    known = cloud.up if up is None else up
    if card.traits.true_size and up is None and cloud.up != "z" and not card.teaching:
        return _z_or_y(cloud, ask_model)
    # Programs that work z up often write a y-up format without turning anything, so that axis is checked.
    checked = card.finds_up or (known is not None and card.invariant and card.predicts_up)
    if up is None and cloud.up != "z" and checked and not card.teaching:
        usual, any_pose = cloud.up or card.up or "z", ask_predictor([OrientedCloud(cloud, None)])
        if any_pose.ups is not None and any_pose.ups[0] @ up_vector(usual) < AGREEING:
            if not card.finds_up:
                known = None
            elif (better := _better_up(cloud, usual, any_pose, ask_model)) is not None:
                return OrientedCloud(cloud, better, predicted=True)
    return OrientedCloud(cloud, assumed_up(card, known))


def _z_or_y(cloud: PreparedCloud, ask_model: Ask) -> OrientedCloud:
    """For a model that doubts whatever lies on its side: the usual axis, unless the other is far better."""
    usual = OrientedCloud(cloud, cloud.up or "z")
    other = OrientedCloud(cloud, "y" if usual.up == "z" else "z", predicted=True)
    if (confidence := ask_model([usual]).probabilities.max()) * SIDEWAYS_ODDS > 1:
        return usual
    return other if ask_model([other]).probabilities.max() > confidence * SIDEWAYS_ODDS else usual


def _better_up(cloud: PreparedCloud, usual: SignedAxis, any_pose: Answers, ask_model: Ask) -> Up | None:
    """The direction under which the model best agrees with the predictor's class, unless that is the usual one.

    The predicted direction alone is far off for one upright object in eight, and for most lidar scans.
    """
    assert any_pose.ups is not None
    found, believed = any_pose.ups[0], dict(zip(any_pose.classes, any_pose.probabilities[0], strict=True))

    def agreement(ups: Sequence[Up]) -> np.ndarray:
        answers = ask_model([OrientedCloud(cloud, up) for up in ups])
        return answers.probabilities @ [believed.get(name, 0) for name in answers.classes]

    if (as_it_lies := agreement([usual])[0]) > 0.5 * np.square(any_pose.probabilities).sum():
        return None
    axes: set[SignedAxis] = {"y", "z", nearest_axis(found)}
    others: list[Up] = [*sorted(axes - {usual}), found]
    odds = np.r_[USUAL_ODDS * as_it_lies, agreement(others)]
    odds[-1] *= OBLIQUE_ODDS
    best = (odds * np.exp([0.5 * found @ up_vector(up) for up in (usual, *others)])).argmax()
    return others[best - 1] if best else None
