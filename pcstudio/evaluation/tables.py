"""Results as tables, the same in the terminal, the CSV files, the report and the window."""

from collections import Counter
from typing import NamedTuple

from pcstudio.evaluation.results import DAMAGE_TITLES, Evaluation, Mean, ProtocolScores, StudyResult
from pcstudio.settings.job import Protocol


class Table(NamedTuple):
    """Cells as text."""

    header: list[str]
    rows: list[list[str]]


def percent(share: float) -> str:
    """To one decimal, without the sign."""
    return f"{100 * share:.1f}"


def shortened(name: str, most: int = 18) -> str:
    """To fit beside a chart."""
    return name if len(name) <= most else f"{name[: most - 1]}…"


def _scores(outcome: ProtocolScores) -> list[str]:
    return [
        percent(outcome.accuracy),
        " to ".join(map(percent, outcome.accuracy_interval)),
        percent(outcome.mean_class_accuracy),
        " to ".join(map(percent, outcome.mean_class_interval)),
    ]


def summary_table(evaluation: Evaluation) -> Table:
    """A row for each model and protocol."""
    return Table(
        ["Model", "Trained with", "Protocol", "Accuracy %", "95% interval", "Class mean %", "95% interval", "Objects"],
        [
            [model.name, model.trained_with, protocol, *_scores(outcome), str(outcome.count)]
            for model in evaluation.models
            for protocol, outcome in model.outcomes.items()
        ],
    )


def confusion(evaluation: Evaluation, outcome: ProtocolScores) -> Counter[tuple[int, int]]:
    """How many objects of each true class got each answer."""
    return Counter(zip(evaluation.labels, outcome.predictions, strict=True))


def _columns(evaluation: Evaluation, protocol: Protocol | None) -> dict[str, ProtocolScores]:
    return {
        model.name if protocol else f"{model.name} {own}": outcome
        for model in evaluation.models
        for own, outcome in model.outcomes.items()
        if protocol in (None, own)
    }


def class_table(evaluation: Evaluation, protocol: Protocol | None = None) -> Table:
    """Each class's accuracy, and what the first model most often takes it for."""
    columns = {title: confusion(evaluation, outcome) for title, outcome in _columns(evaluation, protocol).items()}
    mistakes = {true: said for (true, said), _ in reversed(next(iter(columns.values())).most_common()) if true != said}
    return Table(
        ["Class", "Objects", *(f"{title} %" for title in columns), "Most often taken for"],
        [
            [
                evaluation.classes[label],
                str(count),
                *(percent(cells[label, label] / count) for cells in columns.values()),
                evaluation.classes[mistakes[label]] if label in mistakes else "",
            ]
            for label, count in sorted(Counter(evaluation.labels).items())
        ],
    )


def object_table(evaluation: Evaluation) -> Table:
    """A row an object, with each model's answer."""
    columns = _columns(evaluation, None)
    rows = [[key, evaluation.classes[label]] for key, label in zip(evaluation.objects, evaluation.labels, strict=True)]
    for outcome in columns.values():
        for row, said, confidence in zip(rows, outcome.predictions, outcome.confidences, strict=True):
            row += [evaluation.classes[said], f"{confidence:.3f}"]
    return Table(["Object", "Class", *(f"{t} {part}" for t in columns for part in ("answer", "confidence"))], rows)


def robustness_table(evaluation: Evaluation) -> Table:
    """A row for each model and level of damage."""
    return Table(
        ["Model", "Protocol", "Change", "Level", "Accuracy %", "Objects"],
        [
            [model.name, curve.protocol, DAMAGE_TITLES[curve.damage], f"{level:g}", percent(accuracy), str(curve.count)]
            for model in evaluation.models
            for curve in model.curves
            for level, accuracy in zip(curve.levels, curve.accuracies, strict=True)
        ],
    )


def study_table(study: StudyResult) -> Table:
    """A row a variant, beside the published figures: one seed with its interval, or several seeds' mean."""
    rows = []
    for row in study.rows:
        accuracy, error = _mean(row.accuracy)
        class_mean, class_error = _mean(row.mean_class_accuracy)
        cells = {"Variant": row.title, "Accuracy %": accuracy or "not run"}
        if study.repeats > 1:
            cells |= {"Standard error": error, "Seeds": str(len(row.outcomes))}
        else:
            cells["95% interval"] = _scores(row.outcome)[1] if row.outcome else ""
        cells |= {"Published %": f"{row.published:g}" if row.published else "", "Class mean %": class_mean}
        if study.repeats > 1:
            cells["Class mean's error"] = class_error
        if any(other.published_mean_class for other in study.rows):
            cells["Published class mean %"] = f"{row.published_mean_class:g}" if row.published_mean_class else ""
        rows.append(cells)
    return Table(list(rows[0]), [list(cells.values()) for cells in rows])


def _mean(mean: Mean | None) -> list[str]:
    return ["" if share is None else percent(share) for share in mean or (None, None)]
