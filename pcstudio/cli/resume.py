from pathlib import Path

from pcstudio.cli.options import Assignments, Epochs, Flag, Queue, Quiet, changes_of


def resume(
    run: Path,
    /,
    *,
    device: str | None = None,
    epochs: Epochs = None,
    assignments: Assignments = (),
    keep_best: Flag = False,
    queue: Queue = True,
    quiet: Quiet = False,
) -> int:
    """Carry a run, an evaluation or a study on from its last checkpoint.

    Parameters
    ----------
    run
        The folder that was given as --out.
    device
        Carry on on another device.
    keep_best
        Train no further, and save the best model so far. A run that is still going is asked to do so.
    """
    from pcstudio.cli.display import job_monitor, print_results
    from pcstudio.jobs.folder import JobFolder
    from pcstudio.tasks.running import carry_on

    folder = JobFolder(run)
    with job_monitor(quiet) as monitor:
        ended = carry_on(folder, device, changes_of(assignments, epochs), keep_best, monitor, queue)
    if ended:
        print_results(folder)
    return int(monitor.failed > 0)
