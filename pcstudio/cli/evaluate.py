from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from pcstudio.cli.options import Dataset, Device, Flag, Queue, Quiet, Up
from pcstudio.settings.names import DEFAULT_MODEL


def evaluate(
    dataset: Dataset,
    /,
    *,
    model: str = DEFAULT_MODEL,
    compare: Annotated[tuple[str, ...], Parameter(negative="")] = (),
    protocol: Annotated[tuple[Literal["z/z", "z/SO3", "SO3/SO3"], ...], Parameter(negative="")] = (),
    points: int | None = None,
    use_up: Flag = False,
    robustness: Flag = False,
    split: Literal["test", "train", "all"] | None = None,
    out: Path | None = None,
    as_json: Annotated[Flag, Parameter(name="--json")] = False,
    up: Up = None,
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
    from pcstudio.cli.display import show_events
    from pcstudio.cli.runner import print_evaluation, start
    from pcstudio.jobs.requests import evaluation_job
    from pcstudio.monitor import Monitor

    job = evaluation_job(
        dataset,
        [model, *compare],
        protocols=protocol,
        points=points,
        use_up=use_up,
        robustness=robustness,
        split=split,
        up=up,
        device=device,
        seed=seed,
    )
    if out:
        return start(job, out, quiet=quiet, queue=queue, as_json=as_json)

    from pcstudio.evaluation import evaluate as evaluation

    with show_events(quiet) as show:
        result = evaluation.evaluate(job, Monitor(show))
    print_evaluation(result, as_json)
    return 0
