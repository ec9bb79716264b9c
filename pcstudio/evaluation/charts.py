"""The report's pictures, as inline SVG."""

from collections import Counter
from html import escape

from pcstudio.evaluation.results import SERIES_COLORS, Damage, Evaluation, ProtocolScores
from pcstudio.evaluation.tables import confusion, percent

RIGHT, WRONG = "#2f7de1", "#e5484d"


def curve_chart(evaluation: Evaluation, damage: Damage) -> str:
    """Accuracy against one kind of damage, a line a model."""
    left, top, width, height = 38, 10, 260, 150
    parts = []
    for tick in range(0, 101, 25):
        y = top + height * (1 - tick / 100)
        parts += [f'<path d="M{left} {y}h{width}" stroke="#8884"/>', _text(left - 6, y + 4, f"{tick}%", "end")]
    for number, model in enumerate(evaluation.models):
        curve, color = (
            next(curve for curve in model.curves if curve.damage == damage),
            SERIES_COLORS[number % len(SERIES_COLORS)],
        )
        xs = [left + width * (at + 0.5) / len(curve.levels) for at in range(len(curve.levels))]
        ys = [top + height * (1 - accuracy) for accuracy in curve.accuracies]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        parts.append(f'<polyline points="{line}" fill="none" stroke="{color}" stroke-width="2"/>')
        for x, y, level, accuracy in zip(xs, ys, curve.levels, curve.accuracies, strict=True):
            parts.append(
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{color}"><title>{percent(accuracy)}%</title></circle>'
            )
            parts += [_text(x, top + height + 16, f"{level:g}", "middle")] * (number == 0)
        parts.append(
            f'<g fill="{color}">{_text(left, top + height + 34 + 14 * number, f"● {model.name}", "start")}</g>'
        )
    return _svg(left + width + 6, top + height + 28 + 14 * len(evaluation.models), parts)


def confusion_chart(evaluation: Evaluation, outcome: ProtocolScores) -> str:
    """A row a true class, a column an answer."""
    sizes, cells = Counter(evaluation.labels), confusion(evaluation, outcome)
    names = [name if len(name) <= 18 else f"{name[:17]}…" for name in evaluation.classes]
    columns = {label: at for at, label in enumerate(sorted({*sizes, *outcome.predictions}))}
    side, margin = (20 if len(columns) > 12 else 32), 12 + 7 * max(map(len, names))
    parts = []
    for label, at in columns.items():
        middle = margin + side * (at + 0.5) + 4
        parts.append(f'<g transform="rotate(-90)">{_text(6 - margin, middle, names[label], "start")}</g>')
        parts += [_text(margin - 6, middle, names[label], "end")] * (label in sizes)
    parts.append(f'<path d="M{margin} {margin}h{side * len(columns)}v{side * len(sizes)}H{margin}z" fill="#8881"/>')
    for (true, said), count in sorted(cells.items()):
        x, y = margin + side * columns[said], margin + side * true
        tip = escape(f"{evaluation.classes[true]} taken for {evaluation.classes[said]}: {count}")
        paint = f'fill="{RIGHT if true == said else WRONG}" fill-opacity="{0.12 + 0.6 * count / sizes[true]:.2f}"'
        parts.append(
            f'<g><title>{tip}</title><rect x="{x}" y="{y}" width="{side}" height="{side}" {paint}/>'
            f"{_text(x + side / 2, y + side / 2 + 4, str(count), 'middle')}</g>"
        )
    return _svg(margin + side * len(columns), margin + side * len(sizes), parts)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(width: int, height: int, parts: list[str]) -> str:
    return f'<svg role="img" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{"".join(parts)}</svg>'
