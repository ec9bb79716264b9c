"""Which processor a model runs on."""

import torch

from pcstudio.errors import ModelError, UsageError


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` is CUDA, else Apple's GPU, else the CPU."""
    counts = {"cuda": torch.cuda.device_count, "mps": torch.mps.device_count, "cpu": lambda: 1}
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if counts["mps"]() else "cpu")
    kind, _, index = str(name).partition(":")
    if kind not in counts or (index and not index.isdecimal()):
        raise UsageError(f"the device is {str(name)!r}; it must be auto, cpu, cuda, cuda:N or mps")
    if int(index or 0) >= counts[kind]():
        raise ModelError(
            f"there is no GPU {str(name)!r} that this torch ({torch.__version__}) can use: choose the device "
            "'cpu' or 'auto', or run `pcstudio doctor` to see what to install"
        )
    return torch.device(name)


def device_name(device: torch.device) -> str:
    """As users know it."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else {"mps": "Apple GPU"}.get(device.type, "CPU")
