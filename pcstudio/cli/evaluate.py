from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from pcstudio.cli.options import Classes, Dataset, Device, Flag, PerClass, Queue, Quiet, Units, Up
from pcstudio.settings.names import DEFAULT_MODEL


def evaluate(
    dataset: Dataset,
    /,
    *,
    model: str = DEFAULT_MODEL,
    compare: Annotated[tuple[str, ...], Parameter(negative="")] = (),
    protocol: Annotated[tuple[Literal["z/z", "z/SO3", "SO3/SO3", "none/none"], ...], Parameter(negative="")] = (),
    points: int | None = None,
    use_up: Flag = False,
    robustness: Flag = False,
    split: Literal["test", "train", "all"] | None = None,
    out: Path | None = None,
    as_json: Annotated[Flag, Parameter(name="--json")] = False,
    up: Up = None,
    units: Units = None,
    classes: Classes = "",
    per_class: PerClass = None,
    device: Device = "auto",
    seed: int = 0,
    queue: Queue = True,
    quiet: Quiet = False,
) -> int:
    """Measure a model's accuracy on a data set.

    Parameters
    ----------
    model
        moment, riae, dagcn, or a model's or a run's folder.
    compare
        Another model to score on the same objects.
    protocol
        How the training objects were turned / how the test objects are; repeatable. By default, all that fit.
    points
        Keep so many random points of each object's 1024.
    use_up
        Tell the model which way is up.
    robustness
        Also measure accuracy against point count, noise and occlusion.
    split
        Score these objects, even those that the model learned from.
    out
        A new folder for the HTML report and the CSV files.
    as_json
        Print a JSON line for each model.
    seed
        Of the rotations and the thinning.
    """
    from pcstudio.cli.display import job_monitor, print_evaluation, print_report_path
    from pcstudio.jobs.folder import JobFolder
    from pcstudio.jobs.requests import evaluation_job
    from pcstudio.tasks.evaluate import run_evaluation

    job = evaluation_job(
        dataset,
        [model, *compare],
        protocols=protocol,
        points=points,
        use_up=use_up,
        robustness=robustness,
        split=split,
        up=up,
        units=units,
        classes=classes,
        per_class=per_class,
        device=device,
        seed=seed,
    )
    with job_monitor(quiet, pausable=out is not None) as monitor:
        evaluation = run_evaluation(job, out, monitor, queue)
    print_evaluation(evaluation, as_json)
    if out:
        print_report_path(JobFolder(out))
    return int(monitor.failed > 0)
