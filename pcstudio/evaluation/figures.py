"""What each figure shows, apart from how the window, the report or a file draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcstudio.evaluation.history import History
from pcstudio.evaluation.results import (
    DAMAGE_TITLES,
    SERIES_COLORS,
    Evaluation,
    Mistake,
    ProtocolScores,
    StudyResult,
)
from pcstudio.evaluation.tables import Table, confusion, percent

SMOOTHING = 0.25
_MOST_POINTS = 400
_MOST_DOTS = 40


class Series(NamedTuple):
    """One line."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    number: int
    """Lines with the same number have the same colour."""
    noisy: bool = False
    """It comes from single batches, so it is smoothed and has no dots."""
    faint: bool = False

    @property
    def color(self) -> str:
        return SERIES_COLORS[self.number % len(SERIES_COLORS)]

    @property
    def dots(self) -> bool:
        return len(self.x) <= (1 if self.noisy else _MOST_DOTS)


@dataclass(frozen=True)
class LineFigure:
    """Curves against the epoch, or accuracy against damage."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    levels: bool = False
    """The values of x stand at even steps, in their order."""
    smoothing: float = 0
    log: bool = False

    def drawn(self, series: Series) -> tuple[np.ndarray, np.ndarray]:
        """Where a line's points go."""
        x = np.arange(len(series.x)) if self.levels else np.array(series.x)
        return smoothed(x, np.array(series.y), series.noisy * self.smoothing)

    def table(self) -> Table:
        """Every point, unsmoothed."""
        points = ((one.name, x, y) for one in self.series for x, y in zip(one.x, one.y, strict=True))
        return Table(["Series", self.x_label, self.y_label], [[name, f"{x:g}", f"{y:g}"] for name, x, y in points])


@dataclass(frozen=True)
class ConfusionFigure:
    """A row a true class, a column an answer."""

    title: str
    evaluation: Evaluation
    outcome: ProtocolScores

    def counts(self) -> tuple[list[str], list[str], np.ndarray]:
        """The rows' classes, the columns', which begin with the same, and the objects in each cell."""
        cells, true = confusion(self.evaluation, self.outcome), sorted(set(self.evaluation.labels))
        said, names = sorted({*true, *self.outcome.predictions}), self.evaluation.classes
        counts = np.array([[cells[row, column] for column in said] for row in true])
        return [names[row] for row in true], [names[column] for column in said], counts

    def table(self) -> Table:
        """The matrix."""
        true, said, counts = self.counts()
        return Table(["True class", *said], [[name, *map(str, row)] for name, row in zip(true, counts, strict=True)])


@dataclass(frozen=True)
class GalleryFigure:
    """Pictures of misclassified objects."""

    title: str
    mistakes: Sequence[Mistake]

    def table(self) -> Table:
        """A row a picture."""
        rows = [[one.key, one.label, one.answer, f"{one.confidence:.3f}"] for one in self.mistakes]
        return Table(["Object", "Class", "Answer", "Confidence"], rows)


@dataclass(frozen=True)
class StudyFigure:
    """Each variant's accuracy, beside the published one."""

    title: str
    study: StudyResult

    @property
    def spread(self) -> str:
        """What the bars stand for."""
        return "mean ± standard error; a dot a seed" if self.study.repeats > 1 else "one seed, 95% interval"

    def bars(self) -> list[tuple[int, float, float, float]]:
        """For each variant that has been run: its row, and its low end, accuracy and high end in percent."""
        bars = []
        for at, row in enumerate(self.study.rows):
            if row.outcome and row.accuracy:
                mean, error = row.accuracy.mean, row.accuracy.standard_error or 0
                low, high = (mean - error, mean + error) if self.study.repeats > 1 else row.outcome.accuracy_interval
                bars.append((at, 100 * min(low, mean), 100 * mean, 100 * max(high, mean)))
        return bars

    def table(self) -> Table:
        """A row for each variant and seed."""
        return Table(
            ["Variant", "Repeat", "Accuracy %", "Class mean %", "Objects", "Published %"],
            [
                [row.title, str(number), *_scores(outcome), f"{row.published:g}" if row.published else ""]
                for row in self.study.rows
                for number, outcome in enumerate(row.outcomes, 1)
            ],
        )


