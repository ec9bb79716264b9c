"""A study's variants, one after another, each as a run of its own inside the study's folder."""

from collections.abc import Callable
from functools import partial
from itertools import product

from pcstudio.datasets.layouts import list_for
from pcstudio.errors import PcstudioError
from pcstudio.evaluation.report import write_study
from pcstudio.evaluation.results import Evaluation, StudyResult, StudyRow
from pcstudio.jobs.folder import Job, JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.jobs.requests import evaluation_job, training_job
from pcstudio.jobs.worker import work
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.events import Event, Note, State, Status
from pcstudio.settings.job import Protocol, StudyJob
from pcstudio.settings.recipe import Changes
from pcstudio.training.recipes import named_recipe, plan
from pcstudio.training.studies import Study, find_study


def run_study(
    job: StudyJob, folder: JobFolder, monitor: Monitor, perform: Callable[[Job, JobFolder, Monitor], Status]
) -> Status:
    """Skips the variants that have finished, and rewrites the table after each. `perform` runs one job."""
    study, listing = find_study(job.study), list_for(job)
    if len(listing.classes) < 2:
        raise PcstudioError(f"a study needs at least two classes, and {listing.name} has {len(listing.classes)}")
    protocol = _protocol(job, study)
    evaluations: dict[str, list[Evaluation]] = {variant.title: [] for variant in study.variants}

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
        rows = []
        for variant in study.variants:
            outcomes = [done.models[0].outcomes[protocol] for done in evaluations[variant.title]]
            rows.append(
                StudyRow(
                    title=variant.title,
                    run=variant.run,
                    published=variant.published,
                    published_mean_class=variant.published_mean_class,
                    outcome=next(iter(outcomes), None),
                    repeated=tuple(outcomes[1:]),
                )
            )
        result = StudyResult(
            title=study.title,
            dataset=listing.name,
            protocol=protocol,
            published_on=study.published_on,
            command=job.command,
            notes=next((done[0].notes for done in evaluations.values() if done), listing.notes),
            rows=tuple(rows),
            repeats=job.repeats,
        )
        write_study(result, folder.path)

    write_table()
    # A seed at a time, so that a study cut short still compares every variant.
    parts = list(product(range(job.seed, job.seed + job.repeats), study.variants))
    for number, (seed, variant) in enumerate(parts, 1):
        monitor.emit(Note(text=f"Run {number} of {len(parts)}, seed {seed}. {variant.title}"))
        common = {**job.shared(), "seed": seed}
        changes = {**_as_begun(job, study.model), **job.changes, **variant.changes}
        name = variant.run if seed == job.seed else f"{variant.run}-seed-{seed}"
        run = complete(
            name,
            training_job(model=study.model, recipe=job.recipe, changes=changes, tensorboard=job.tensorboard, **common),
        )
        scoring = evaluation_job(models=[str(run.path)], protocols=[protocol], points=variant.points, **common)
        if evaluation := complete(f"{name}/evaluation-{variant.points or 'all'}", scoring).result(Evaluation):
            evaluations[variant.title].append(evaluation)
        write_table()
    return "finished"


def _protocol(job: StudyJob, study: Study) -> Protocol:
    """The paper's, unless a model that turning affects is trained with other rotations than the paper's."""
    architecture, recipe = plan(ARCHITECTURES[study.model], job.recipe, 1, job.changes)
    if architecture.traits.invariant or recipe.rotation == "z" or job.format_version < 3:
        return study.protocol
    return "none/none" if recipe.rotation == "none" else "SO3/SO3"


def _as_begun(job: StudyJob, model: str) -> Changes:
    """A study from before format version 3 trains its remaining variants as it did the first."""
    if job.format_version >= 3:
        return {}
    earlier = {"rotation": "z", "unsmoothed_refinement": False, "file_normals": 0}
    earlier |= {"validation": 0.1} if job.recipe == "paper" else {}
    return {name: value for name, value in earlier.items() if name in named_recipe(ARCHITECTURES[model], job.recipe, 1)}
