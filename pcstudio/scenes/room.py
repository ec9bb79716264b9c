"""Splitting a room at true scale. A graph network classes its patches and helps to join them; a second network then
judges each piece: what is it, and is it one whole object?
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file

from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.models.device import run_on
from pcstudio.scenes.grouping import Verdicts
from pcstudio.scenes.joining import CHUNK, Stage, join
from pcstudio.scenes.mlp import FOLDER, shipped
from pcstudio.scenes.patches import LEAST_SPRAWL, SPRAWL
from pcstudio.scenes.pieces import Contacts, Pieces, pair_features, soft
from pcstudio.scenes.room_graph import RoomGraph
from pcstudio.scenes.room_network import RoomNetwork
from pcstudio.scenes.voxels import group_sums

WEIGHTS = FOLDER / "room.safetensors"
SUREST = 4.0
"""No contact's log odds count for more than this, so that a few cannot outvote the rest."""
TRUST = (0.3, 0.2, 0.6)
"""In the log odds of a join: by the pieces' shapes, as in any scene; along their border; and by a network told all."""

Watch = Callable[[np.ndarray, Pieces, np.ndarray, np.ndarray, np.ndarray], None]
"""Takes the pairs' features, the pieces, each pair's two ends, and each patch's piece."""


@cache
def shipped_network(device: torch.device) -> RoomNetwork:
    """Its classes are INDOOR_CLASSES, and then structure."""
    with torch.device("meta"):
        network = RoomNetwork(len(INDOOR_CLASSES) + 1)
    network.load_state_dict({name: tensor.float() for name, tensor in load_file(WEIGHTS).items()}, assign=True)
    return network.to(device).eval()


@dataclass(frozen=True)
class Reading:
    """What the graph network says of a room's patches."""

    pieces: Pieces
    contacts: Contacts
    """With two more sums: a weight, and the weighted log odds of one object."""
    classes: np.ndarray
    """Each patch's probabilities of INDOOR_CLASSES, and then of being structure."""
    votes: np.ndarray
    """Where in the plan each patch takes its object's centre to be."""

    def stages(self, trust: Sequence[float] = TRUST, watch: Watch | None = None) -> Iterator[Stage]:
        """Joins by a weighted sum of three log odds. `watch` is shown every pair that is judged."""
        answers = np.hstack([self.classes, self.votes]) * self.pieces.area[:, None]

        def judge(pieces: Pieces, contacts: Contacts, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
            means, plain = (
                group_sums(answers, groups) / pieces.area[:, None],
                replace(contacts, sums=contacts.sums[:, :-2]),
            )
            odds = []
            for some in np.array_split(rows, len(rows) // CHUNK + 1):
                shapes, told = pair_features(pieces, plain, some), _pair_answers(means, pieces, contacts, some)
                both = np.hstack([shapes, told], dtype=np.float32)
                informed = trust[2] * shipped("room_joining")(both)[:, 0] if trust[2] else 0
                odds.append(trust[0] * shipped("joining")(shapes)[:, 0] + trust[1] * told[:, 0] + informed)
                if watch:
                    watch(both, pieces, contacts.first[some], contacts.second[some], groups)
            return np.concatenate(odds)

        return join(self.pieces, self.contacts, judge)

    def features(self, stage: Stage) -> np.ndarray:
        """A row for each of the stage's pieces: its shape, its patches' answers, and how it meets its neighbours."""
        pieces, contacts = stage.pieces, stage.contacts
        squares = np.column_stack([np.square(values).sum(1) for values in (self.classes, self.votes)])
        sums = group_sums(np.hstack([self.classes, self.votes, squares]) * self.pieces.area[:, None], stage.groups)
        classes, votes, squares = np.split(sums / pieces.area[:, None], [-4, -2], axis=1)
        scatter = np.sqrt(np.abs(squares - np.column_stack([np.square(values).sum(1) for values in (classes, votes)])))
        astray = np.linalg.norm(votes - pieces.shape[:, 1:3] / pieces.area[:, None], axis=1)

        own, other = np.append(contacts.first, contacts.second), np.append(contacts.second, contacts.first)
        alike = np.sqrt(classes[own] * classes[other]).sum(1)
        likely = 1 / (1 + np.exp(-np.tile(stage.odds, 2).clip(-20, 20)))
        close = np.exp(-np.linalg.norm(votes[own] - votes[other], axis=1) / 0.3)
        larger = np.minimum(pieces.area[other] / pieces.area[own], 3)
        border = np.tile(contacts.sums[:, 1], 2) / np.sqrt(pieces.area[own])
        kin = np.column_stack([likely, alike * close, alike * likely, alike, classes[other, -1]])
        around = np.zeros((len(pieces), 2 * kin.shape[1]))
        np.add.at(around, own, np.hstack([kin * larger[:, None] / 4, kin * border[:, None]]))
        own_answers = [np.sqrt(classes), classes.max(1), soft(scatter), soft(astray)]
        return np.column_stack([pieces.features[:, : -len(pieces.scene)], *own_answers, soft(around)])

    def judged(self, stage: Stage) -> Verdicts:
        """What the second network says of the stage's pieces."""
        logits = torch.from_numpy(shipped("pieces")(self.features(stage)))
        return Verdicts(logits[:, 0].sigmoid().clamp(max=0.999).numpy(), logits[:, 1:].softmax(1).numpy())


def _pair_answers(means: np.ndarray, pieces: Pieces, contacts: Contacts, rows: np.ndarray) -> np.ndarray:
    """The mean log odds along each border, and then how the classes and votes of the two sides compare."""
    first, second = contacts.first[rows], contacts.second[rows]
    swap = pieces.area[first] < pieces.area[second]
    large, small = means[np.where(swap, second, first)], means[np.where(swap, first, second)]
    one, other = np.sqrt(large[:, :-2]), np.sqrt(small[:, :-2])
    apart = soft(np.linalg.norm((large - small)[:, -2:], axis=1))
    return np.column_stack([contacts.sums[rows, -1] / contacts.sums[rows, -2], (one * other).sum(1), apart, one, other])


def read_room(
    graph: RoomGraph, pieces: Pieces, contacts: Contacts, network: RoomNetwork | None = None, device: str = "cpu"
) -> Reading:
    """By the shipped network, unless another is given."""

    def answer(on: torch.device) -> list[torch.Tensor]:
        return [part.cpu() for part in (network or shipped_network(on))(*(torch.from_numpy(x).to(on) for x in graph))]

    logits, votes, odds = run_on(device, answer)
    weights = np.sqrt(contacts.sums[:, 1])
    sums = np.column_stack([contacts.sums, weights, weights * odds.numpy().clip(-SUREST, SUREST)])
    # Whether a room is one of many has no bearing on its furniture.
    pieces = replace(pieces, scene=np.where(np.arange(len(pieces.scene)) == SPRAWL, LEAST_SPRAWL, pieces.scene))
    return Reading(pieces, replace(contacts, sums=sums), logits.softmax(1).numpy(), votes.numpy().astype(float))
