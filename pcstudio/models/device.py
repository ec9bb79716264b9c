"""Which processor a model runs on."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from threading import Lock

import torch

from pcstudio.errors import ModelError, UsageError, is_out_of_memory

CPU = torch.device("cpu")
# Apple's GPU backend is not thread-safe.
ONE_GPU_CALLER = Lock()


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` is the first GPU that can run a kernel, else the CPU."""
    if name == "auto":
        return _automatic()
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda", "mps") or (index and not index.isdecimal()):
        raise UsageError(f"the device is {str(name)!r}; it must be auto, cpu, cuda, cuda:N or mps")
    if int(index or 0) >= torch.get_device_module(kind).device_count():
        problem = f"there is no GPU {str(name)!r} that this torch ({torch.__version__}) can use"
    elif kind == "cpu" or not (problem := _fault_of(torch.device(name))):
        return torch.device(name)
    raise ModelError(f"{problem}: choose the device 'cpu' or 'auto', or run `pcstudio doctor` to see what to install")


def gpus() -> list[torch.device]:
    """All that torch sees, whether or not they work."""
    nvidia = [f"cuda:{index}" if index else "cuda" for index in range(torch.cuda.device_count())]
    return [torch.device(name) for name in nvidia + ["mps"] * torch.mps.device_count()]


def why_no_gpu() -> str:
    """Why `auto` passes over the GPUs that torch sees; empty if it does not."""
    return "; ".join(map(_fault_of, gpus())) if _automatic() == CPU else ""


@cache
def _automatic() -> torch.device:
    if working := next((gpu for gpu in gpus() if not _fault_of(gpu)), None):
        return working
    for gpu in gpus():
        logging.getLogger(__name__).warning(f"Using the CPU, as {_fault_of(gpu)}. `pcstudio doctor` says what to do.")
    return CPU


@cache
def _fault_of(gpu: torch.device) -> str:
    """torch lists a card that its build has no kernels for, and one that its driver is too old to start."""
    try:
        ones = torch.ones(8, 8, device=gpu)
        if (ones @ ones).sum().item() != 8**3:
            raise ArithmeticError("a wrong sum")
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        return f"torch {torch.__version__} cannot run on the GPU {str(gpu)!r} ({cause})"
    return ""


def run_on[Result](name: str, work: Callable[[torch.device], Result]) -> Result:
    """Without gradients; on the CPU after all if the GPU has no room for it."""
    with torch.no_grad():
        if (device := pick_device(name)).type != "cpu":
            try:
                with ONE_GPU_CALLER, made_current(device):
                    return work(device)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
        return work(CPU)


def made_current(device: torch.device) -> AbstractContextManager[object]:
    """Streams, graphs and questions about precision go to CUDA's current device, whichever the tensors are on."""
    other = device.type == "cuda" and device.index not in (None, torch.cuda.current_device())
    return torch.cuda.device(device) if other else nullcontext()


def half_precision(device: torch.device) -> torch.dtype:
    """The 16-bit type that a CUDA card computes in."""
    with made_current(device):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def synchronize(device: torch.device) -> None:
    """Returns once all that was sent to the device is done."""
    torch.zeros(1, device=device).item()


def device_name(device: torch.device) -> str:
    """As users know it."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else {"mps": "Apple GPU"}.get(device.type, "CPU")
