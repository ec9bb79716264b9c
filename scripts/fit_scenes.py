"""Fits the networks in resources/scenes on generated scenes.

    python -m scripts.fit_scenes overview MODELNET40_FOLDER
    python -m scripts.fit_scenes joining MODELNET40_FOLDER

Seeds start at 1,000,000, so that tests and benchmarks see other scenes.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import nn

from pcstudio.geometry.rotation import random_rotation
from pcstudio.scenes.joining import join
from pcstudio.scenes.mlp import FOLDER, Mlp
from pcstudio.scenes.overview import look_over
from pcstudio.scenes.patches import SPRAWL, cut_patches
from pcstudio.scenes.pieces import Contacts, Pieces, pair_features
from pcstudio.scenes.standing import find_standing
from synthetic import grounds, rooms
from synthetic.furniture import Models, read_models
from synthetic.scanning import Known, sampled, untidy

FIRST_SEED = 1_000_000


def fit(
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    widths: list[int],
    epochs: int,
    blur: float = 0.22,
    criterion: Callable = nn.functional.binary_cross_entropy_with_logits,
) -> Mlp:
    """By default, a weighted logistic loss on each column of targets. Noise keeps it from trusting any one input."""
    torch.manual_seed(0)
    some = features[:: len(features) // 100_000 + 1].astype(np.float32)
    mean, deviation = some.mean(0), some.std(0) + 1e-3
    x, shift, scale = (torch.from_numpy(values) for values in (features, mean, deviation))
    y, w = torch.from_numpy(targets).float(), torch.from_numpy(weights / weights.mean()).float()
    sizes = [x.shape[1], *widths, y.shape[1]]
    linears = [nn.Linear(*pair) for pair in pairwise(sizes)]
    model = nn.Sequential(*[layer for linear in linears for layer in (linear, nn.ReLU())][:-1])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=epochs * (len(x) // 512 + 1))
    noise = blur * torch.randn(8192, x.shape[1])
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(512):
            start = int(torch.randint(len(noise) - 512, ()))
            logits = model((x[batch].float() - shift) / scale + noise[start : start + len(batch)])
            loss = criterion(logits, y[batch], w[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    layers = [torch.cat([linear.weight.T, linear.bias[None]]).detach().numpy() for linear in linears]
    layers[0][:-1] /= deviation[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Mlp(layers)


def save(name: str, network: Mlp) -> None:
    np.savez(FOLDER / f"{name}.npz", *network.layers)


def overview_examples(scene: Known, kind: str, rng: np.random.Generator) -> Iterator[tuple]:
    """Features, targets (is the ground, is a scene, is indoors) and weights for the planes of a few variants."""
    variants = [scene if rng.random() < 0.6 else sampled(scene, int(np.exp(rng.uniform(7.3, 10))), rng)]
    if rng.random() < 0.4 or kind in ("yard", "street", "tabletop"):
        variants.append(untidy(scene, rng))
    if kind == "street" or (kind == "room" and rng.random() < 0.25):
        variants.append(untidy(scene, rng, neighbours=rng.integers(1, 4)))
    for variant in variants:
        if len(variant.points) > 1200 and variant.instances.any():
            yield from plane_examples(variant, kind, rng)


def plane_examples(scene: Known, kind: str, rng: np.random.Generator) -> Iterator[tuple]:
    turn = np.eye(3) if rng.random() < 0.3 else random_rotation(rng, "z" if rng.random() < 0.3 else "SO3")
    overview, is_scene = look_over(scene.points @ turn.T), kind != "single"
    points, bare = scene.points[:4000], scene.instances[:4000] == 0
    for plane, features in zip(overview.planes, overview.features, strict=True):
        heights = plane.heights(points @ turn.T - overview.centre) / overview.spacing
        on_it = np.abs(heights) < 0.45
        ground = is_scene and plane.normal @ turn[:, 2] > 0.94 and on_it.any()
        if ground and kind in ("yard", "street"):
            ground = bare[on_it].mean() > 0.5 and (heights[~bare] > 0).sum() > 0.6 * (~bare).sum()
        elif ground:  # Floors and tabletops lie at z = 0.
            ground = abs(np.median(points[on_it, 2])) < overview.spacing
        weight = 1 if ground else 0.2 if is_scene else 0.4
        yield features, (ground, is_scene, kind in ("room", "building")), (is_scene, weight, weight * is_scene)


def overview_scenes(models: Models, scanned_rooms: Iterable[Known]) -> Iterator[tuple[Known, str]]:
    """With each room come single objects, and now and then a building or a scene of another kind."""
    recent: list[Known] = []
    for number, room in enumerate(scanned_rooms):
        seed, rng = FIRST_SEED + 3 * number, np.random.default_rng(number)
        yield room, "room"
        if len(recent := [*recent[-5:], room]) == 6 and number % 4 == 0:
            yield rooms.building(recent[: rng.integers(2, 7)], rng), "building"
        make = (grounds.yard, grounds.tabletop, grounds.street, rooms.frame)[number % 4]
        yield make(seed, models), "room" if make is rooms.frame else make.__name__
        yield from ((grounds.single(seed + extra, models), "single") for extra in range(3))


def fit_overview(models: Models, scanned_rooms: Iterable[Known]) -> None:
    rng = np.random.default_rng(0)
    examples = [row for scene in overview_scenes(models, scanned_rooms) for row in overview_examples(*scene, rng)]
    columns = (np.array(column, np.float32) for column in zip(*examples, strict=True))
    save("overview", fit(*columns, [96, 48], epochs=40, blur=0.35))


@dataclass(frozen=True)
class Lesson:
    """A scene's patches, and how many points of each known object (column 0: of walls and ground) are in each."""

    pieces: Pieces
    contacts: Contacts
    members: csr_array

    def shares(self, groups: np.ndarray) -> np.ndarray:
        pooling = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
        counts = (pooling @ self.members).toarray()
        return counts / counts.sum(1, keepdims=True)


