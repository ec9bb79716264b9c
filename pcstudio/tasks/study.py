"""One of the papers' ablations or sweeps."""

from pathlib import Path
from typing import Any

from pcstudio.evaluation.results import StudyResult
from pcstudio.jobs.requests import study_job
from pcstudio.settings.job import DataUp
from pcstudio.tasks.inputs import PathLike
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.tasks.running import start


def study(
    name: str,
    dataset: PathLike,
    out: PathLike,
    *,
    recipe: PathLike | None = None,
    up: DataUp | None = None,
    device: str = "auto",
    seed: int = 0,
    queue: bool = True,
    progress: ShowProgress = True,
    **settings: Any,
) -> StudyResult:
    """Trains and scores each variant in `out`, a new folder; its `rows` stand beside the published figures.

    Any setting is a keyword, and holds for every variant.
    """
    named = None if recipe is None else str(recipe)
    job = study_job(name, str(dataset), recipe=named, changes=settings, up=up, device=device, seed=seed)
    with monitoring(progress) as monitor:
        result = start(job, Path(out), monitor, queue).result(StudyResult)
    assert result is not None
    return result
