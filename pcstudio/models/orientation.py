"""Which way is up in a cloud, as a model is to be told it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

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


def orient(
    card: ModelCard, clouds: Sequence[PreparedCloud], ups: Sequence[Up | None], ask_model: Ask, ask_predictor: Ask
) -> list[OrientedCloud]:
    """The given direction, else the file's, else a predicted one for a model that `finds_up`, else the card's."""
    pairs = list(zip(clouds, ups, strict=True))
    oriented = [OrientedCloud(cloud, assumed_up(card, cloud.up if up is None else up)) for cloud, up in pairs]
    # Programs that work z up often write a y-up format without turning anything, so that axis is checked.
    checks_any, checks_stated = card.traits.true_size or card.finds_up, card.invariant and card.predicts_up
    rows = [
        row
        for row, (cloud, up) in enumerate(pairs)
        if up is None and cloud.up != "z" and not card.teaching and (checks_any or (cloud.up and checks_stated))
    ]
    if doubted := [clouds[row] for row in rows]:
        found = (
            _z_or_y(doubted, ask_model) if card.traits.true_size else _checked(card, doubted, ask_model, ask_predictor)
        )
        for row, better in zip(rows, found, strict=True):
            oriented[row] = better or oriented[row]
    return oriented


def _z_or_y(clouds: list[PreparedCloud], ask_model: Ask) -> Sequence[OrientedCloud]:
    """For a model that doubts whatever lies on its side: the usual axis, unless the other is far better."""
    chosen = [OrientedCloud(cloud, cloud.up or "z") for cloud in clouds]
    to_beat = ask_model(chosen).probabilities.max(1) * SIDEWAYS_ODDS
    if len(rows := np.flatnonzero(to_beat <= 1)):
        others = [OrientedCloud(clouds[row], "y" if chosen[row].up == "z" else "z", predicted=True) for row in rows]
        for row, other, confidence in zip(rows, others, ask_model(others).probabilities.max(1), strict=True):
            if confidence > to_beat[row]:
                chosen[row] = other
    return chosen


class _Doubt(NamedTuple):
    """A cloud whose predicted up direction is far from the usual axis."""

    cloud: PreparedCloud
    usual: SignedAxis
    found: np.ndarray
    believed: dict[str, float]
    """The predictor's probability of each class."""


def _checked(
    card: ModelCard, clouds: list[PreparedCloud], ask_model: Ask, ask_predictor: Ask
) -> Sequence[OrientedCloud | None]:
    """None where the usual axis stands."""
    any_pose = ask_predictor([OrientedCloud(cloud, None) for cloud in clouds])
    doubts = {}
    for row, found in enumerate(() if any_pose.ups is None else any_pose.ups):
        if found @ up_vector(usual := clouds[row].up or card.up or "z") < AGREEING:
            believed = dict(zip(any_pose.classes, any_pose.probabilities[row], strict=True))
            doubts[row] = _Doubt(clouds[row], usual, found, believed)
    if card.finds_up:
        better = dict(zip(doubts, _better_ups(list(doubts.values()), ask_model), strict=True))
    else:
        better = {row: OrientedCloud(clouds[row], assumed_up(card, None)) for row in doubts}
    return [better.get(row) for row in range(len(clouds))]


def _better_ups(doubts: list[_Doubt], ask_model: Ask) -> list[OrientedCloud | None]:
    """The direction under which the model best agrees with the predictor's class, unless that is the usual one.

    The predicted direction alone is far off for one upright object in eight, and for most lidar scans.
    """

    def agreements(tried: list[tuple[_Doubt, Up]]) -> Iterator[float]:
        answers = ask_model([OrientedCloud(doubt.cloud, up) for doubt, up in tried])
        for (doubt, _), probabilities in zip(tried, answers.probabilities, strict=True):
            yield probabilities @ [doubt.believed.get(name, 0) for name in answers.classes]

    def others(doubt: _Doubt, as_it_lies: float) -> list[Up]:
        axes: set[SignedAxis] = {"y", "z", nearest_axis(doubt.found)}
        settled = as_it_lies > 0.5 * np.square(list(doubt.believed.values())).sum()
        return [] if settled else [*sorted(axes - {doubt.usual}), doubt.found]

    lying = list(agreements([(doubt, doubt.usual) for doubt in doubts])) if doubts else []
    candidates = list(map(others, doubts, lying))
    stood = agreements([(doubt, up) for doubt, ups in zip(doubts, candidates, strict=True) for up in ups])
    better: list[OrientedCloud | None] = []
    for doubt, as_it_lies, ups in zip(doubts, lying, candidates, strict=True):
        odds = np.array([USUAL_ODDS * as_it_lies, *islice(stood, len(ups))])
        odds[-1] *= OBLIQUE_ODDS
        best = (odds * np.exp([0.5 * doubt.found @ up_vector(up) for up in (doubt.usual, *ups)])).argmax()
        better.append(OrientedCloud(doubt.cloud, ups[best - 1], predicted=True) if best else None)
    return better
