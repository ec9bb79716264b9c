"""Fits the networks that split a room: the graph network over patches, and those that judge joins and pieces."""

from collections.abc import Sequence
from dataclasses import astuple
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

from pcstudio.geometry.place import INDOOR_CLASSES
from pcstudio.scenes.overview import look_over
from pcstudio.scenes.patches import cut_patches
from pcstudio.scenes.pieces import Contacts, Pieces
from pcstudio.scenes.room import WEIGHTS, read_room
from pcstudio.scenes.room_graph import COLOUR, RoomGraph, room_graph
from pcstudio.scenes.room_network import RoomNetwork
from pcstudio.scenes.standing import find_standing
from pcstudio.scenes.surfaces import Plane
from pcstudio.scenes.voxels import group_means, group_sums
from pcstudio.training.optimisers import Muon
from scripts.fit_indoor.stock import ROOMS, Stock, label_of
from scripts.fit_scenes import fit, save, stacked
from scripts.true_size import sixteen_bits
from synthetic.scanning import waves

STEPS = 22_000
STRUCTURE = len(INDOOR_CLASSES)
NOISE, PIECE_NOISE = 0.25, 0.45
"""On the standardised features. Pieces are judged from a blurrier view, since real rooms are read less well."""
FEWEST_PATCHES = 40
FIRST_TRUST = (0.6, 0.6, 0)
"""Joins rooms before there is a network that is told all."""


class Lesson(NamedTuple):
    """A room's patches with their answers."""

    graph: RoomGraph
    """In half precision."""
    pieces: Pieces
    contacts: Contacts
    shares: np.ndarray
    """(patches, 1 + objects): how much of each patch is structure, and how much is each object."""
    labels: np.ndarray
    """Of the same columns."""


def lesson(stock: Stock, number: int) -> Lesson:
    """Sizes are stretched a little, and now and then the floor is warped beyond what the ground can follow."""

    def make() -> list[np.ndarray]:
        (scene, colors), rng = stock.room(number), np.random.default_rng(number)
        points = scene.points * np.exp(rng.normal(0, 0.035, 3) + rng.normal(0, 0.02))
        points[:, 2] += waves(points * (1, 1, 0), rng.uniform(3, 6), rng)[:, 0] * rng.choice([0, 0, 0.04, 0.1])
        overview = look_over(points)
        floor = Plane(np.array([0.0, 0, 1]), -overview.centre[2])
        standing = find_standing(points, overview.holds(points), overview, floor, 1.0)
        above = standing.cells >= 0
        patches, pieces, contacts = cut_patches(standing)
        graph = room_graph(pieces, contacts, patches, group_means(colors[above].astype(float), standing.cells[above]))
        counts = np.zeros((len(pieces), len(scene.kinds) + 1), np.float32)
        np.add.at(counts, (patches[standing.cells[above]], scene.instances[above]), 1)
        small = graph._replace(
            **{name: getattr(graph, name).astype(np.float16) for name in ("nodes", "edges", "contacts")}
        )
        labels = np.array([STRUCTURE, *map(label_of, scene.kinds)])
        return [*small, *astuple(pieces), *astuple(contacts), counts / counts.sum(1, keepdims=True), labels]

    arrays = stock.kept(f"graphs/{number:05}", make)
    return Lesson(RoomGraph(*arrays[:6]), Pieces(*arrays[6:11]), Contacts(*arrays[11:15]), *arrays[15:])


def blurred(graph: RoomGraph, network: RoomNetwork, noise: float, rng: np.random.Generator) -> RoomGraph:
    """In single precision, with noise on each patch and on the room as a whole, and often without colour."""
    nodes, edges, contacts = (torch.from_numpy(values).float() for values in (graph.nodes, graph.edges, graph.contacts))
    if rng.random() < 0.4:
        for values in (nodes, edges, contacts):
            values[..., -COLOUR:] = 0
    nodes += noise * network.node_scale.spread * (torch.randn_like(nodes) + 0.5 * torch.randn(nodes.shape[1]))
    contacts += noise * network.contact_scale.spread * 0.5 * torch.randn(contacts.shape[2])
    return graph._replace(nodes=nodes.numpy(), edges=edges.numpy(), contacts=contacts.numpy())


