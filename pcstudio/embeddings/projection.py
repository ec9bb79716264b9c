"""Embeddings in a few dimensions: their principal axes, and t-SNE."""

import numpy as np
import torch
from scipy.sparse import csr_array

from pcstudio.evaluation.calibration import standardiser
from pcstudio.monitor import Monitor

DIMENSIONS = 32
PERPLEXITY = 30
STEPS = 400
EXAGGERATED_STEPS = 100
ROWS_IN_CACHE = 96


def principal_axes(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A mean and a spread, and the (d, DIMENSIONS) axes of the standardised embeddings at unit length."""
    mean, spread = standardiser(embeddings)
    z = torch.nn.functional.normalize(torch.from_numpy((embeddings - mean) / spread), dim=1)
    z = z - z.mean(0)
    # Randomised PCA (Halko et al. 2011), with a generator of its own so that the map is the same each time.
    basis = torch.randn(z.shape[1], DIMENSIONS + 8, generator=torch.Generator().manual_seed(0))
    for _ in range(4):
        basis = torch.linalg.qr(z.T @ (z @ basis)).Q
    narrow = z @ basis
    axes = (basis @ torch.linalg.eigh(narrow.T @ narrow).eigenvectors.flip(1))[:, :DIMENSIONS]
    return mean, spread, axes.numpy()


def tsne(points: np.ndarray, monitor: Monitor | None = None) -> np.ndarray:
    """Exact t-SNE (van der Maaten and Hinton 2008) of a few thousand principal coordinates.

    scikit-learn's can neither report its progress nor be stopped.
    """
    count = len(points)
    if count < 5:
        return points[:, :2].copy()
    joint = _affinities(torch.tensor(points, dtype=torch.float32))
    y = (points[:, :2] / (points[:, 0].std() + 1e-12) * 1e-2).astype(np.float32)
    velocity, gains = np.zeros_like(y), np.ones_like(y)
    for step in (monitor or Monitor()).track("t-SNE", range(STEPS)):
        exaggeration, momentum = (12, 0.5) if step < EXAGGERATED_STEPS else (1, 0.8)
        gradient = exaggeration * _attraction(y, joint) - _repulsion(torch.from_numpy(y)).numpy()
        gains = np.where(gradient * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
        # The learning rate of Belkina et al. 2019.
        velocity = momentum * velocity - count / exaggeration * gains * gradient
        y += velocity
        y -= y.mean(0)
    return y


def _attraction(y: np.ndarray, joint: csr_array) -> np.ndarray:
    # As complex numbers, both coordinates are gathered and summed in one pass.
    z = y.view(np.complex64)[:, 0]
    offsets = np.repeat(z, np.diff(joint.indptr)) - z.take(joint.indices)
    offsets *= joint.data / (1 + np.square(offsets.real) + np.square(offsets.imag))
    return np.add.reduceat(offsets, joint.indptr[:-1])[:, None].view(np.float32)


def _repulsion(y: torch.Tensor) -> torch.Tensor:
    squares = y.square().sum(1, keepdim=True)
    ones = torch.ones_like(squares)
    # The product of a row of `left` and a column of `right` is 1 plus the square of their points' distance.
    left, right = torch.cat([-2 * y, squares + 1, ones], 1), torch.cat([y, ones, squares], 1).T.contiguous()
    sums, total = torch.zeros_like(right[:3]), torch.zeros(())
    for start in range(0, len(y), ROWS_IN_CACHE):
        rows = slice(start, start + ROWS_IN_CACHE)
        weights = (left[rows] @ right).reciprocal_()
        total += weights.sum()
        sums.addmm_(right[:3, rows], weights.square_())
    return (y * sums[2, :, None] - sums[:2].T) / (total - len(y))


def _affinities(x: torch.Tensor) -> csr_array:
    """The joint probabilities of neighbours."""
    perplexity = min(PERPLEXITY, (len(x) - 1) / 3)
    distances = torch.cdist(x, x).square().fill_diagonal_(torch.inf)
    nearest, neighbours = distances.topk(int(3 * perplexity), largest=False)
    low, high = torch.full((len(x), 1), -10.0), torch.full((len(x), 1), 20.0)
    for _ in range(24):
        middle = (low + high) / 2
        shares = (-nearest * middle.exp()).softmax(1)
        too_wide = torch.special.entr(shares).sum(1, keepdim=True) > np.log(perplexity)
        low, high = torch.where(too_wide, middle, low), torch.where(too_wide, high, middle)
    starts = np.arange(len(x) + 1) * neighbours.shape[1]
    half = csr_array((shares.numpy().ravel() / (2 * len(x)), neighbours.numpy().ravel(), starts), (len(x), len(x)))
    return (half + half.T).tocsr()
