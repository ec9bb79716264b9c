"""A run's curves as TensorBoard events, for those who have that extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pcstudio.monitor import Monitor
from pcstudio.settings.events import Event, Step, Validated
from pcstudio.settings.extras import require_tensorboard

FOLDER = "tensorboard"


@contextmanager
def writing_events(monitor: Monitor, run: Path, objects: int, from_epoch: float) -> Iterator[None]:
    """TensorBoard's step counts the objects learned from, so that runs with different batch sizes line up."""
    require_tensorboard()
    from torch.utils.tensorboard import SummaryWriter

    def write(event: Event) -> None:
        if isinstance(event, Step):
            values = {f"loss/{name}": loss for name, loss in event.losses.items()}
            values["learning_rate"] = event.learning_rate
            if event.accuracy is not None:
                values["accuracy/training"] = event.accuracy
        elif isinstance(event, Validated):
            values = {
                "accuracy/validation": event.accuracy,
                "accuracy/validation_class_mean": event.mean_class_accuracy,
            }
        else:
            return
        for tag, value in values.items():
            writer.add_scalar(tag, value, round(event.epoch * objects))

    # What an earlier worker wrote past its checkpoint is purged.
    with SummaryWriter(str(run / FOLDER), purge_step=round(from_epoch * objects) + 1, flush_secs=10) as writer:
        before = monitor.listeners
        monitor.listeners = (*before, write)
        try:
            yield
        finally:
            monitor.listeners = before
