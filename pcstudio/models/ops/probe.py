"""Every operation that has a Triton kernel, on small fixed inputs and at the shipped networks' widths."""

from types import ModuleType

import torch
from torch import Tensor

POINTS = 17


def probe(forms: ModuleType, device: torch.device, dtype: torch.dtype) -> list[Tensor]:
    """Results and gradients, from `eager` or from `operations`."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        # Small, or the gradient of a sum of squares overflows float16.
        return (torch.randn(shape, generator=generator) / 4).to(device, dtype).requires_grad_()

    def index(k: int) -> Tensor:
        return torch.randint(POINTS, (2, POINTS, k), generator=generator).to(device)

    results: list[Tensor] = []
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast(device.type, enabled=False):
        for operation, inputs in (
            (forms.project_max, (draw(1, 3, 64, 64), draw(128, 64))),
            (forms.graph_max, (draw(2, POINTS, 64), draw(2, POINTS, 64), index(64), draw(128, 64))),
            (forms.adaptive_max, (draw(2, POINTS, 192), draw(2, POINTS, 192), index(20), draw(64, 64))),
        ):
            out = operation(*inputs)
            for part in out if isinstance(out, tuple) else (out,):
                loss = (part * draw(*part.shape)).float().sum()
                results += [part, *torch.autograd.grad(loss, [x for x in inputs if x.requires_grad], retain_graph=True)]
        if dtype == torch.float32:
            points, counts = draw(2, 67, 3), torch.tensor([67, 22], device=device)
            results += [forms.farthest(points.detach(), counts, 24), forms.smallest(draw(2, 2, 67).detach(), 20)]
    return [result.detach().float() for result in results]
