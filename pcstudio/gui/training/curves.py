"""Loss, accuracy and learning rate against the epoch, for one run or several."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QMenu, QToolButton, QWidget

from pcstudio.gui.jobs.fields import Choice
from pcstudio.gui.jobs.views import Chart, SeriesLegend, line, series_color
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.widgets import column, label, plain_caption, row, slider, tool_button

_MOST_POINTS = 400


def smoothed(epochs: np.ndarray, values: np.ndarray, amount: float) -> tuple[np.ndarray, np.ndarray]:
    """A centred moving mean over up to a fifth of the curve, thinned to what a plot can show."""
    at = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int)) if len(values) else np.arange(0)
    reach = round(amount * len(values) / 10)
    low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(values))
    sums = np.concatenate([[0], values.cumsum()])
    return epochs[at], (sums[high] - sums[low]) / (high - low)


class Curves(QWidget):
    """Three charts, with smoothing, a choice of loss term, and other runs to overlay."""

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.overlaid: list[Path] = []
        self._watch = watch
        self._watched: Watched
        self.loss, self.accuracy, self.rate = Chart("Loss"), Chart("Accuracy %"), Chart("Learning rate")
        self.smoothing = slider("Smoothing", 0, 100)
        self.smoothing.setValue(25)
        self.smoothing.setFixedWidth(80)
        self.accuracy.plot.setLimits(minYRange=10, yMin=-3, yMax=103)
        self.log_scale = QCheckBox("Log scale")
        self.term = Choice("Loss term", {"All terms": ""})
        self.term.setFixedWidth(110)
        self._runs, self._menu = SeriesLegend(), QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        overlay = tool_button("mdi6.layers-outline", "Draw other runs over this one", text="Overlay")
        overlay.setMenu(self._menu)
        overlay.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        for signal in (self.smoothing.valueChanged, self.log_scale.toggled, self.term.currentIndexChanged):
            signal.connect(self._draw)
        charts = row(self.loss, self.accuracy, self.rate, spacing=10)
        for at, share in enumerate((4, 4, 3)):
            charts.setStretch(at, share)
        self._axis = label("against the epoch", "muted")
        controls = row(
            self.term,
            self.log_scale,
            label("Smoothing", "muted"),
            self.smoothing,
            overlay,
            self._runs,
            None,
            self._axis,
            spacing=8,
        )
        self.setLayout(layout := column(charts, controls, spacing=2))
        layout.setStretch(0, 1)
        layout.setContentsMargins(0, 5, 0, 0)

    def show_job(self, watched: Watched) -> None:
        self._watched = watched
        choices: dict[str, object] = {"All terms": "", **{term.capitalize(): term for term in _terms(watched)}}
        if list(choices) != [self.term.itemText(at) for at in range(self.term.count())]:
            self.term.offer(choices)
        self._draw()

    def overlay(self, path: Path) -> None:
        """Adds this run, or takes it away again."""
        self.overlaid = [other for other in self.overlaid if other != path] + [path] * (path not in self.overlaid)
        self._draw()

    def _fill_menu(self) -> None:
        self._menu.clear()
        for run in self._watch.jobs.values():
            if run.steps and run is not self._watched:
                action = self._menu.addAction(plain_caption(run.name), partial(self.overlay, run.path))
                action.setCheckable(True)
                action.setChecked(run.path in self.overlaid)
        if self._menu.isEmpty():
            self._menu.addAction("No other run yet").setEnabled(False)

    def _line(
        self,
        points: list[tuple[float, float]],
        color: QColor,
        faint: bool = False,
        smooth: bool = True,
        most_dots: int = 1,
    ) -> dict[str, object]:
        epochs, values = np.array(points).reshape(-1, 2).T
        x, y = smoothed(epochs, values, smooth * self.smoothing.value() / 100)
        return line(x, y, _faded(color) if faint else color, dots=len(x) <= most_dots)

    def _draw(self) -> None:
        others = [self._watch.jobs[path] for path in self.overlaid if path in self._watch.jobs]
        runs = [self._watched, *(run for run in others if run is not self._watched)]
        alone, term = len(runs) == 1, self.term.currentData()
        terms = [term] if term else _terms(self._watched) if alone else ["total"]
        losses, accuracies, rates = [], [], []
        for number, run in enumerate(runs):
            color = series_color(number)
            for place, name in enumerate(terms):
                points = [(step.epoch, step.losses[name]) for step in run.steps if name in step.losses]
                losses.append(self._line(points, series_color(number + place)))
            taught = [(step.epoch, 100 * step.accuracy) for step in run.steps if step.accuracy is not None]
            held = [(float(score.epoch), 100 * score.mean_class_accuracy) for score in run.validations]
            accuracies += [self._line(taught, color, faint=True), self._line(held, color, smooth=False, most_dots=40)]
            rates.append(self._line([(step.epoch, step.learning_rate) for step in run.steps], color, smooth=False))

        self.loss.plot.setLogMode(y=self.log_scale.isChecked())
        for chart, lines in ((self.loss, losses), (self.accuracy, accuracies), (self.rate, rates)):
            chart.show_lines(lines)
            chart.plot.setXRange(0, max(run.begun.epochs if run.begun else 1 for run in runs), padding=0.02)
        self.rate.plot.setYRange(0, max((run.begun.learning_rate for run in runs if run.begun), default=1))
        first = series_color(0)
        supervised = not self._watched.steps or self._watched.steps[0].accuracy is not None
        self.loss.legend.show_names([(name, series_color(at)) for at, name in enumerate(terms)])
        kinds = [("training", _faded(first)), ("validation", first)] if supervised else [("linear probe", first)]
        self.accuracy.legend.show_names(kinds)
        self._axis.setVisible(alone)
        self._runs.show_names([] if alone else [(run.name, series_color(at)) for at, run in enumerate(runs)])


def _terms(watched: Watched) -> list[str]:
    return list(watched.steps[-1].losses) if watched.steps else []


def _faded(color: QColor) -> QColor:
    return QColor(color.red(), color.green(), color.blue(), 120)
