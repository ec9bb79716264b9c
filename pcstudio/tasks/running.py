"""Carrying a job out in this process: what `train`, `evaluate`, `study` and `resume` share."""

import os
import shutil
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from pcstudio.errors import PcstudioError, UsageError
from pcstudio.evaluation.results import RESULT_FILE
from pcstudio.jobs.folder import Job, JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.jobs.queue import turn_on
from pcstudio.jobs.requests import amended
from pcstudio.jobs.worker import work
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.events import Status
from pcstudio.settings.job import EvaluationJob, StudyJob
from pcstudio.settings.recipe import Changes
from pcstudio.system import shell_command
from pcstudio.training.job import TrainingJob


class Unfinished(PcstudioError):
    """The job was paused or cancelled, and can be resumed."""


def leads() -> bool:
    """Under torchrun, the first process alone holds the job's folder."""
    return int(os.environ.get("RANK", 0)) == 0 or not _distributed()


def start(job: Job, path: Path, monitor: Monitor, queue: bool = True) -> JobFolder:
    """Runs the job to its end in a new folder. With `queue` it first waits for other jobs on its device."""
    existed = path.exists()
    folder = JobFolder.create(path, job) if leads() else JobFolder(path)
    try:
        _carry_out(folder, job, monitor, queue)
    except PcstudioError as error:
        # A job that could not even begin leaves no folder in the way of the mended command.
        began = (path / RESULT_FILE).exists() if job.kind == "study" else Follower(folder).begun is not None
        if leads() and not isinstance(error, Unfinished) and not began:
            for name in (folder.events, folder.log, folder.lock, folder.file):
                name.unlink(missing_ok=True)
            if not existed:
                shutil.rmtree(path, ignore_errors=True)
        raise
    return folder


def carry_on(
    folder: JobFolder, device: str | None, changes: Changes, keep_best: bool, monitor: Monitor, queue: bool = True
) -> bool:
    """Runs a job from its last checkpoint. False if another process runs it, and has been asked to `keep_best`."""
    saved, status = folder.job(), Follower(folder).status
    if status == "finished":
        if changes:
            raise PcstudioError(f"{folder.path} has finished: to go further, train with it as --model")
        monitor.note(f"{folder.path} has already finished")
        return True
    if keep_best and saved.kind != "train":
        raise UsageError(f"--keep-best ends a training run, and {folder.path} is none")
    job = amended(saved, device, changes)
    if leads():
        running = status in ("queued", "running")
        if running and not keep_best:
            raise PcstudioError(f"{folder.path} is already running")
        # A request that a dead worker never heard is void, but one made since the launch is not.
        if keep_best or status != "starting":
            folder.ask("stop" if keep_best else None)
        if running:
            return False
        if job != saved:
            folder.write(job)
    _carry_out(folder, job, monitor, queue)
    return True


def _distributed() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def _carry_out(folder: JobFolder, job: Job, watcher: Monitor, queue: bool) -> None:
    if not leads():
        with suppress(Halted):
            _perform(job, folder, Monitor(), queue=False)
    elif (status := work(folder, lambda own: _perform(job, folder, own, queue), watcher)) in ("paused", "cancelled"):
        raise Unfinished(
            f"{status.capitalize()}. To carry on: {shell_command(['pcstudio', 'resume', str(folder.path)])}"
        )


def _perform(job: Job, folder: JobFolder, monitor: Monitor, queue: bool) -> Status:
    if _distributed() and not isinstance(job, TrainingJob):
        raise UsageError("torchrun can share out a training run, but no evaluation or study: run this on its own")
    if isinstance(job, StudyJob):
        from pcstudio.tasks.study_runs import run_study

        return run_study(job, folder, monitor, lambda part, place, watcher: _perform(part, place, watcher, queue))

    from pcstudio.evaluation.evaluate import evaluate
    from pcstudio.evaluation.report import write_evaluation
    from pcstudio.models.device import pick_device
    from pcstudio.training.distributed import join_process_group
    from pcstudio.training.loop import train

    device = pick_device(job.device)
    name = f"{device.type}:{device.index}" if device.index else device.type
    # Under torchrun the machines are shared out by whoever runs it.
    turn: AbstractContextManager[None] = turn_on(name, monitor) if queue and not _distributed() else nullcontext()
    with turn:
        if isinstance(job, EvaluationJob):
            write_evaluation(evaluate(job, monitor), folder.path)
            return "finished"
        with join_process_group(device) as group:
            return train(job, folder.path, group, monitor)
