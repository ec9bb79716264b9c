"""Matrix products. On AMD processors torch's default library leaves AVX-512 unused, and oneDNN is twice as quick."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_WIDE = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_WORTH_A_KERNEL = 1 << 19
"""Multiplications."""
_ROW_COUNTS = {odd << power for odd in (1, 5) for power in range(4, 20)}
"""Those of full batches and pieces. oneDNN keeps half a megabyte of code for each shape that it has seen."""


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`."""
    suits = _WIDE and x.is_cpu and x.dtype == weight.dtype == torch.float32 and not torch.is_grad_enabled()
    if suits and x.numel() * len(weight) >= _WORTH_A_KERNEL and x.shape[:-1].numel() in _ROW_COUNTS:
        bias = None if bias is None else bias.contiguous()  # Its strides would be ignored.
        return torch.ops.mkldnn._linear_pointwise(x, weight.contiguous(), bias, "none", [], "")
    return F.linear(x, weight, bias)


class Linear(nn.Linear):
    """`nn.Linear`, through `linear`."""

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
