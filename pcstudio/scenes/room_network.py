"""The network that reads a room's graph: each patch's class, and whether two patches belong to one object."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

NODE_FEATURES, EDGE_FEATURES, CONTACT_FEATURES = 78, 17, 27
LAYERS = (0, 1, 0, 1, 0, 1, 0)
"""Which neighbours each layer hears from: 0 is the near ones, 1 the far."""
VOTE_AFTER = 4


class RoomOutput(NamedTuple):
    """For n patches and m contacts."""

    logits: Tensor
    """(n, classes)."""
    votes: Tensor
    """(n, 2): where in the plan the centre of each patch's object lies."""
    odds: Tensor
    """(m,): log odds of one object."""


class Standardise(nn.Module):
    """(x - mean) / spread, with both measured on the training set."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


class MessageLayer(nn.Module):
    """h_i += MLP(h_i, mean_j relu(A h_i + B h_j + C e_ij)), for h (n, width) and e (n, k, edge features)."""

    def __init__(self, width: int, message: int, edge: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.ends, self.edge = nn.Linear(width, 2 * message), nn.Linear(edge, message, bias=False)
        self.update = nn.Sequential(nn.Linear(width + message, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def messages(self, normed: Tensor, neighbours: Tensor, edges: Tensor) -> Tensor:
        """(n, k, message)."""
        own, other = self.ends(normed).chunk(2, 1)
        heard = other.contiguous().index_select(0, neighbours.flatten()).view(*neighbours.shape, -1)
        return self.edge(edges).add_(heard).add_(own[:, None]).relu_()

    def forward(self, state: Tensor, neighbours: Tensor, edges: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.norm(state)
        messages = self.messages(normed, neighbours, edges)
        return state + self.update(torch.cat([normed, messages.sum(1) / 4], 1)), messages


class RoomNetwork(nn.Module):
    """Message passing (Gilmer et al. 2017). Midway, each patch votes for its object's centre, as a weighted sum of
    the steps to its neighbours (Satorras et al. 2021); the later layers also read how well two votes agree.
    """

    def __init__(self, classes: int, width: int = 96, message: int = 64) -> None:
        super().__init__()
        self.node_scale, self.edge_scale = Standardise(NODE_FEATURES), Standardise(EDGE_FEATURES)
        self.contact_scale = Standardise(CONTACT_FEATURES)
        self.embed = nn.Sequential(nn.Linear(NODE_FEATURES, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.layers = nn.ModuleList(
            MessageLayer(width, message, EDGE_FEATURES + (depth >= VOTE_AFTER)) for depth in range(len(LAYERS))
        )
        self.pull = nn.Linear(message, 1)
        self.norm, self.classify = nn.LayerNorm(width), nn.Linear(width, classes)
        self.ends, self.contact = nn.Linear(width, 2 * 32), nn.Linear(CONTACT_FEATURES + 1, 32)
        self.same = nn.Sequential(nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(
        self, centres: Tensor, nodes: Tensor, neighbours: Tensor, edges: Tensor, pairs: Tensor, contacts: Tensor
    ) -> RoomOutput:
        """The arguments are the fields of a `RoomGraph`."""
        state, edges = self.embed(self.node_scale(nodes)), self.edge_scale(edges)
        votes = plan = centres[:, :2]
        for depth, (layer, reach) in enumerate(zip(self.layers, LAYERS, strict=True)):
            if depth == VOTE_AFTER:
                edges = torch.cat([edges, _disagreement(votes[:, None], votes[neighbours])], -1)
            state, messages = layer(state, neighbours[reach], edges[reach])
            if VOTE_AFTER - 2 <= depth < VOTE_AFTER:
                votes = votes + (self.pull(messages) * (plan[neighbours[reach]] - plan[:, None])).mean(1)
        state = self.norm(state.float())
        own, other = (self.ends(state).index_select(0, end) for end in pairs)
        apart = _disagreement(*votes[pairs]).expand(2, -1, -1)
        meeting = self.contact(torch.cat([self.contact_scale(contacts), apart], -1))
        joint = [(meeting[0] + own[:, :32]).relu() + (meeting[1] + other[:, :32]).relu(), (own - other)[:, 32:].abs()]
        return RoomOutput(self.classify(state), votes, self.same(torch.cat(joint, 1))[:, 0])


def _disagreement(one: Tensor, other: Tensor) -> Tensor:
    return ((one - other).detach().norm(dim=-1, keepdim=True) + 0.05).log() + 1.2
