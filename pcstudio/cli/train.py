from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pcstudio.cli.options import Assignments, Dataset, Device, Epochs, Flag, Queue, Quiet, Recipe, Up, changes_of
from pcstudio.errors import UsageError
from pcstudio.settings.names import DEFAULT_MODEL


def train(
    dataset: Dataset,
    /,
    *,
    out: Path | None = None,
    model: str = DEFAULT_MODEL,
    fine_tune: Flag = False,
    teachers: Annotated[tuple[str, ...], Parameter(name="--teacher", negative=(), show_default=False)] = (),
    recipe: Recipe = None,
    epochs: Epochs = None,
    assignments: Assignments = (),
    device: Device = "auto",
    seed: int = 0,
    up: Up = None,
    test: Flag = False,
    dry_run: Flag = False,
    as_json: Annotated[Flag, Parameter(name="--json")] = False,
    queue: Queue = True,
    quiet: Quiet = False,
) -> int:
    """Train a model on a data set.

    Parameters
    ----------
    out
        The run's folder, new or empty. It is accepted wherever a model is.
    model
        moment, riae, dagcn, or a model's folder: the architecture to train.
    fine_tune
        Start from that model's weights rather than from scratch.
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
    from pcstudio.cli.runner import rehearse, start
    from pcstudio.jobs.requests import training_job

    changes = changes_of(assignments, epochs)
    job = training_job(
        dataset,
        model,
        fine_tune=fine_tune,
        teachers=teachers,
        recipe=recipe,
        changes=changes,
        test=test,
        up=up,
        device=device,
        seed=seed,
    )
    if dry_run:
        return rehearse(job, quiet, as_json)
    if out is None:
        raise UsageError("train needs --out, a new folder for the run")
    return start(job, out, quiet=quiet, queue=queue)
