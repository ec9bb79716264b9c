"""How long a run will take, from a few of its own steps."""

import time
from collections.abc import Callable

from pcstudio.models.device import device_name, synchronize
from pcstudio.settings.events import Estimate
from pcstudio.training.cuda_graphs import CALLS_BEFORE_RECORDING
from pcstudio.training.setup import TrainingSetup
from pcstudio.training.trainer import Draw, repeatable

ANSWER_COST = 0.4
"""Answering for an object, as a share of learning from it."""


def estimate(setup: TrainingSetup) -> Estimate:
    """Times two steps once they have reached their pace, and scales them to the whole run."""
    trainer, device = setup.trainer(from_start=False), setup.group.device
    draws = trainer.draws(0)

    def timed(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        synchronize(device)
        return time.perf_counter() - start

    def cost(draw: Draw) -> int:
        return len(draw.indices) * (1 if trainer.network.traits.takes_padding else draw.width)

    # A CPU's time goes in proportion to the batch, so part of one is enough.
    sample = sorted(draws, key=lambda draw: draw.width)[len(draws) * 3 // 4]
    if device.type == "cpu":
        sample = sample.first(32 if trainer.network.traits.takes_padding else 4)
    steps = range(2 + (CALLS_BEFORE_RECORDING + 1 if device.type == "cuda" else 1))
    with repeatable(device):
        rounds = [(timed(lambda: trainer.differentiate(sample, 0)), timed(lambda: trainer.update(0))) for _ in steps]
    forward, update = (sum(seconds) / 2 for seconds in zip(*rounds[-2:], strict=True))
    learning = forward * sum(map(cost, draws)) / cost(sample)
    answered = len(setup.val_indices) if setup.supervised else len(setup.objects) * bool(setup.classes) / 5
    seconds = learning + update * len(draws) + ANSWER_COST * answered * forward / len(sample.indices)
    return Estimate(seconds_per_epoch=seconds, epochs=setup.recipe.epochs, device=device_name(device))
