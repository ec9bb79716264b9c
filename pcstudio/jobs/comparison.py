"""Runs side by side: their scores, and the settings in which they differ."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pcstudio.errors import PcstudioError
from pcstudio.evaluation.tables import Table, percent
from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.models.card import Score, read_card
from pcstudio.settings.base import legible
from pcstudio.settings.job import PROTOCOLS, RECIPE_FILE
from pcstudio.settings.recipe import read_recipe, setting_text, setting_title
from pcstudio.training.job import TrainingJob


def run_settings(folder: JobFolder, job: TrainingJob) -> dict[str, object]:
    """What decides a run, with its settings as they were resolved once it has begun."""
    settings: dict[str, object] = {
        "model": job.architecture.kind,
        "data_set": Path(job.dataset).name,
        "classes": job.classes or "all",
        "per_class": job.per_class or "all",
        "up": job.up or "automatic",
        "started_from": job.start.card.name if job.start else "scratch",
        "teachers": [Path(teacher).name for teacher in job.teachers],
        "seed": job.seed,
    }
    with suppress(PcstudioError):
        return settings | read_recipe(folder.path / RECIPE_FILE)
    return settings


def run_scores(folder: JobFolder) -> dict[str, Score]:
    """By protocol, if the run has been scored on its test split."""
    with suppress(PcstudioError):
        return read_card(folder.path).scores
    return {}


def comparison_table(runs: Sequence[tuple[Follower, dict[str, object], dict[str, Score]]]) -> Table:
    """From each run with its `run_settings` and `run_scores`. A setting is shown if the runs that have it differ."""
    values: dict[str, set[str]] = {}
    for _, settings, _ in runs:
        for name, value in settings.items():
            values.setdefault(name, set()).add(setting_text(value))
    differing = [name for name, texts in values.items() if len(texts) > 1]
    protocols = [name for name in PROTOCOLS if any(name in run[2] for run in runs)]
    return Table(
        ["Run", "State", "Validation %", *(f"{name} %" for name in protocols), *map(setting_title, differing)],
        [
            [
                legible(run.folder.path.name),
                run.status.capitalize(),
                percent(run.validations[-1].mean_class_accuracy) if run.validations else "",
                *(percent(scores[name].accuracy) if name in scores else "" for name in protocols),
                *(legible(setting_text(settings.get(name, ""))) for name in differing),
            ]
            for run, settings, scores in runs
        ],
    )
