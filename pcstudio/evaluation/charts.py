"""The report's pictures, as inline SVG that follows the browser's theme."""

import math
from html import escape

import numpy as np

from pcstudio.evaluation.figures import ConfusionFigure, LineFigure, StudyFigure
from pcstudio.evaluation.results import RIGHT_COLOR, SERIES_COLORS, WRONG_COLOR
from pcstudio.evaluation.tables import shortened


class _Axis:
    """Round ticks that span some values, laid out between two places."""

    def __init__(self, values: list[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= rough)
        first = math.floor(low / step)
        self.ticks = [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]
        self._ends = start, end

    def __call__(self, value: float) -> float:
        return float(np.interp(value, (self.ticks[0], self.ticks[-1]), self._ends))


def line_chart(figure: LineFigure) -> str:
    """With its legend below."""
    left, right, top, bottom = 46, 306, 10, 160
    lines = [figure.drawn(series) for series in figure.series]
    across = _Axis([0, *(max(x) for x, _ in lines)], left, right)
    up = _Axis([0, 100] if figure.levels else [end(y) for _, y in lines for end in (min, max)], bottom, top)
    names = figure.series[0].x if figure.levels else across.ticks

    def place(x: float) -> float:
        return left + (right - left) * (x + 0.5) / len(names) if figure.levels else across(x)

    parts = [_text((left + right) / 2, bottom + 31, figure.x_label, "middle")]
    for tick in up.ticks:
        parts += [_rule(left, up(tick), right, up(tick)), _text(left - 6, up(tick) + 4, f"{tick:g}", "end")]
    parts += [_text(place(at if figure.levels else x), bottom + 16, f"{x:g}", "middle") for at, x in enumerate(names)]
    for number, (series, (xs, ys)) in enumerate(zip(figure.series, lines, strict=True)):
        points = " ".join(f"{place(x):.1f},{up(y):.1f}" for x, y in zip(xs, ys, strict=True))
        dashes = ' stroke-dasharray="4 3"' * series.faint
        key = f"{left},{bottom + 44 + 14 * number} {left + 18},{bottom + 44 + 14 * number}"
        for line in (points, key):
            parts.append(f'<polyline points="{line}" fill="none" stroke="{series.color}" stroke-width="1.6"{dashes}/>')
        if series.dots:
            parts += [_dot(place(x), up(y), 3, series.color, f"{y:.4g}") for x, y in zip(xs, ys, strict=True)]
        parts.append(_text(left + 24, bottom + 48 + 14 * number, shortened(series.name, 40), "start"))
    return _svg(right + 14, bottom + 42 + 14 * len(lines), parts)


def study_chart(figure: StudyFigure) -> str:
    """A bar a variant, for a study of which some have been run."""
    rows, bars, color = figure.study.rows, figure.bars(), SERIES_COLORS[0]
    left, bottom = 16 + 6.2 * max(len(row.title) for row in rows), 26 * len(rows)
    seeds = [(at, 100 * outcome.accuracy) for at, row in enumerate(rows) if row.repeated for outcome in row.outcomes]
    across = _Axis([*(end for bar in bars for end in bar[1:]), *(seed for _, seed in seeds)], left, left + 400)
    parts = [_text(left + 200, bottom + 31, f"Accuracy % ({figure.spread})", "middle")]
    for tick in across.ticks:
        parts += [_rule(across(tick), 0, across(tick), bottom), _text(across(tick), bottom + 16, f"{tick:g}", "middle")]
    parts += [_text(left - 10, 26 * at + 15, row.title, "end") for at, row in enumerate(rows)]
    for at, low, mean, high in bars:
        parts.append(_rule(across(low), 26 * at + 11, across(high), 26 * at + 11, color))
        parts.append(_dot(across(mean), 26 * at + 11, 4, color, f"{mean:.1f}"))
    parts += [_dot(across(seed), 26 * at + 19, 1.8, f"{color}99", f"{seed:.1f}") for at, seed in seeds]
    return _svg(round(left) + 420, bottom + 38, parts)


def confusion_chart(figure: ConfusionFigure) -> str:
    """A row a true class, a column an answer."""
    true, said, counts = figure.counts()
    side, margin = (20 if len(said) > 12 else 32), 12 + 7 * max(len(shortened(name)) for name in said)
    parts = []
    for at, name in enumerate(map(shortened, said)):
        middle = margin + side * (at + 0.5) + 4
        parts.append(f'<g transform="rotate(-90)">{_text(6 - margin, middle, name, "start")}</g>')
        parts += [_text(margin - 6, middle, name, "end")] * (at < len(true))
    parts.append(f'<path d="M{margin} {margin}h{side * len(said)}v{side * len(true)}H{margin}z" fill="#8881"/>')
    for row, column in np.argwhere(counts):
        x, y, count = margin + side * column, margin + side * row, counts[row, column]
        tip = escape(f"{true[row]} taken for {said[column]}: {count}")
        color, strength = RIGHT_COLOR if row == column else WRONG_COLOR, 0.12 + 0.6 * count / counts[row].sum()
        parts.append(
            f'<g><title>{tip}</title><rect x="{x}" y="{y}" width="{side}" height="{side}" fill="{color}" '
            f'fill-opacity="{strength:.2f}"/>{_text(x + side / 2, y + side / 2 + 4, str(count), "middle")}</g>'
        )
    return _svg(margin + side * len(said), margin + side * len(true), parts)


def _rule(x: float, y: float, to_x: float, to_y: float, color: str = "#8884") -> str:
    return f'<path d="M{x:.1f} {y:.1f}L{to_x:.1f} {to_y:.1f}" stroke="{color}"/>'


def _dot(x: float, y: float, radius: float, color: str, tip: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{color}"><title>{tip}</title></circle>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(width: int, height: int, parts: list[str]) -> str:
    return f'<svg role="img" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{"".join(parts)}</svg>'
