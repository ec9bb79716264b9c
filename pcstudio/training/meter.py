"""Turning the steps' figures into reports, about once a second."""

import math
import statistics
import time

import psutil
import torch
from torch import Tensor

from pcstudio.errors import PcstudioError
from pcstudio.settings.events import Step
from pcstudio.training.trainer import Trainer


class Meter:
    """Gathers figures on the device, so that no step waits for it."""

    def __init__(self, trainer: Trainer, first_step: int) -> None:
        self._trainer = trainer
        self._figures: list[dict[str, Tensor]] = []
        self._objects = 0
        self._reported = time.monotonic()
        self._origin = self._reported, first_step
        self._warm = False
        self._epoch_losses: list[float] = []

    def add(self, figures: dict[str, Tensor], objects: int) -> None:
        self._figures.append(figures)
        self._objects += objects

    @property
    def pending(self) -> bool:
        return bool(self._figures)

    def due(self) -> bool:
        return time.monotonic() - self._reported >= 1

    def epoch_loss(self) -> float:
        return statistics.fmean(self._epoch_losses)

    def next_epoch(self) -> None:
        """Time spent between epochs counts toward the time left, but not against the speed."""
        self._reported, self._epoch_losses = time.monotonic(), []

    def report(self, step: int) -> Step:
        """Every process of the group calls this together, once `step` steps are done."""
        trainer = self._trainer
        names = list(self._figures[0])
        means = torch.stack([torch.stack([figures[name] for name in names]) for figures in self._figures]).mean(0)
        losses = dict(zip(names, trainer.group.mean(means).tolist(), strict=True))
        epoch = step / trainer.steps_per_epoch
        if not all(map(math.isfinite, losses.values())):
            raise diverged(trainer, epoch)
        self._epoch_losses += [losses["total"]] * len(self._figures)
        now = time.monotonic()
        pace = (now - self._origin[0]) / (step - self._origin[1])
        accuracy = losses.pop("accuracy", None)
        report = Step(
            epoch=epoch,
            losses=losses,
            accuracy=accuracy,
            learning_rate=trainer.rate(step - 1),
            objects_per_second=self._objects / max(now - self._reported, 1e-6),
            seconds_left=pace * (trainer.recipe.epochs * trainer.steps_per_epoch - step),
            memory=_memory(trainer.group.device),
        )
        if not self._warm:
            self._origin, self._warm = (now, step), True
        self._figures, self._objects, self._reported = [], 0, now
        return report


def diverged(trainer: Trainer, epoch: float) -> PcstudioError:
    """The error for a loss that is no longer finite, with a remedy."""
    remedy = f"--set learning_rate={trainer.recipe.learning_rate / 4:.2g}"
    if trainer.group.device.type == "cuda" and trainer.recipe.mixed_precision:
        remedy += ", or --set mixed_precision=false"
    return PcstudioError(
        f"the loss became NaN in epoch {math.ceil(epoch)}: resume, or start again, with a lower rate ({remedy})"
    )


def _memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    return torch.mps.driver_allocated_memory() if device.type == "mps" else psutil.Process().memory_info().rss
