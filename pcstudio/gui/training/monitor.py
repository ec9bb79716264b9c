"""A run or a study as it goes: its curves, its table, what riae draws, and its log."""

from contextlib import suppress

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QTabWidget, QWidget

from pcstudio.errors import PcstudioError
from pcstudio.evaluation.figures import Figure, StudyFigure
from pcstudio.evaluation.results import RESULT_FILE, StudyResult
from pcstudio.evaluation.tables import percent, study_table
from pcstudio.gui.jobs import EVALUATION, open_page
from pcstudio.gui.jobs.views import Chart, LogView, ResultTable, series_color
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.studio import Studio
from pcstudio.gui.training.curves import Curves
from pcstudio.gui.training.sample import SampleView
from pcstudio.gui.widgets import column, frame, label, row, tool_button
from pcstudio.settings.job import SAMPLES_FOLDER
from pcstudio.tasks.figures import job_figures


class StudyView(QWidget):
    """The table of a study's variants, once it has one."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self._notes = ResultTable("Study"), label(role="muted", wrap=True)
        self.setLayout(column(self.table, self._notes))

    def show_job(self, watched: Watched) -> None:
        with suppress(PcstudioError):
            if study := watched.folder.result(StudyResult):
                self.table.show_table(study_table(study))
                self._notes.setText(" ".join((study.caption, *study.notes)))


class StudyChart(Chart):
    """Each variant's accuracy with its spread."""

    def __init__(self) -> None:
        super().__init__("Accuracy %")
        color = series_color(0)
        self.bars = pg.ErrorBarItem(beam=0.25, pen=pg.mkPen(color, width=1.5))
        self.plot.addItem(self.bars)
        self.means = self.plot.plot(pen=None, symbol="o", symbolSize=8, symbolPen=None, symbolBrush=color)
        self.plot.invertY()
        self.plot.showGrid(x=True, y=False)

    def show_job(self, watched: Watched) -> None:
        with suppress(PcstudioError):
            if study := watched.folder.result(StudyResult):
                figure = StudyFigure("", study)
                rows, low, mean, high = np.array(figure.bars()).reshape(-1, 4).T
                self.bars.setData(x=mean, y=rows, left=mean - low, right=high - mean)
                self.means.setData(mean, rows)
                self.legend.show_names([(figure.spread.partition(";")[0], series_color(0))])
                self.plot.getAxis("left").setTicks([list(enumerate(row.title for row in study.rows))])
                self.plot.setRange(xRange=(min(low, default=0), max(high, default=100)), padding=0.05)
                self.plot.setYRange(-0.6, len(study.rows) - 0.4, padding=0)


class TrainingMonitor(QTabWidget):
    """Only the open tab is kept up to date."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._watched: Watched | None = None
        self.study, self.curves, self.sample, self.log = StudyView(), Curves(Watch.of(studio)), SampleView(), LogView()
        self.chart = StudyChart()
        for page, title in (
            (self.study, "Results"),
            (self.chart, "Chart"),
            (self.curves, "Curves"),
            (self.sample, "Sample"),
            (self.log, "Log"),
        ):
            self.addTab(page, title)
        self.readings = label(role="muted")
        self._report = tool_button("mdi6.grid", "", lambda: self._show_report(studio), text="Test results")
        self.setCornerWidget(frame(row(self.readings, self._report, spacing=8), margins=(0, 0, 0, 2)))
        self.currentChanged.connect(self._show_page)

    def show_job(self, watched: Watched) -> None:
        other, self._watched = watched is not self._watched, watched
        self.setTabVisible(0, watched.kind == "study")
        self.setTabVisible(1, watched.kind == "study")
        self.setTabVisible(3, (watched.path / SAMPLES_FOLDER).is_dir())
        if other:
            self.setCurrentWidget(self.study if watched.kind == "study" else self.curves)
        self._report.setVisible(watched.kind == "train" and (watched.path / RESULT_FILE).is_file())
        readings = []
        if watched.validations and (watched.active or watched.kind == "train"):
            readings.append(f"Validation {percent(watched.validations[-1].mean_class_accuracy)}%")
        if watched.status == "running" and watched.steps and watched.begun:
            step = watched.steps[-1]
            readings += [
                f"{step.objects_per_second:,.0f} objects/s",
                f"{step.memory / 2**30:.1f} GiB on {watched.begun.device}",
            ]
        self.readings.setText("  ·  ".join(readings))
        self._show_page()

    def figures(self, watched: Watched) -> list[Figure]:
        """A run's curves are as they are shown, with any that are overlaid."""
        found = job_figures(watched.folder)
        if watched.kind == "study":
            return found
        self.curves.show_job(watched)
        shown = {figure.title: figure for figure in self.curves.figures() if figure.series}
        return [shown.get(figure.title, figure) for figure in found]

    def _show_page(self) -> None:
        if self._watched:
            self.currentWidget().show_job(self._watched)  # type: ignore[attr-defined]

    def _show_report(self, studio: Studio) -> None:
        if self._watched:
            open_page(studio, EVALUATION).show_job(self._watched.path)