Figure = LineFigure | ConfusionFigure | GalleryFigure | StudyFigure


def smoothed(epochs: np.ndarray, values: np.ndarray, amount: float) -> tuple[np.ndarray, np.ndarray]:
    """A centred moving mean over up to a fifth of the curve, thinned to what a plot can show."""
    at = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int)) if len(values) else np.arange(0)
    reach = round(amount * len(values) / 10)
    low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(values))
    sums = np.concatenate([[0], values.cumsum()])
    return epochs[at], (sums[high] - sums[low]) / (high - low)


def loss_terms(run: History) -> list[str]:
    """The total first."""
    return list(run.steps[-1].losses) if run.steps else []


def curve_figures(
    runs: Sequence[tuple[str, History]], term: str = "", smoothing: float = SMOOTHING, log: bool = False
) -> list[LineFigure]:
    """Loss, accuracy and learning rate. Without a `term`, one run shows every loss term, and several their totals."""
    alone = len(runs) == 1
    losses, accuracies, rates = [], [], []

    def series(name: str, points: Mapping[float, float], number: int, noisy: bool, faint: bool = False) -> Series:
        return Series(name, list(points), list(points.values()), number, noisy, faint)

    for number, (name, run) in enumerate(runs):
        for place, own in enumerate([term] if term else loss_terms(run) if alone else ["total"]):
            points = {step.epoch: step.losses[own] for step in run.steps if own in step.losses}
            losses.append(series(own if alone else name, points, number + place, True))
        prefix = "" if alone else f"{name}, "
        taught = {step.epoch: 100 * step.accuracy for step in run.steps if step.accuracy is not None}
        held = {float(score.epoch): 100 * score.mean_class_accuracy for score in run.validations}
        accuracies.append(series(f"{prefix}training", taught, number, True, faint=True))
        kind = "linear probe" if run.steps and not taught else "validation"
        accuracies.append(series(prefix + kind, held, number, False))
        rates.append(series(name, {step.epoch: step.learning_rate for step in run.steps}, number, True))
    loss = "Loss" if alone or not term else f"Loss, {term}"
    return [
        LineFigure(title, "Epoch", label, [one for one in lines if one.x], smoothing=amount, log=logarithmic)
        for title, label, lines, amount, logarithmic in (
            ("Loss", loss, losses, smoothing, log),
            ("Accuracy", "Accuracy %", accuracies, smoothing, False),
            ("Learning rate", "Learning rate", rates, 0, False),
        )
    ]


def robustness_figures(evaluation: Evaluation) -> list[LineFigure]:
    """One for each kind of damage, with a line a model."""
    return [
        LineFigure(
            f"Robustness, {curves[0].damage}",
            DAMAGE_TITLES[curves[0].damage],
            "Accuracy %",
            [
                Series(model.name, curve.levels, [100 * share for share in curve.accuracies], number)
                for number, (model, curve) in enumerate(zip(evaluation.models, curves, strict=True))
            ],
            levels=True,
        )
        for curves in zip(*(model.curves for model in evaluation.models), strict=True)
    ]


def confusion_figures(evaluation: Evaluation) -> list[ConfusionFigure]:
    """For each model and protocol, but for SO3/SO3 where it repeats z/SO3."""
    return [
        ConfusionFigure(f"Confusion, {model.name}, {protocol}", evaluation, outcome)
        for model in evaluation.models
        for protocol, outcome in model.outcomes.items()
        if protocol != "SO3/SO3" or "z/SO3" not in model.outcomes
    ]


def gallery_figures(evaluation: Evaluation) -> list[GalleryFigure]:
    """For each model that made mistakes under the first protocol."""
    return [
        GalleryFigure(f"Misclassified, {model.name}, {next(iter(model.outcomes))}", model.mistakes)
        for model in evaluation.models
        if model.mistakes
    ]


def _scores(outcome: ProtocolScores) -> list[str]:
    return [percent(outcome.accuracy), percent(outcome.mean_class_accuracy), str(outcome.count)]