def lesson(scene: Known, rng: np.random.Generator) -> Lesson | None:
    """Sizes are stretched a little, since real furniture varies more than generated furniture does."""
    stretch = np.exp(rng.normal(0, 0.05, 3) + rng.normal(0, 0.05)) * (1 if rng.random() < 0.88 else rng.uniform(8, 15))
    overview = look_over(points := scene.points * stretch)
    standing = find_standing(points, overview.holds(points), overview, overview.ground(np.array([0.0, 0, 1])), None)
    if len(standing.points) < 100:
        return None
    patches, pieces, contacts = cut_patches(standing)
    if "chair" in scene.kinds and rng.random() < 0.25:  # A room may be one of many in a building.
        pieces.scene[SPRAWL] = rng.uniform(4, 12)
    above = standing.cells >= 0
    members = csr_array((np.ones(above.sum()), (patches[standing.cells[above]], scene.instances[above])))
    return Lesson(pieces, contacts, members)


def lessons(models: Models, seeds: range) -> list[Lesson]:
    makers = [rooms.room] * 8 + [grounds.yard] * 2 + [grounds.street, grounds.tabletop]
    made = (lesson(makers[seed % len(makers)](seed, models), np.random.default_rng(seed)) for seed in seeds)
    return [one for one in made if one]


def play(lesson: Lesson, network: Mlp | None, rng: np.random.Generator) -> tuple[list[np.ndarray], ...]:
    """Joins a scene as the network would, or by the blurred truth. Returns examples of pairs and of single pieces."""
    pairs, singles = [], []

    def judge(pieces: Pieces, contacts: Contacts, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        shares, first, second = lesson.shares(groups), contacts.first[rows], contacts.second[rows]
        same = (shares[first] * shares[second]).sum(1) / np.maximum(shares[first].max(1), shares[second].max(1))
        features = pair_features(pieces, contacts, rows)
        odds = network(features)[:, 0] if network else 7 * same - 4 + rng.normal(0, 1, len(rows))
        # A mistake costs in proportion to the smaller piece, and pairs of bare wall teach little.
        stake = np.minimum(pieces.area[first], pieces.area[second]) * (1.1 - shares[first, 0] * shares[second, 0])
        drawn = rng.random(len(rows)) < np.sqrt(stake) * np.where(stake > 0.1, 0.5, 0.15)
        pairs.append((features[drawn].astype(np.float16), same[drawn, None], np.ones((drawn.sum(), 1))))
        return odds

    for stage in list(join(lesson.pieces, lesson.contacts, judge))[3::3]:
        weights = np.sqrt(np.minimum(stage.pieces.area, 2))[:, None]
        singles.append((stage.pieces.features, lesson.shares(stage.groups)[:, :1], weights))
    return stacked(pairs), stacked(singles)


def stacked(examples: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(column) for column in zip(*examples, strict=True)]


def fit_joining(course: list[Lesson]) -> None:
    """Each round learns from the pieces that the last round's network makes, its mistakes included."""
    rng, network, pairs = np.random.default_rng(0), None, []
    for part, epochs in ((course[::8], 3), (course[1::3], 4), (course, 8)):
        played = [play(one, network, rng) for one in part]
        pairs = [*pairs[-1:], stacked(pair for pair, _ in played)]
        network = fit(*stacked(pairs), [160, 64], epochs)
    save("joining", network)
    save("structure", fit(*stacked(single for _, single in played), [64, 32], epochs=12))


if __name__ == "__main__":
    stored = read_models(Path(sys.argv[2]))
    if sys.argv[1] == "overview":
        fit_overview(stored, (rooms.room(FIRST_SEED + seed, stored) for seed in range(700)))
    else:
        fit_joining(lessons(stored, range(FIRST_SEED, FIRST_SEED + 600)))
