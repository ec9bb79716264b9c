"""The optimisers of the recipes, and their schedules."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from pcstudio.models.device import half_precision
from pcstudio.settings.recipe import Optimisation
from pcstudio.training.cuda_graphs import CudaGraphCache

MOMENTUM = 0.95


class Muon(Optimizer):
    """Momentum whose update is made orthogonal (Jordan et al. 2024), scaled so that AdamW's rates suit it.

    torch.optim.Muon always works in bfloat16, which most CPUs emulate some forty times slower than float32.
    """

    grad_scale: Tensor
    _step_supports_amp_scaling = True
    """So a `GradScaler` hands over `grad_scale` and `found_inf`, rather than wait for the GPU to read the latter."""

    def __init__(self, parameters: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        self._graphs = CudaGraphCache(parameters[0].device)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        weights = [weight for weight in group["params"] if weight.grad is not None]
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        momenta, gradients = [self.state[weight]["momentum"] for weight in weights], [weight.grad for weight in weights]
        if (overflowed := getattr(self, "found_inf", None)) is not None:
            # A step whose gradients overflowed goes on by its momentum alone.
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            parts = torch.where(overflowed > 0, 0, flat / self.grad_scale).split([weight.numel() for weight in weights])
            gradients = [part.view_as(weight) for part, weight in zip(parts, weights, strict=True)]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        updates = self._graphs(_directions, torch._foreach_lerp(gradients, momenta, MOMENTUM))
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        torch._foreach_add_(weights, updates, alpha=-group["lr"])


def _directions(updates: Sequence[Tensor]) -> list[Tensor]:
    """Each update made orthogonal, those of one shape together."""
    wide = [_wide(update.flatten(1)) for update in updates]
    alike: dict[torch.Size, list[int]] = defaultdict(list)
    for place, matrix in enumerate(wide):
        alike[matrix.shape].append(place)
    directions = list(updates)
    for shape, places in alike.items():
        stack = 0.2 * math.sqrt(shape[1]) * orthogonalise(torch.stack([wide[place] for place in places])).float()
        for place, matrix in zip(places, stack, strict=True):
            update = updates[place]
            directions[place] = (matrix if len(matrix) == len(update) else matrix.T).contiguous().view_as(update)
    return directions


def _wide(matrix: Tensor) -> Tensor:
    return matrix if len(matrix) <= matrix.shape[1] else matrix.T


def orthogonalise(matrices: Tensor) -> Tensor:
    """(B, rows <= columns): five Newton-Schulz steps bring every singular value near 1."""
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    if x.is_cuda and half_precision(x.device) == torch.bfloat16:
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def make_optimisers(network: nn.Module, recipe: Optimisation) -> list[Optimizer]:
    """Weight decay spares biases and gains."""
    rate, decay = recipe.learning_rate, recipe.weight_decay
    weights = [weight for weight in network.parameters() if weight.dim() > 1]
    # A map to or from a handful of numbers is no matrix to make orthogonal.
    wide = [recipe.optimiser == "muon" and min(weight.flatten(1).shape) > 16 for weight in weights]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight, muon in zip(weights, wide, strict=True) if not muon], "weight_decay": decay},
        {"params": [weight for weight in network.parameters() if weight.dim() <= 1], "weight_decay": 0},
    ]
    if recipe.optimiser == "sgd":
        return [SGD(groups, rate, momentum=0.9, fused=weights[0].is_cuda)]
    matrices = [weight for weight, muon in zip(weights, wide, strict=True) if muon]
    return [AdamW(groups, rate, fused=True), *([Muon(matrices, rate, decay)] if matrices else [])]


def learning_rate(recipe: Optimisation, epoch: float) -> float:
    """At a fractional epoch."""
    progress = epoch / recipe.epochs
    if progress < recipe.warm_up:
        return recipe.learning_rate * progress / recipe.warm_up
    if recipe.schedule == "steps":
        return recipe.learning_rate * 0.8 ** (epoch // 20)
    cosine = (1 + math.cos(math.pi * (progress - recipe.warm_up) / (1 - recipe.warm_up))) / 2
    return recipe.learning_rate * (recipe.final_rate + (1 - recipe.final_rate) * cosine)
