"""A model's accuracy on a data set."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

from pcstudio.evaluation.results import Evaluation, ProtocolScores
from pcstudio.jobs.requests import Classes, evaluation_job
from pcstudio.monitor import Monitor
from pcstudio.settings.job import DataUp, EvaluationJob, Protocol, Scored
from pcstudio.settings.names import DEFAULT_MODEL, Unit
from pcstudio.tasks.inputs import ModelInput, PathLike, stored
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.tasks.running import start


class Scores(dict[Protocol, ProtocolScores]):
    """The first model's scores by protocol. `evaluation` has every model's, with the objects, classes and notes."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation.models[0].outcomes)
        self.evaluation = evaluation


def evaluate(
    dataset: PathLike,
    model: ModelInput = DEFAULT_MODEL,
    *,
    protocols: Sequence[Protocol] | Protocol = (),
    compare: Iterable[ModelInput] = (),
    points: int | None = None,
    use_up: bool = False,
    robustness: bool = False,
    split: Scored | None = None,
    out: PathLike | None = None,
    up: DataUp | None = None,
    units: Unit | None = None,
    classes: Classes = (),
    per_class: int | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: ShowProgress = True,
) -> Scores:
    """Scores the test split, or else whatever the model did not learn from, under each protocol that fits it.

    `compare` holds other models to score on the same objects. `out` is a new folder for the report and the tables.
    `classes` and `per_class` take a part of the data set.
    """
    with stored([model, *compare]) as names, monitoring(progress) as monitor:
        job = evaluation_job(
            str(dataset),
            names,
            protocols=[cast(Protocol, protocols)] if isinstance(protocols, str) else protocols,
            points=points,
            use_up=use_up,
            robustness=robustness,
            split=split,
            up=up,
            units=units,
            classes=classes,
            per_class=per_class,
            device=device,
            seed=seed,
        )
        return Scores(run_evaluation(job, None if out is None else Path(out), monitor))


def run_evaluation(job: EvaluationJob, out: Path | None, monitor: Monitor, queue: bool = True) -> Evaluation:
    """As a job in a new folder, or without one, leaving nothing behind."""
    if out is None:
        from pcstudio.evaluation.evaluate import evaluate

        return evaluate(job, monitor)
    result = start(job, out, monitor, queue).result(Evaluation)
    assert result is not None
    return result
