"""The network that classes a tile's voxels."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from scipy.sparse import csc_array
from torch import Tensor, nn

from pcstudio.models.device import run_on
from pcstudio.models.ops.linear import Linear
from pcstudio.scenes.mlp import FOLDER
from pcstudio.scenes.outdoors.classes import Cover
from pcstudio.scenes.outdoors.pyramid import FEATURES, VoxelLevel

WEIGHTS = FOLDER / "cover.safetensors"
WIDTHS = (24, 40, 64, 80, 96)
_AT_ONCE = 1 << 13


class _Product(torch.autograd.Function):
    """A sparse matrix times a tensor. scipy's product is several times quicker than torch's, both ways."""

    @staticmethod
    def forward(ctx: Any, matrix: Any, values: Tensor) -> Tensor:
        ctx.matrix = matrix
        return torch.from_numpy(matrix @ values.detach().numpy())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(ctx.matrix.T @ gradient.contiguous().numpy())


def _times(matrix: Any, values: Tensor) -> Tensor:
    """On a GPU, each row of the matrix is a bag of weighted rows of `values`."""
    if values.is_cpu:
        return _Product.apply(matrix, values)
    rows = matrix.tocsr()
    index, starts = (torch.from_numpy(part).long().to(values.device) for part in (rows.indices, rows.indptr[:-1]))
    return F.embedding_bag(index, values, starts, mode="sum", per_sample_weights=torch.from_numpy(rows.data).to(values))


class _Groups:
    """Means over groups of rows, and the way back."""

    def __init__(self, groups: np.ndarray) -> None:
        self._sums = csc_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)))
        self._shares = torch.from_numpy(1 / np.bincount(groups).astype(np.float32))[:, None]

    def mean(self, values: Tensor) -> Tensor:
        return _times(self._sums, values) * self._shares.to(values.device)

    def spread(self, values: Tensor) -> Tensor:
        return _times(self._sums.T, values)


class Exchange(nn.Module):
    """h += W relu(A n + B mean of n over the touching voxels + C mean of n over the column), where n = norm(h).

    (voxels, width) -> (voxels, width).
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.own, self.around, self.column, self.out = (Linear(width, width) for _ in range(4))

    def forward(self, state: Tensor, level: VoxelLevel, columns: _Groups) -> Tensor:
        normed, degrees = self.norm(state), np.diff(level.neighbours.indptr).astype(np.float32)
        of_columns = self.column(columns.mean(normed))

        def updated(rows: slice) -> Tensor:
            around = _times(level.neighbours[rows], normed) / torch.from_numpy(degrees[rows, None]).to(state.device)
            mixed = self.around(around) + self.own(normed[rows])
            mixed += of_columns.index_select(0, torch.from_numpy(level.columns[rows]).to(state.device))
            return self.out(mixed.relu_()).add_(state[rows])

        return _in_pieces(updated, state)


def _in_pieces(work: Callable[[slice], Tensor], like: Tensor) -> Tensor:
    """`work` on all its rows: on the CPU a cache's worth at a time, unless the results are kept for gradients."""
    if not like.is_cpu or torch.is_grad_enabled():
        return work(slice(None))
    return torch.cat([work(slice(start, start + _AT_ONCE)) for start in range(0, len(like), _AT_ONCE)])


def _pointwise(layers: nn.Module, values: Tensor) -> Tensor:
    return _in_pieces(lambda rows: layers(values[rows]), values)


class CoverNetwork(nn.Module):
    """A U-Net (Ronneberger et al. 2015) over the voxel pyramid: its levels -> (finest voxels, classes) logits."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.embed = nn.ModuleList(nn.Sequential(Linear(FEATURES, w), nn.ReLU(True), Linear(w, w)) for w in WIDTHS)
        self.pool = nn.ModuleList(Linear(fine, coarse) for fine, coarse in steps)
        self.unpool = nn.ModuleList(Linear(coarse, fine) for fine, coarse in steps)
        self.down, self.up = (nn.ModuleList(Exchange(width) for width in WIDTHS[skip:]) for skip in (1, 0))
        self.classify = nn.Sequential(nn.LayerNorm(WIDTHS[0]), Linear(WIDTHS[0], len(Cover)))

    def forward(self, levels: Sequence[VoxelLevel]) -> Tensor:
        columns, parents = (
            [_Groups(level.columns) for level in levels],
            [_Groups(level.members) for level in levels[1:]],
        )
        features = (torch.from_numpy(level.features).to(next(self.parameters()).device) for level in levels)
        states = [_pointwise(embed, own) for embed, own in zip(self.embed, features, strict=True)]
        for below, parent in enumerate(parents):
            pooled = states[below + 1] + self.pool[below](parent.mean(states[below].relu()))
            states[below + 1] = self.down[below](pooled, levels[below + 1], columns[below + 1])
        state = self.up[-1](states.pop(), levels[-1], columns[-1])
        for depth in reversed(range(len(parents))):
            state = parents[depth].spread(self.unpool[depth](state)).add_(states.pop())
            state = self.up[depth](state, levels[depth], columns[depth])
        return _pointwise(self.classify, state)


@cache
def _shipped(device: torch.device) -> CoverNetwork:
    with torch.device("meta"):
        network = CoverNetwork()
    network.load_state_dict({name: tensor.float() for name, tensor in load_file(WEIGHTS).items()}, assign=True)
    return network.to(device).eval()


def cover_probabilities(levels: Sequence[VoxelLevel], device: str) -> np.ndarray:
    """(finest voxels, classes), from the shipped weights."""
    # A softmax along so short a last axis is several times slower.
    return run_on(device, lambda on: _shipped(on)(levels).T.softmax(0).T.contiguous().cpu().numpy())