def loss_on(one: Lesson, network: RoomNetwork, rng: np.random.Generator) -> Tensor:
    """Classes, votes and joins. Walls and large objects count for less than their area."""
    graph, shares, area = one.graph, one.shares, one.pieces.area
    owner, sizes = shares.argmax(1), area @ shares + 1e-6
    centres = ((shares.T * area) @ graph.centres[:, :2] / sizes[:, None])[owner]
    weight = np.where(owner == 0, 0.35, sizes[owner].clip(0.3, 6) ** -0.35) * (area / 0.03).clip(0.15, 1.5) ** 0.7
    vote_weight = weight * (owner > 0) * sizes[owner].clip(1, 9) ** -0.7

    own, other = owner[graph.pairs]
    stake = np.sqrt(weight[graph.pairs].prod(0)) * np.select(
        [own + other == 0, (own != other) & (own * other > 0)], [0.25, 2], 1
    )
    chance = (0.7 * stake).clip(0.05, 1)
    drawn = rng.permutation(np.flatnonzero(rng.random(len(stake)) < chance))
    # Each new shape of tensor costs more to compile than to compute, so the counts are rounded.
    drawn, rows = drawn[: len(drawn) // 512 * 512 or None], np.arange(-(-len(area) // 256) * 256) % len(area)
    first, second = shares[graph.pairs[:, drawn]]
    same = (first * second).sum(1) / np.maximum(first.max(1), second.max(1))
    padded = RoomGraph(
        graph.centres[rows], graph.nodes[rows], graph.neighbours[:, rows], graph.edges[:, rows],
        graph.pairs[:, drawn], graph.contacts[:, drawn],
    )  # fmt: skip
    with sixteen_bits():
        logits, votes, odds = network(*map(torch.from_numpy, blurred(padded, network, NOISE, rng)))

    def tensor(values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).float()

    classes = tensor(shares @ np.eye(STRUCTURE + 1)[one.labels])
    naming = F.cross_entropy(logits[: len(area)].float(), classes, reduction="none", label_smoothing=0.03)
    voting = ((votes[: len(area)] - tensor(centres)).square().sum(1) + 1e-3).sqrt()
    joining = F.binary_cross_entropy_with_logits(odds.float(), tensor(same), reduction="none")
    return (
        naming @ tensor(weight) / 600
        + voting @ tensor(vote_weight) / 150
        + joining @ tensor((stake / chance)[drawn]) / 900
    )


def new_network(lessons: Sequence[Lesson]) -> RoomNetwork:
    torch.manual_seed(0)
    network = RoomNetwork(STRUCTURE + 1)
    for scale, name in (
        (network.node_scale, "nodes"),
        (network.edge_scale, "edges"),
        (network.contact_scale, "contacts"),
    ):
        values = torch.cat([torch.from_numpy(getattr(one.graph, name)).float().flatten(0, -2) for one in lessons[:40]])
        values[::2, -COLOUR:] = 0
        scale.mean[:], scale.spread[:] = values.mean(0), values.std(0) + 1e-3
    return network


def fit_network(network: RoomNetwork, lessons: Sequence[Lesson], steps: int = STEPS, rate: float = 3e-3) -> None:
    """Two rooms to an update."""
    rng, weights = np.random.default_rng(0), list(network.parameters())
    matrices = {weight for weight in weights if weight.ndim == 2 and min(weight.shape) >= 32}
    optimisers = [
        Muon([w for w in weights if w in matrices], rate, weight_decay=0.05),
        torch.optim.AdamW([w for w in weights if w not in matrices], rate, fused=True),
    ]
    order = np.concatenate([rng.permutation(len(lessons)) for _ in range(steps // len(lessons) + 1)])
    for step, index in enumerate(order[:steps]):
        loss_on(lessons[index], network, rng).backward()
        if step % 2:
            torch.nn.utils.clip_grad_norm_(weights, 2)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate * min(step / 80, 1.01 - step / steps)
                optimiser.step()
                optimiser.zero_grad()


def play(one: Lesson, network: RoomNetwork, rng: np.random.Generator) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Features, targets and weights of the pairs that joining judges, and of the pieces that it makes, right or wrong.

    A pair's target is whether it is one object. A piece's are whether it is whole, and then its classes.
    """
    reading = read_room(blurred(one.graph, network, PIECE_NOISE, rng), one.pieces, one.contacts, network)
    areas, pairs, examples, seen = one.shares * one.pieces.area[:, None], [], [], np.empty(0)

    def watch(features: np.ndarray, pieces: Pieces, first: np.ndarray, second: np.ndarray, groups: np.ndarray) -> None:
        shares = group_sums(areas, groups) / pieces.area[:, None]
        # A mistake costs in proportion to the smaller piece, and pairs of bare wall teach little.
        stake = np.minimum(pieces.area[first], pieces.area[second]) * (1.05 - shares[first, 0] * shares[second, 0])
        drawn = rng.random(len(stake)) < np.sqrt(stake) * np.where(stake > 0.1, 0.6, 0.1)
        own, other = shares[first[drawn]], shares[second[drawn]]
        same = (own * other).sum(1) / np.maximum(own.max(1), other.max(1))
        pairs.append((features[drawn].astype(np.float16), same[:, None], np.ones((len(same), 1))))

    for stage in islice(reading.stages(FIRST_TRUST, watch), 2, 8):
        shared, area = group_sums(areas, stage.groups), stage.pieces.area
        overlap = (shared / (area[:, None] + areas.sum(0) - shared))[:, 1:].max(1, initial=0)
        classes = shared @ np.eye(STRUCTURE + 1)[one.labels] / area[:, None]
        targets = np.column_stack([((overlap - 0.4) / 0.3).clip(0, 1), classes])
        new = (area > 0.04) & ~np.isin(area.round(7), seen)
        examples.append(
            (reading.features(stage)[new].astype(np.float32), targets[new], np.minimum(area[new], 1) ** 0.5)
        )
        seen = area.round(7)
    return stacked(pairs), stacked(examples)


def piece_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    whole = F.binary_cross_entropy_with_logits(logits[:, 0], targets[:, 0], reduction="none")
    return ((2 * whole + F.cross_entropy(logits[:, 1:], targets[:, 1:], reduction="none")) * weights).mean()


def fit_pieces(network: RoomNetwork, lessons: Sequence[Lesson]) -> None:
    rng = np.random.default_rng(0)
    pairs, pieces = map(stacked, zip(*(play(one, network, rng) for one in lessons), strict=True))
    save("room_joining", fit(*pairs, [192, 64], epochs=8, blur=0.25))
    save("pieces", fit(*pieces, [256, 96], epochs=30, blur=0.3, criterion=piece_loss))


def save_network(network: RoomNetwork) -> None:
    save_file({name: tensor.half() for name, tensor in network.state_dict().items()}, WEIGHTS)


def fit_splitter(stock: Stock) -> None:
    lessons = [one for number in ROOMS if len((one := lesson(stock, number)).pieces) >= FEWEST_PATCHES]
    fit_network(network := new_network(lessons), lessons)
    save_network(network)
    fit_pieces(network, lessons)
