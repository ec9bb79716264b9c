"""Choosing an operation's form, and handing tensors to a kernel."""

from collections.abc import Callable
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from pcstudio.models import kernels
from pcstudio.models.parallel import parallel_map, shares


def cpu_kernels(name: str, tensor: Tensor, dtype: torch.dtype = torch.float32) -> ModuleType | None:
    """A module of compiled kernels, if they are in use and suit this tensor."""
    return kernels.loaded(name) if tensor.is_cpu and tensor.dtype == dtype else None


def for_geometry(points: Tensor) -> Tensor:
    """In float64 on the CPU, as its sampling and neighbour kernels need; a GPU works in float32."""
    return points.double() if points.is_cpu else points.float()


def array(tensor: Tensor) -> np.ndarray:
    """Shares the memory of a contiguous tensor, so a kernel can fill it."""
    return tensor.detach().contiguous().numpy()


def over_clouds(kernel: Callable[..., None], *tensors: Tensor) -> None:
    """Runs a kernel whose arguments all start with the batch axis, a share of the batch a core."""
    arrays = [array(tensor) for tensor in tensors]
    parallel_map(lambda share: kernel(*(values[share] for values in arrays)), shares(len(tensors[0])))
