"""Principal directions without eigenvectors: powers of a covariance, which need no solver on any device."""

import torch
from torch import Tensor


def trace(a: Tensor) -> Tensor:
    """(..., 3, 3) -> (..., 1, 1)."""
    return a.diagonal(dim1=-2, dim2=-1).sum(-1)[..., None, None]


def projectors(covariance: Tensor, squarings: int, ridge: float) -> tuple[Tensor, Tensor, Tensor]:
    """Soft projectors of trace 1 on the longest and the thinnest axis, and the scaled covariance behind them.

    A projector has no sign to flip, and changes smoothly where two axes are equally long.
    """
    eye = torch.eye(3, device=covariance.device, dtype=covariance.dtype)
    c = covariance + 1e-10 * eye
    c = c / trace(c) + ridge * eye
    adjugate = torch.linalg.cross(c.roll(-1, -2), c.roll(-2, -2))
    both = torch.stack([c, adjugate])
    both = both / trace(both)
    for _ in range(squarings):
        both = both @ both
        both = both / trace(both)
    return both[0], both[1], c


def principal_axes(covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Unit vectors along the longest and the thinnest axis, of either sign."""
    both = torch.stack(projectors(covariance, 20, 10 * torch.finfo(covariance.dtype).eps)[:2])
    strongest = both.diagonal(dim1=-2, dim2=-1).argmax(-1)
    axes = torch.nn.functional.normalize(both.take_along_dim(strongest[..., None, None], -2).squeeze(-2), dim=-1)
    return axes[0], axes[1]
