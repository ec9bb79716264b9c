"""Joins patches into objects, the surest joins first, so that doubtful ones are judged between larger pieces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcstudio.scenes.mlp import Mlp
from pcstudio.scenes.pieces import Contacts, Pieces, pair_features
from pcstudio.scenes.surfaces import components

ODDS = (4.0, 3.0, 2.2, 1.5, 1.0, 0.5, 0.0, -0.5, -1.0, -1.6, -2.3)
"""At each stage, the least log odds of being one object at which two pieces are joined."""
MOST_ROUNDS = 14
CHUNK = 20_000

Judge = Callable[[Pieces, Contacts, np.ndarray, np.ndarray], np.ndarray]
"""Log odds for some rows of the contacts. The last argument is each patch's piece."""


@dataclass(frozen=True)
class Stage:
    """The pieces when joining has stopped at one of ODDS, and the log odds of each contact that is left."""

    groups: np.ndarray
    """Each patch's piece."""
    pieces: Pieces
    contacts: Contacts
    odds: np.ndarray


def judge_by(network: Mlp) -> Judge:
    """Judges contacts by a network over their `pair_features`."""

    def judge(pieces: Pieces, contacts: Contacts, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        parts = np.array_split(rows, len(rows) // CHUNK + 1)
        return np.concatenate([network(pair_features(pieces, contacts, part))[:, 0] for part in parts])

    return judge


def join(pieces: Pieces, contacts: Contacts, judge: Judge) -> Iterator[Stage]:
    """A stage for each of ODDS."""
    groups = np.arange(len(pieces))
    odds = judge(pieces, contacts, np.arange(len(contacts.gap)), groups)
    for least in ODDS:
        for _ in range(MOST_ROUNDS):
            merged = _best_joins(pieces.area, contacts, odds, least)
            if merged is None:
                break
            untouched = np.bincount(merged) == 1
            first, second = merged[contacts.first], merged[contacts.second]
            kept = untouched[first] & untouched[second]
            kept_odds = odds[kept][np.lexsort((np.maximum(first, second)[kept], np.minimum(first, second)[kept]))]
            groups, pieces, contacts = merged[groups], pieces.joined(merged), contacts.joined(merged)
            same = untouched[contacts.first] & untouched[contacts.second]
            odds = np.empty(len(same))
            odds[same] = kept_odds
            odds[~same] = judge(pieces, contacts, np.flatnonzero(~same), groups)
        yield Stage(groups, pieces, contacts, odds)


def _best_joins(area: np.ndarray, contacts: Contacts, odds: np.ndarray, least: float) -> np.ndarray | None:
    """New numbers for the pieces. Two join if each is the other's best, or if one is a scrap beside its best."""
    likely = np.flatnonzero(odds > least)
    if not len(likely):
        return None
    likely = likely[np.argsort(-odds[likely], kind="stable")]
    ends = np.column_stack([contacts.first[likely], contacts.second[likely]])
    chosen = []
    for attempt in range(3):
        rank = np.arange(len(ends))
        best = np.full(len(area), len(ends))
        np.minimum.at(best, ends.ravel(), rank.repeat(2))
        is_best = best[ends] == rank[:, None]
        scrap = is_best & (area[ends] < 0.12 * area[ends[:, ::-1]])
        chosen.append(ends[is_best.all(1) | (scrap.any(1) & (attempt == 0))])
        busy = np.zeros(len(area), bool)
        busy[chosen[-1]] = True
        ends = ends[~busy[ends].any(1)]
    first, second = np.concatenate(chosen).T
    return components(first, second, len(area))
