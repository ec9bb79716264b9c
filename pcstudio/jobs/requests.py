"""Checking what a user asks for and turning it into a job, for the commands and the forms alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pcstudio.datasets.layouts import locate
from pcstudio.errors import UsageError
from pcstudio.geometry.prepare import FEWEST_POINTS
from pcstudio.jobs.folder import Job
from pcstudio.models.card import read_card
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.settings.base import legible
from pcstudio.settings.extras import require_tensorboard
from pcstudio.settings.job import PROTOCOLS, DataUp, EvaluationJob, Protocol, Scored, StudyJob
from pcstudio.settings.names import SHIPPED_MODELS, Unit
from pcstudio.settings.recipe import Changes, read_recipe
from pcstudio.system import shell_command
from pcstudio.training.job import Start, TrainingJob
from pcstudio.training.recipes import RECIPES, architecture_fields, plan
from pcstudio.training.studies import find_study

Classes = str | Sequence[str]
"""Names, or one text with commas between them."""
MOST_REPEATS = 100


def training_job(
    dataset: str,
    model: str,
    *,
    fine_tune: bool | None = None,
    teachers: Sequence[str] = (),
    recipe: str | None = None,
    changes: Changes,
    test: bool = False,
    tensorboard: bool = False,
    up: DataUp | None = None,
    units: Unit | None = None,
    classes: Classes = (),
    per_class: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> TrainingJob:
    """An architecture's name starts from scratch and any other model from its weights, unless `fine_tune` decides."""
    named = model in ARCHITECTURES
    if (ARCHITECTURES[model] if named else read_card(model).architecture).traits.true_size:
        raise UsageError(f"{model} reads true size, which training would lose: teach it your classes, or train another")
    fine_tune = not named if fine_tune is None else fine_tune
    words = ["train", dataset, "--out", "RUN", "--model", model]
    words += _flags(fine_tune=fine_tune, no_fine_tune=not (fine_tune or named), recipe=recipe, test=test)
    words += _tensorboard(tensorboard)
    words += [word for teacher in teachers for word in ("--teacher", teacher)]
    name, every_change = _recipe(recipe, changes, "fine-tune" if fine_tune else "tuned")
    job = TrainingJob(
        **_common(words, dataset, up, units, classes, per_class, device, seed, changes),
        architecture=ARCHITECTURES[model] if named and not fine_tune else read_card(model).architecture,
        start=Start(model=_located(model), card=read_card(model)) if fine_tune else None,
        teachers=tuple(map(_located, teachers)),
        recipe=name,
        changes=every_change,
        test=test,
        tensorboard=tensorboard,
    )
    job.plan(1)
    for teacher in teachers:
        card = read_card(teacher)
        if card.taught or card.architecture.kind != job.architecture.kind or not card.traits.distils:
            able = " or ".join(name for name, architecture in ARCHITECTURES.items() if architecture.traits.distils)
            raise UsageError(
                f"{teacher} cannot be a teacher: it must be a trained {able}, as must the model it teaches"
            )
    return job


