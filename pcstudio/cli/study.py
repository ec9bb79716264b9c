from pathlib import Path

from pcstudio.cli.options import (
    Assignments,
    Classes,
    Dataset,
    Device,
    Epochs,
    PerClass,
    Queue,
    Quiet,
    Recipe,
    TensorBoard,
    Units,
    Up,
    changes_of,
)


def study(
    name: str,
    dataset: Dataset,
    /,
    *,
    out: Path,
    recipe: Recipe = None,
    epochs: Epochs = None,
    assignments: Assignments = (),
    device: Device = "auto",
    seed: int = 0,
    repeats: int = 1,
    up: Up = None,
    units: Units = None,
    classes: Classes = "",
    per_class: PerClass = None,
    tensorboard: TensorBoard = False,
    queue: Queue = True,
    quiet: Quiet = False,
) -> int:
    """Run one of the papers' ablations or sweeps, and table the results beside the published ones.

    Parameters
    ----------
    name
        riae-ablation, riae-views, dagcn-ablation, dagcn-levels, dagcn-k or dagcn-sparsity.
    out
        A new folder for the runs and the table.
    seed
        Of each variant's first run.
    repeats
        Runs of each variant, with seeds that count up. The table gives their mean and its standard error.
    """
    from pcstudio.cli.display import job_monitor, print_results
    from pcstudio.jobs.requests import study_job
    from pcstudio.tasks.running import start

    changes = changes_of(assignments, epochs)
    job = study_job(
        name,
        dataset,
        recipe=recipe,
        changes=changes,
        repeats=repeats,
        tensorboard=tensorboard,
        up=up,
        units=units,
        classes=classes,
        per_class=per_class,
        device=device,
        seed=seed,
    )
    with job_monitor(quiet) as monitor:
        folder = start(job, out, monitor, queue)
    print_results(folder)
    return int(monitor.failed > 0)
