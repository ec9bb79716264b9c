"""Training a network, and carrying a run on."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.requests import Classes, training_job
from pcstudio.monitor import Monitor
from pcstudio.settings.events import DataSummary
from pcstudio.settings.job import DataUp
from pcstudio.settings.names import DEFAULT_MODEL, Unit
from pcstudio.tasks.inputs import ModelInput, PathLike, as_model, stored
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.tasks.running import carry_on, start
from pcstudio.training.job import TrainingJob

if TYPE_CHECKING:
    from pcstudio.models.model import Model


def train(
    dataset: PathLike,
    out: PathLike,
    *,
    model: ModelInput = DEFAULT_MODEL,
    fine_tune: bool | None = None,
    teachers: Iterable[ModelInput] = (),
    recipe: PathLike | None = None,
    test: bool = False,
    tensorboard: bool = False,
    up: DataUp | None = None,
    units: Unit | None = None,
    classes: Classes = (),
    per_class: int | None = None,
    device: str = "auto",
    seed: int = 0,
    queue: bool = True,
    progress: ShowProgress = True,
    **settings: Any,
) -> "Model":
    """Trains in `out`, a new run folder, and gives the finished model. Any setting is a keyword, as in `epochs=20`.

    An architecture's name starts from scratch, and any other `model` from its weights, unless `fine_tune` decides.
    `teachers` are models whose answers are learned beside the labels. `test` scores the test split at the end.
    `classes` and `per_class` take a part of the data set.
    """
    with stored([model, *teachers]) as (name, *teacher_names), monitoring(progress) as monitor:
        if fine_tune is None and not isinstance(model, str):
            fine_tune = True
        job = training_job(
            str(dataset),
            name,
            fine_tune=fine_tune,
            teachers=teacher_names,
            recipe=None if recipe is None else str(recipe),
            changes=settings,
            test=test,
            tensorboard=tensorboard,
            up=up,
            units=units,
            classes=classes,
            per_class=per_class,
            device=device,
            seed=seed,
        )
        return as_model(start(job, Path(out), monitor, queue).path, device)


def resume(
    run: PathLike,
    *,
    device: str | None = None,
    keep_best: bool = False,
    queue: bool = True,
    progress: ShowProgress = True,
    **settings: Any,
) -> None:
    """Carries an interrupted run, evaluation or study on to its end; `keep_best` ends a run with its best epoch."""
    with monitoring(progress) as monitor:
        carry_on(JobFolder(Path(run)), device, settings, keep_best, monitor, queue)


def dry_run(job: TrainingJob, monitor: Monitor) -> tuple[DataSummary, dict[str, object]]:
    """What the data set holds and every setting, without training. The monitor also hears a measured estimate."""
    from pcstudio.models.device import pick_device
    from pcstudio.training.distributed import ProcessGroup
    from pcstudio.training.estimate import estimate
    from pcstudio.training.setup import TrainingSetup

    setup = TrainingSetup(job, "", ProcessGroup(pick_device(job.device)), monitor)
    monitor.emit(estimate(setup))
    return setup.data.summary, setup.settings()
