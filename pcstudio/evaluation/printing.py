"""Figures at print size, drawn by matplotlib: one column of a journal's page, or two where one is too narrow."""

import base64
import io
import math
import textwrap
import threading
from pathlib import Path

import numpy as np
from matplotlib import colors, figure, font_manager, style, ticker
from PIL import Image

from pcstudio.evaluation.figures import ConfusionFigure, Figure, GalleryFigure, LineFigure, StudyFigure
from pcstudio.evaluation.results import RIGHT_COLOR, SERIES_COLORS, WRONG_COLOR
from pcstudio.evaluation.tables import shortened

COLUMN, PAGE = 3.5, 7.2
"""Inches."""
DOTS_AN_INCH = 600
_FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Microsoft YaHei", "Hiragino Sans GB", "Arial Unicode MS")
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "svg.fonttype": "none",
    "svg.hashsalt": "pcstudio",
    "text.parse_math": False,
}
# matplotlib's style is global.
_ONE_AT_A_TIME = threading.Lock()


def print_figure(shown: Figure, path: Path) -> None:
    """As SVG, whose text stays text, or as PNG, by the path's suffix."""
    installed = set(font_manager.get_font_names())
    fonts = {"font.family": [font for font in _FONTS if font in installed]}
    with _ONE_AT_A_TIME, style.context(["default", _STYLE, fonts]):
        page = figure.Figure(layout="constrained")
        match shown:
            case LineFigure():
                _lines(page, shown)
            case ConfusionFigure():
                _confusion(page, shown)
            case GalleryFigure():
                _gallery(page, shown)
            case StudyFigure():
                _study(page, shown)
        page.savefig(path, dpi=DOTS_AN_INCH)


def _lines(page: figure.Figure, shown: LineFigure) -> None:
    axes, names = page.subplots(), [shortened(series.name, 48) for series in shown.series]
    for series in shown.series:
        marker, dashes = "o" if series.dots else "", "--" if series.faint else "-"
        axes.plot(*shown.drawn(series), color=series.color, marker=marker, linestyle=dashes)
    axes.set(xlabel=shown.x_label, ylabel=shown.y_label)
    axes.grid(axis="y")
    if shown.log:
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter="{x:g}", minor_formatter=ticker.LogFormatter())
    if shown.levels:
        axes.set_xticks(range(len(shown.series[0].x)), [f"{level:g}" for level in shown.series[0].x])
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    columns = min(max(48 // (max(map(len, names), default=0) + 6), 1), 4)
    page.legend(axes.lines, names, loc="outside lower center", ncols=columns, columnspacing=1, handlelength=1.5)
    page.set_size_inches(COLUMN, 2.3 + 0.17 * math.ceil(len(names) / columns))


def _confusion(page: figure.Figure, shown: ConfusionFigure) -> None:
    true, said, counts = shown.counts()
    width = COLUMN if len(said) <= 16 else PAGE
    page.set_size_inches(width, 1 + (width - 1) * len(true) / len(said))
    size = min(8, 0.5 * 72 * (width - 1) / len(said))
    strength = np.where(counts, 0.12 + 0.6 * counts / counts.sum(1, keepdims=True), 0)[..., None]
    hue = np.where(np.eye(*counts.shape)[..., None], colors.to_rgb(RIGHT_COLOR), colors.to_rgb(WRONG_COLOR))
    axes = page.subplots()
    axes.pcolormesh(np.arange(len(said)), np.arange(len(true)), 1 - strength * (1 - hue), shading="nearest")
    for row, column in np.argwhere(counts):
        axes.text(column, row, counts[row, column], ha="center", va="center", size=size, in_layout=False)
    axes.set_xticks(range(len(said)), map(shortened, said), rotation=90, size=min(1.3 * size, 8))
    axes.set_yticks(range(len(true)), map(shortened, true), size=min(1.3 * size, 8))
    axes.set(xlabel="Answer", ylabel="True class", xlim=(-0.5, len(said) - 0.5), ylim=(len(true) - 0.5, -0.5))
    axes.spines[:].set_visible(True)


def _gallery(page: figure.Figure, shown: GalleryFigure) -> None:
    columns = min(len(shown.mistakes), 6)
    rows = math.ceil(len(shown.mistakes) / columns)
    page.set_size_inches(PAGE * columns / 6, 1.3 * rows)
    for place, mistake in enumerate(shown.mistakes, 1):
        axes = page.add_subplot(rows, columns, place)
        axes.imshow(Image.open(io.BytesIO(base64.b64decode(mistake.picture))), interpolation="none")
        axes.set_title(f"{shortened(mistake.label)}\n→ {shortened(mistake.answer)}", size=7, pad=2)
        axes.set_axis_off()


def _study(page: figure.Figure, shown: StudyFigure) -> None:
    study, color = shown.study, SERIES_COLORS[0]
    page.set_size_inches(PAGE, 1 + 0.3 * len(study.rows))
    # A small run lies far below the paper, so each has an axis of its own.
    ours, theirs = page.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for at, low, mean, high in shown.bars():
        ours.errorbar(mean, at, xerr=[[mean - low], [high - mean]], fmt="o", color=color, capsize=3, markersize=5)
    for at, row in enumerate(study.rows):
        if row.repeated:
            seeds = [100 * outcome.accuracy for outcome in row.outcomes]
            ours.plot(seeds, [at + 0.25] * len(seeds), ".", color=color, alpha=0.5, markersize=4)
        if row.published:
            theirs.plot(row.published, at, "D", color="#555555", markersize=4)
    ours.set_yticks(range(len(study.rows)), [textwrap.fill(row.title, 30) for row in study.rows])
    ours.set(title=f"{shortened(study.dataset, 30)}, {study.protocol}", xlabel=f"Accuracy % ({shown.spread})")
    ours.set_ylim(len(study.rows) - 0.4, -0.6)
    theirs.set(title=textwrap.fill(study.published_on.partition(" (")[0], 32), xlabel="Published accuracy %")
    for axes in (ours, theirs):
        axes.grid(axis="y")
        axes.margins(x=0.1)
