from pathlib import Path

from pcstudio.cli.options import Assignments, Dataset, Device, Epochs, Queue, Quiet, Recipe, Up, changes_of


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
    up: Up = None,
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
        Of every run in the study.
    """
    from pcstudio.cli.display import job_monitor, print_results
    from pcstudio.jobs.requests import study_job
    from pcstudio.tasks.running import start

    changes = changes_of(assignments, epochs)
    job = study_job(name, dataset, recipe=recipe, changes=changes, up=up, device=device, seed=seed)
    with job_monitor(quiet) as monitor:
        folder = start(job, out, monitor, queue)
    print_results(folder)
    return int(monitor.failed > 0)
