"""Which Triton kernels are used. Each is compiled, and compared with its eager form, when it is first needed."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pcstudio.models.ops import eager
from pcstudio.models.ops.triton_loading import shield_triton

TRITON_DEVICES = ("cuda",)
WIDTHS = (16, 32, 64, 128)
MOST_NEIGHBOURS = 64
POINTS = 16
"""Triton compiles anew for a count that 16 does not divide, as it does a real batch's."""


class Variant(NamedTuple):
    """All that makes Triton compile an operation anew."""

    operation: str
    device: torch.device
    dtype: torch.dtype
    sizes: tuple[int, ...]
    """Of a pooling: neighbours, outputs and inputs. Of a search: the padded points, and how many it finds."""
    backward: bool


verdicts: dict[Variant, str] = {}
"""Of each that has been tried: what is wrong with it, or nothing."""
_enabled = True


def on_device(operation: str, *inputs: Any) -> Any:
    """An operation of `eager`, by its name; through its Triton kernel where that has passed."""
    first = inputs[0]
    if _enabled and first.device.type in TRITON_DEVICES and installed() and (variant := _variant(operation, inputs)):
        if variant not in verdicts:
            verdicts[variant] = _fault_of(variant)
            if verdicts[variant]:
                slower = f"The Triton kernel for {operation} is off, so {variant.device} runs slower"
                warnings.warn(f"{slower}: {verdicts[variant]}", stacklevel=2)
        if not verdicts[variant]:
            return _triton_form(operation)(*inputs)
    return getattr(eager, operation)(*inputs)


@cache
def installed() -> bool:
    """It comes with torch's CUDA builds for Linux."""
    return find_spec("triton") is not None


@contextmanager
def disabled() -> Iterator[None]:
    """Run the eager forms, for comparison."""
    global _enabled
    before, _enabled = _enabled, False
    try:
        yield
    finally:
        _enabled = before


@cache
def _triton_form(operation: str) -> Callable[..., Any]:
    shield_triton()
    return getattr(import_module("pcstudio.models.ops.triton_operations"), operation)


def _variant(operation: str, inputs: tuple[Any, ...]) -> Variant | None:
    """None where a point's edges and the weight would not fit in a program's registers."""
    first, last = inputs[0], inputs[-1]
    if isinstance(last, int):
        points = first.shape[1 if operation == "farthest" else -1]
        return Variant(operation, first.device, torch.float32, (1 << (points - 1).bit_length(), last), False)
    k = inputs[-2].shape[2]
    if k > MOST_NEIGHBOURS or not all(side in WIDTHS for side in last.shape):
        return None
    backward = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)
    return Variant(operation, first.device, first.dtype, (k, *last.shape), backward)


def _fault_of(variant: Variant) -> str:
    tolerance = 1e-3 if variant.dtype == torch.float32 else 0.2
    try:
        forms = _triton_form(variant.operation), getattr(eager, variant.operation)
        for got, wanted in zip(*(_results(form, variant) for form in forms), strict=True):
            if not (got - wanted).norm() <= tolerance * wanted.norm():
                return "its results differ from torch's own"
    # Triton fails in many ways: no C compiler, too little shared memory, a driver that is too new.
    except Exception as error:
        return str(error).strip() or type(error).__name__
    return ""


def _results(form: Callable[..., Any], variant: Variant) -> list[Tensor]:
    """On small fixed inputs, with their gradients if the variant has any."""
    operation, device, dtype, sizes, backward = variant
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        # Small, or the gradient of a sum of squares overflows float16.
        return (torch.randn(shape, generator=generator) / 4).to(device, dtype).requires_grad_(backward)

    def inputs() -> tuple[Any, ...]:
        if operation == "smallest":
            return draw(2, 2, sizes[0]), sizes[1]
        if operation == "farthest":
            # Further on, rounding alone could choose between two points.
            return draw(2, sizes[0], 3), torch.tensor([sizes[0], sizes[0] // 2 + 1]).to(device), min(sizes[1], 32)
        k, outputs, width = sizes
        if operation == "project_max":
            return draw(1, POINTS, k, width), draw(outputs, width)
        ends = [draw(2, POINTS, 3 * width if operation == "adaptive_max" else width) for _ in range(2)]
        return *ends, torch.randint(POINTS, (2, POINTS, k), generator=generator).to(device), draw(outputs, width)

    with torch.inference_mode(False), torch.enable_grad(), torch.autocast(device.type, enabled=False):
        out = form(*(given := inputs()))
        results = list(parts := out if isinstance(out, tuple) else (out,))
        for part in parts if backward else ():
            loss = (part * draw(*part.shape)).float().sum()
            results += torch.autograd.grad(loss, [x for x in given if x.requires_grad], retain_graph=True)
    return [result.detach().float() for result in results]
