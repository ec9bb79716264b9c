"""Choosing an operation's form, and handing tensors to a kernel."""

import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from pcstudio.models import kernels
from pcstudio.models.parallel import parallel_map, shares

TRITON_DEVICES = ("cuda",)

_checked: dict[tuple[torch.device, torch.dtype], ModuleType | None] = {}


def cpu_kernels(name: str, tensor: Tensor, dtype: torch.dtype = torch.float32) -> ModuleType | None:
    return kernels.loaded(name) if tensor.is_cpu and tensor.dtype == dtype else None


def gpu_kernels(tensor: Tensor) -> ModuleType | None:
    """Triton's kernels, once they have matched the plain forms on this device and in this precision."""
    if tensor.device.type not in TRITON_DEVICES:
        return None
    key = tensor.device, tensor.dtype
    if key not in _checked:
        _checked[key] = None
        if find_spec("triton"):
            _check_triton(*key)
    return _checked[key]


def _check_triton(device: torch.device, dtype: torch.dtype) -> None:
    probe = import_module("pcstudio.models.gpu.probe").probe
    try:
        plain = probe(device, dtype)
        _checked[device, dtype] = import_module("pcstudio.models.gpu.operations")
        tolerance = 1e-3 if dtype == torch.float32 else 0.2
        for got, wanted in zip(probe(device, dtype), plain, strict=True):
            if not (got - wanted).norm() <= tolerance * wanted.norm():
                raise ArithmeticError("their results differ from plain torch's")
    # Triton fails in many ways: no C compiler, an old card, a driver that is too new.
    except Exception as error:
        _checked[device, dtype] = None
        warnings.warn(f"The Triton kernels are off, so {device} runs slower: {error}", stacklevel=2)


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
