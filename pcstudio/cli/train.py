from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pcstudio.cli.options import (
    Assignments,
    Classes,
    Dataset,
    Device,
    Epochs,
    Flag,
    PerClass,
    Queue,
    Quiet,
    Recipe,
    TensorBoard,
    Units,
    Up,
    changes_of,
)
from pcstudio.errors import UsageError
from pcstudio.settings.names import DEFAULT_MODEL

if TYPE_CHECKING:
    from pcstudio.training.job import TrainingJob


def train(
    dataset: Dataset,
    /,
    *,
    out: Path | None = None,
    model: str = DEFAULT_MODEL,
    fine_tune: Annotated[bool | None, Parameter(show_default=False)] = None,
    teachers: Annotated[tuple[str, ...], Parameter(name="--teacher", negative=(), show_default=False)] = (),
    recipe: Recipe = None,
    epochs: Epochs = None,
    assignments: Assignments = (),
    device: Device = "auto",
    seed: int = 0,
    up: Up = None,
    units: Units = None,
    classes: Classes = "",
    per_class: PerClass = None,
    test: Flag = False,
    dry_run: Flag = False,
    as_json: Annotated[Flag, Parameter(name="--json")] = False,
    tensorboard: TensorBoard = False,
    queue: Queue = True,
    quiet: Quiet = False,
) -> int:
    """Train a model on a data set.

    Parameters
    ----------
    out
        The run's folder, new or empty. It is accepted wherever a model is.
    model
        An architecture (moment, riae or dagcn), or a model's folder.
    fine_tune
        Start from that model's weights rather than from scratch. Unless you say, a model's folder does.
    teachers
        A moment model of the same classes, whose answers are learned beside the labels; repeatable.
    seed
        The same seed repeats a run on the CPU.
    test
        Score the finished model on the test split, and write a report.
    dry_run
        Describe the data set and measure how long the run would take, without training.
    as_json
        With --dry-run: print a JSON line for each finding.
    """
    from pcstudio.cli.display import job_monitor, print_results
    from pcstudio.jobs.requests import training_job
    from pcstudio.tasks.running import start

    changes = changes_of(assignments, epochs)
    job = training_job(
        dataset,
        model,
        fine_tune=fine_tune,
        teachers=teachers,
        recipe=recipe,
        changes=changes,
        test=test,
        tensorboard=tensorboard,
        up=up,
        units=units,
        classes=classes,
        per_class=per_class,
        device=device,
        seed=seed,
    )
    if dry_run:
        return _dry_run(job, quiet, as_json)
    if out is None:
        raise UsageError("train needs --out, a new folder for the run")
    with job_monitor(quiet) as monitor:
        folder = start(job, out, monitor, queue)
    print_results(folder)
    return int(monitor.failed > 0)


def _dry_run(job: "TrainingJob", quiet: bool, as_json: bool) -> int:
    from pcstudio.cli.display import job_monitor, print_table
    from pcstudio.evaluation.tables import Table
    from pcstudio.tasks.train import dry_run

    with job_monitor(quiet, pausable=False) as monitor:
        if as_json:
            monitor.listeners = (lambda event: print(event.model_dump_json(), flush=True),)
        summary, settings = dry_run(job, monitor)
    if not as_json:
        print_table(Table(["Class", "Train", "Test"], [[c.name, str(c.train), str(c.test)] for c in summary.classes]))
        print()
        print_table(Table(["Setting", "Value"], [[name, str(value)] for name, value in settings.items()]))
    return 0
