"""One of the papers' ablations or sweeps."""

from pathlib import Path
from typing import Any

from pcstudio.evaluation.results import StudyResult
from pcstudio.jobs.requests import Classes, study_job
from pcstudio.settings.job import DataUp
from pcstudio.settings.names import Unit
from pcstudio.tasks.inputs import PathLike
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.tasks.running import start


def study(
    name: str,
    dataset: PathLike,
    out: PathLike,
    *,
    recipe: PathLike | None = None,
    repeats: int = 1,
    tensorboard: bool = False,
    up: DataUp | None = None,
    units: Unit | None = None,
    classes: Classes = (),
    per_class: int | None = None,
    device: str = "auto",
    seed: int = 0,
    queue: bool = True,
    progress: ShowProgress = True,
    **settings: Any,
) -> StudyResult:
    """Trains and scores each variant in `out`, a new folder; its `rows` stand beside the published figures.

    Any setting is a keyword, and holds for every variant. Each is run `repeats` times, with seeds that count up from
    `seed`. `classes` and `per_class` take a part of the data set.
    """
    named = None if recipe is None else str(recipe)
    job = study_job(
        name,
        str(dataset),
        recipe=named,
        changes=settings,
        repeats=repeats,
        tensorboard=tensorboard,
        up=up,
        units=units,
        classes=classes,
        per_class=per_class,
        device=device,
        seed=seed,
    )
    with monitoring(progress) as monitor:
        result = start(job, Path(out), monitor, queue).result(StudyResult)
    assert result is not None
    return result
