"""Fits the layers that `indoor` and `outdoor` share."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.models.true_size.features import Boxed
from pcstudio.models.true_size.network import TrueSize

BATCH = 128


def sixteen_bits() -> torch.autocast:
    """Only where the processor has bfloat16: imitating it makes a step ten times slower."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def varied(shape: Boxed) -> Boxed:
    """Mirrored and stretched, and a little rougher or smoother."""
    count = len(shape.points)
    signs = F.pad(torch.randint(2, (count, 1, 2)) * 2.0 - 1, (0, 1), value=1)
    stretch = 0.06 * torch.randn(count, 1, 3) + 0.03 * torch.randn(count, 1, 1)
    area = shape.area + stretch.mean(2) + 0.08 * torch.randn(count, 1)
    texture = shape.texture + 0.05 * torch.randn(count, 1, 2)
    return Boxed(shape.points * stretch.exp(), shape.normals, texture, area).mirrored(signs)


def fit_true_size(
    network: TrueSize, shapes: Boxed, lifts: Tensor, labels: Tensor, common: list[float], epochs: int
) -> None:
    """The loss takes the classes' shares out (Menon et al. 2021), and how `common` each is in use is then put in."""
    steps, shares = len(labels) // BATCH, labels.bincount().log()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=epochs * steps, pct_start=0.15)
    network.train()
    for _ in range(epochs):
        for step, rows in enumerate(torch.randperm(len(labels))[: steps * BATCH].view(-1, BATCH)):
            lift = lifts[rows] + 0.04 * torch.randn(BATCH, 1)
            lift[torch.rand(BATCH) < 0.5] = torch.nan
            points = (values[rows, : (64, 96, 64, 160)[step % 4]].float() for values in shapes[:3])
            with sixteen_bits():
                logits, _ = network(varied(Boxed(*points, shapes.area[rows].float())), lift, noise=0.25)
            loss = sum(F.cross_entropy(one.float() + shares, labels[rows], label_smoothing=0.03) for one in logits)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    network.eval()
    for head in network.heads:
        head.bias.data += torch.tensor(common).log()
