"""A study's variants, one after another, each as a run of its own inside the study's folder."""

from collections.abc import Callable
from functools import partial

from pcstudio.datasets.layouts import list_dataset
from pcstudio.errors import PcstudioError
from pcstudio.evaluation.report import write_study
from pcstudio.evaluation.results import Evaluation, StudyResult, StudyRow
from pcstudio.jobs.folder import Job, JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.jobs.requests import evaluation_job, training_job
from pcstudio.jobs.worker import work
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.events import Event, Note, State, Status
from pcstudio.settings.job import StudyJob
from pcstudio.training.studies import find_study


def run_study(
    job: StudyJob, folder: JobFolder, monitor: Monitor, perform: Callable[[Job, JobFolder, Monitor], Status]
) -> Status:
    """Skips the variants that have finished, and rewrites the table after each. `perform` runs one job."""
    study, listing = find_study(job.study), list_dataset(job.dataset, job.up)
    if len(listing.classes) < 2:
        raise PcstudioError(f"a study needs at least two classes, and {listing.name} has {len(listing.classes)}")
    evaluations: dict[str, Evaluation] = {}

    def forward(event: Event) -> None:
        # How a part ended is not how the study did.
        if not isinstance(event, State) or event.status in ("queued", "running"):
            monitor.emit(event)

    def complete(name: str, part: Job) -> JobFolder:
        place = JobFolder(folder.path / name)
        if Follower(place).status not in ("finished", "stopped"):
            place.write(part)
            status = work(place, partial(perform, part, place), Monitor(forward, request=monitor.request))
            if status in ("paused", "cancelled"):
                raise Halted("pause" if status == "paused" else "cancel")
        return place

    def write_table() -> None:
        rows = [
            StudyRow(
                title=variant.title,
                published=variant.published,
                published_mean_class=variant.published_mean_class,
                outcome=done.models[0].outcomes[study.protocol] if (done := evaluations.get(variant.title)) else None,
            )
            for variant in study.variants
        ]
        result = StudyResult(
            title=study.title,
            dataset=listing.name,
            protocol=study.protocol,
            published_on=study.published_on,
            command=job.command,
            notes=next((evaluation.notes for evaluation in evaluations.values()), ()),
            rows=tuple(rows),
        )
        write_study(result, folder.path)

    write_table()
    for number, variant in enumerate(study.variants, 1):
        monitor.emit(Note(text=f"Variant {number} of {len(study.variants)}. {variant.title}"))
        common = job.model_dump(include={"up", "device", "seed"})
        changes = {**job.changes, **variant.changes}
        run = complete(
            variant.run, training_job(job.dataset, study.model, recipe=job.recipe, changes=changes, **common)
        )
        scoring = evaluation_job(
            job.dataset, [str(run.path)], protocols=[study.protocol], points=variant.points, **common
        )
        if evaluation := complete(f"{variant.run}/evaluation-{variant.points or 'all'}", scoring).result(Evaluation):
            evaluations[variant.title] = evaluation
        write_table()
    return "finished"
