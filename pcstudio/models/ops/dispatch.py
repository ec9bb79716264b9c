"""Choosing an operation's form, and handing tensors to a kernel."""

import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from pcstudio.models import kernels
from pcstudio.models.ops import eager
from pcstudio.models.ops.probe import probe
from pcstudio.models.parallel import parallel_map, shares

TRITON_DEVICES = ("cuda",)


def cpu_kernels(name: str, tensor: Tensor, dtype: torch.dtype = torch.float32) -> ModuleType | None:
    """A module of compiled kernels, if they are in use and suit this tensor."""
    return kernels.loaded(name) if tensor.is_cpu and tensor.dtype == dtype else None


def device_forms(tensor: Tensor) -> ModuleType:
    """Triton's operations, once they have matched `eager`'s on this device and in this precision; else those."""
    return _checked_triton(tensor.device, tensor.dtype) if tensor.device.type in TRITON_DEVICES else eager


@cache
def _checked_triton(device: torch.device, dtype: torch.dtype) -> ModuleType:
    if not find_spec("triton"):
        return eager
    try:
        from pcstudio.models.ops import triton_operations as operations

        tolerance = 1e-3 if dtype == torch.float32 else 0.2
        for got, wanted in zip(probe(operations, device, dtype), probe(eager, device, dtype), strict=True):
            if not (got - wanted).norm() <= tolerance * wanted.norm():
                raise ArithmeticError("their results differ from torch's own")
    # Triton fails in many ways: no C compiler, an old card, a driver that is too new.
    except Exception as error:
        warnings.warn(f"The Triton kernels are off, so {device} runs slower: {error}", stacklevel=2)
        return eager
    return operations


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
