"""Carrying a job out in this process: what `train`, `evaluate`, `study` and `resume` share."""

import json
import os
import shlex
import shutil
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from pcstudio.cli.display import print_table, show_events
from pcstudio.errors import PcstudioError, UsageError
from pcstudio.evaluation import tables
from pcstudio.evaluation.results import REPORT_FILE, Evaluation, StudyResult
from pcstudio.jobs.folder import Job, JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.jobs.queue import turn_on
from pcstudio.jobs.worker import pause_on_interrupt, work
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.events import Status
from pcstudio.settings.job import MODEL_FOLDER, EvaluationJob, StudyJob
from pcstudio.training.job import TrainingJob


def leads() -> bool:
    """Under torchrun, the first process alone holds the job's folder."""
    return int(os.environ.get("RANK", 0)) == 0 or not _in_team()


def _in_team() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def start(job: Job, path: Path, *, quiet: bool = False, queue: bool = True, as_json: bool = False) -> int:
    existed = path.exists()
    folder = JobFolder.create(path, job) if leads() else JobFolder(path)
    try:
        return carry_out(folder, job, quiet=quiet, queue=queue, as_json=as_json)
    except PcstudioError:
        # A job that could not even begin leaves no folder in the way of the mended command.
        if leads() and isinstance(job, TrainingJob | EvaluationJob) and Follower(folder).begun is None:
            for name in (folder.events, folder.log, folder.lock, folder.file):
                name.unlink(missing_ok=True)
            if not existed:
                shutil.rmtree(path, ignore_errors=True)
        raise


def carry_out(folder: JobFolder, job: Job, *, quiet: bool = False, queue: bool = True, as_json: bool = False) -> int:
    with pause_on_interrupt() as interrupted, show_events(quiet or not leads()) as show:
        if not leads():
            with suppress(Halted):
                perform(job, folder, Monitor(), queue=False)
            return 0
        watcher = Monitor(show, request=interrupted)
        status = work(folder, lambda monitor: perform(job, folder, monitor, queue), watcher)
    if status in ("paused", "cancelled"):
        command = shlex.join(["pcstudio", "resume", str(folder.path)])
        print(f"{status.capitalize()}. To carry on: {command}", file=sys.stderr)
        return 1
    print_results(folder, job, as_json)
    return 0


def perform(job: Job, folder: JobFolder, monitor: Monitor, queue: bool) -> Status:
    if _in_team() and not isinstance(job, TrainingJob):
        raise UsageError("torchrun can share out a training run, but no evaluation or study: run this on its own")
    if isinstance(job, StudyJob):
        from pcstudio.cli.study_runs import run_study

        return run_study(job, folder, monitor, lambda part, place, watcher: perform(part, place, watcher, queue))

    from pcstudio.evaluation.evaluate import evaluate
    from pcstudio.evaluation.report import write_evaluation
    from pcstudio.models.device import pick_device
    from pcstudio.training.distributed import join_process_group
    from pcstudio.training.loop import train

    device = pick_device(job.device)
    name = f"{device.type}:{device.index}" if device.index else device.type
    # Under torchrun the machines are shared out by whoever runs it.
    turn: AbstractContextManager[None] = turn_on(name, monitor) if queue and not _in_team() else nullcontext()
    with turn:
        if isinstance(job, EvaluationJob):
            write_evaluation(evaluate(job, monitor), folder.path)
            return "finished"
        with join_process_group(device) as group:
            return train(job, folder.path, group, monitor)


def print_results(folder: JobFolder, job: Job, as_json: bool = False) -> None:
    if isinstance(job, TrainingJob):
        print(folder.path / MODEL_FOLDER)
    elif isinstance(job, StudyJob) and (study := folder.result(StudyResult)):
        print_table(tables.study_table(study))
        print(study.caption)
    elif evaluation := folder.result(Evaluation):
        print_evaluation(evaluation, as_json)
    if (folder.path / REPORT_FILE).is_file():
        print(f"Report: {folder.path / REPORT_FILE}", file=sys.stderr)


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        for model in evaluation.models:
            scores = {p: o.model_dump(exclude={"predictions", "confidences"}) for p, o in model.outcomes.items()}
            print(json.dumps({p: score | {"trained_with": model.trained_with} for p, score in scores.items()}))
        return
    for table in (tables.class_table(evaluation), tables.robustness_table(evaluation)):
        if table.rows:
            print_table(table)
            print()
    print_table(tables.summary_table(evaluation))


def rehearse(job: TrainingJob, quiet: bool, as_json: bool) -> int:
    from pcstudio.models.device import pick_device
    from pcstudio.training.distributed import ProcessGroup
    from pcstudio.training.estimate import estimate
    from pcstudio.training.setup import TrainingSetup

    with show_events(quiet or as_json) as show:
        monitor = Monitor((lambda event: print(event.model_dump_json(), flush=True)) if as_json else show)
        setup = TrainingSetup(job, "", ProcessGroup(pick_device(job.device)), monitor)
        monitor.emit(estimate(setup))
    if not as_json:
        counts = [[row.name, str(row.train), str(row.test)] for row in setup.data.summary.classes]
        print_table(tables.Table(["Class", "Train", "Test"], counts))
        print()
        print_table(
            tables.Table(["Setting", "Value"], [[name, str(value)] for name, value in setup.settings().items()])
        )
    return 0
