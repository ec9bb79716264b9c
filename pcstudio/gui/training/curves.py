"""Loss, accuracy and learning rate against the epoch, for one run or several."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QMenu, QToolButton, QWidget

from pcstudio.evaluation.figures import SMOOTHING, LineFigure, curve_figures, loss_terms
from pcstudio.gui.jobs.fields import Choice
from pcstudio.gui.jobs.views import Chart, SeriesLegend, line_color, series_color
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.widgets import column, label, plain_caption, row, slider, tool_button
from pcstudio.settings.base import legible


class Curves(QWidget):
    """Three charts, with smoothing, a choice of loss term, and other runs to overlay."""

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.overlaid: list[Path] = []
        self._watch = watch
        self._watched: Watched
        self.loss, self.accuracy, self.rate = Chart("Loss"), Chart("Accuracy %"), Chart("Learning rate")
        self.smoothing = slider("Smoothing", 0, 100)
        self.smoothing.setValue(round(100 * SMOOTHING))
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
        choices: dict[str, object] = {"All terms": "", **{term.capitalize(): term for term in loss_terms(watched)}}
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

    def figures(self) -> list[LineFigure]:
        """The three charts as they are shown."""
        runs = [(legible(run.name), run) for run in self._shown_runs()]
        return curve_figures(runs, self.term.currentData(), self.smoothing.value() / 100, self.log_scale.isChecked())

    def _shown_runs(self) -> list[Watched]:
        others = [self._watch.jobs[path] for path in self.overlaid if path in self._watch.jobs]
        return [self._watched, *(run for run in others if run is not self._watched)]

    def _draw(self) -> None:
        runs = self._shown_runs()
        alone = len(runs) == 1
        for chart, figure in zip((self.loss, self.accuracy, self.rate), self.figures(), strict=True):
            chart.show_figure(figure)
            chart.plot.setXRange(0, max(run.begun.epochs if run.begun else 1 for run in runs), padding=0.02)
            named = figure.series if alone and chart is not self.rate else []
            chart.legend.show_names([(series.name, line_color(series)) for series in named])
        self.rate.plot.setYRange(0, max((run.begun.learning_rate for run in runs if run.begun), default=1))
        self._axis.setVisible(alone)
        self._runs.show_names([] if alone else [(run.name, series_color(at)) for at, run in enumerate(runs)])