def evaluation_job(
    dataset: str,
    models: Sequence[str],
    *,
    protocols: Sequence[Protocol] = (),
    points: int | None = None,
    use_up: bool = False,
    robustness: bool = False,
    split: Scored | None = None,
    up: DataUp | None = None,
    units: Unit | None = None,
    classes: Classes = (),
    per_class: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> EvaluationJob:
    """The first of `models` decides the protocols, unless they are given."""
    for protocol in protocols:
        _require("the protocol", protocol, PROTOCOLS)
    _require("the split", split, get_args(Scored))
    if points is not None and points < FEWEST_POINTS:
        raise UsageError(f"--points is {points}; a model needs at least {FEWEST_POINTS}")
    words = ["evaluate", dataset]
    for number, model in enumerate(models):
        read_card(model)
        words += ["--compare" if number else "--model", model]
    words += [word for protocol in protocols for word in ("--protocol", protocol)]
    words += _flags(points=points, use_up=use_up, robustness=robustness, split=split)
    return EvaluationJob(
        **_common(words, dataset, up, units, classes, per_class, device, seed, {}),
        models=tuple(map(_located, models)),
        protocols=tuple(dict.fromkeys(protocols)),
        points=points,
        use_up=use_up,
        robustness=robustness,
        split=split,
    )


def study_job(
    study: str,
    dataset: str,
    *,
    recipe: str | None = None,
    changes: Changes,
    repeats: int = 1,
    tensorboard: bool = False,
    up: DataUp | None = None,
    units: Unit | None = None,
    classes: Classes = (),
    per_class: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> StudyJob:
    """`changes` hold for every variant, and each is run `repeats` times."""
    if not 1 <= repeats <= MOST_REPEATS:
        raise UsageError(f"--repeats is {repeats}; it must be from 1 to {MOST_REPEATS}")
    _require_seed(seed + repeats - 1)
    name, every_change = _recipe(recipe, changes, "tuned")
    plan(ARCHITECTURES[find_study(study).model], name, 1, every_change)
    words = ["study", study, dataset, "--out", "DIR", *_flags(recipe=recipe, repeats=repeats > 1 and repeats)]
    words += _tensorboard(tensorboard)
    return StudyJob(
        **_common(words, dataset, up, units, classes, per_class, device, seed, changes),
        study=study,
        recipe=name,
        changes=every_change,
        repeats=repeats,
        tensorboard=tensorboard,
    )


def amended(job: Job, device: str | None, changes: Changes) -> Job:
    """A job that carries on elsewhere, or with other settings, such as a batch that fits the memory."""
    update: dict[str, Any] = {"device": device or job.device}
    if changes:
        if isinstance(job, EvaluationJob):
            raise UsageError("an evaluation has no settings to change")
        architecture = job.architecture if isinstance(job, TrainingJob) else ARCHITECTURES[find_study(job.study).model]
        settled = {"optimiser", "validation", "pool", "file_normals", *architecture_fields(architecture)}
        if isinstance(job, StudyJob):
            settled.add("rotation")  # It decides the protocol.
        if fixed := changes.keys() & settled:
            raise UsageError(f"{min(fixed)} cannot change in the middle of a run: start a new one")
        update["changes"] = {**job.changes, **changes}
        update["command"] = f"{job.command}; {shell_command(['pcstudio', 'resume', 'RUN', *_assignments(changes)])}"
        plan(architecture, job.recipe, 1, update["changes"])
    return job.model_copy(update=update)


def _recipe(recipe: str | None, changes: Changes, default: str) -> tuple[str, dict[str, Any]]:
    if recipe and recipe not in RECIPES and Path(recipe).is_file():
        return default, read_recipe(Path(recipe)) | dict(changes)
    return recipe or default, dict(changes)


def _tensorboard(wanted: bool) -> list[str]:
    if wanted:
        require_tensorboard()
    return _flags(tensorboard=wanted)


def _located(model: str) -> str:
    return model if model in SHIPPED_MODELS else str(Path(model).resolve())


def _flags(**options: object) -> list[str]:
    flags = {f"--{name.replace('_', '-')}": value for name, value in options.items() if value}
    return [word for flag, value in flags.items() for word in _option(flag, value)]


def _option(flag: str, value: object) -> list[str]:
    return [flag] if value is True else [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]


def _require(what: str, value: object, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise UsageError(f"{what} is {value!r}; it must be one of {', '.join(allowed)}")


def _assignments(changes: Changes) -> list[str]:
    texts = {
        name: ",".join(map(str, value)) if isinstance(value, tuple | list) else value for name, value in changes.items()
    }
    epochs = _flags(epochs=texts.pop("epochs", None))
    return epochs + [word for name, text in texts.items() for word in ("--set", f"{name}={text}")]


def _require_seed(seed: int) -> None:
    if not -(2**63) <= seed < 2**63:
        raise UsageError(f"the seed is {seed}; it must fit in 64 bits")


def _common(
    words: list[str],
    dataset: str,
    up: DataUp | None,
    units: Unit | None,
    classes: Classes,
    per_class: int | None,
    device: str,
    seed: int,
    changes: Changes,
) -> dict[str, Any]:
    _require("the up axis", up, get_args(DataUp))
    _require_seed(seed)
    if per_class is not None and per_class < 1:
        raise UsageError(f"--per-class is {per_class}; it must be at least 1")
    names = [name.strip() for name in classes.split(",") if name.strip()] if isinstance(classes, str) else list(classes)
    data = {"up": up, "units": units, "classes": tuple(names), "per_class": per_class}
    options = _flags(**data | {"classes": ",".join(names)}, device=device != "auto" and device, seed=seed)
    command = legible(shell_command(["pcstudio", *words, *options, *_assignments(changes)]))
    return {"dataset": locate(dataset), **data, "device": device, "seed": seed, "command": command}
