"""An evaluation's results: its scores, its confusion, its classes and its robustness."""

from PySide6.QtWidgets import QTabWidget, QWidget

from pcstudio.errors import PcstudioError
from pcstudio.evaluation import tables
from pcstudio.evaluation.figures import Figure, robustness_figures
from pcstudio.evaluation.results import DAMAGE_TITLES, Evaluation
from pcstudio.gui.evaluation.confusion import Confusion
from pcstudio.gui.jobs.fields import Choice
from pcstudio.gui.jobs.views import Chart, LogView, ResultTable, SeriesLegend, series_color
from pcstudio.gui.jobs.watch import Watched
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import column, frame, label, row, set_role
from pcstudio.tasks.figures import job_figures


class Robustness(QWidget):
    """A chart of accuracy for each kind of damage, with a line a model."""

    def __init__(self) -> None:
        super().__init__()
        self.charts = {damage: Chart(title) for damage, title in DAMAGE_TITLES.items()}
        self._legend, self._caption = SeriesLegend(), label(role="muted")
        charts = row(*self.charts.values(), spacing=10)
        self.setLayout(layout := column(charts, row(self._legend, None, self._caption), spacing=2))
        layout.setStretch(0, 1)
        layout.setContentsMargins(0, 5, 0, 0)

    def show_evaluation(self, evaluation: Evaluation) -> None:
        self._legend.show_names([(model.name, series_color(at)) for at, model in enumerate(evaluation.models)])
        for first, figure in zip(evaluation.models[0].curves, robustness_figures(evaluation), strict=True):
            (chart := self.charts[first.damage]).show_figure(figure)
            chart.plot.setRange(xRange=(-0.4, len(first.levels) - 0.6), yRange=(-4, 106), padding=0)
            chart.plot.getAxis("bottom").setTicks([[(at, f"{level:g}") for at, level in enumerate(first.levels)]])
            chart.plot.getAxis("left").setTicks([[(tick, f"{tick}%") for tick in range(0, 101, 25)]])
            self._caption.setText(f"Accuracy under {first.protocol}, on {first.count} objects")


class Results(QTabWidget):
    """The tabs of one job, of which only the log shows until it has ended."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.evaluation: Evaluation | None = None
        self._shown: tuple[Watched, float] | None = None
        self.summary, self.notes = ResultTable("Scores"), label(wrap=True)
        self.confusion, self.classes = Confusion(studio), ResultTable("Classes")
        self.robustness, self.log = Robustness(), LogView()
        self.addTab(frame(column(self.summary, self.notes), margins=(0, 0, 0, 4)), "Scores")
        self.addTab(self.confusion, "Confusion")
        self.addTab(self.classes, "Classes")
        self.addTab(self.robustness, "Robustness")
        self.addTab(self.log, "Log")
        self.protocol = Choice("Protocol", {}, "How the training objects were turned / how the test objects are")
        self.protocol.setFixedWidth(100)
        self.protocol.setStyleSheet("QComboBox { padding: 1px 7px }")
        self.setCornerWidget(frame(row(self.protocol), margins=(0, 0, 0, 2)))
        self.protocol.currentIndexChanged.connect(self._show_protocol)
        self.currentChanged.connect(self._offer_protocol)

    def show_job(self, watched: Watched) -> None:
        self.log.show_job(watched)
        if self._shown == (watched, watched.state.time):
            return
        self._shown, had_none, damage = (watched, watched.state.time), self.evaluation is None, ""
        try:
            self.evaluation = evaluation = watched.folder.result(Evaluation)
        except PcstudioError as error:
            self.evaluation, evaluation, damage = None, None, str(error)
        before = self.currentIndex()
        self.summary.show_table(tables.summary_table(evaluation) if evaluation else tables.Table([], []))
        self.notes.setText("\n".join(evaluation.notes) if evaluation else damage)
        set_role(self.notes, "danger" if damage else "muted")
        for at, shown in enumerate(
            (evaluation or damage, evaluation, evaluation, evaluation and evaluation.models[0].curves)
        ):
            self.setTabVisible(at, bool(shown))
        if evaluation:
            self.robustness.show_evaluation(evaluation)
            self.protocol.offer({protocol: protocol for protocol in evaluation.models[0].outcomes})
            self._show_protocol()
        if had_none or not evaluation or self.currentIndex() != before:
            self.setCurrentIndex(0 if evaluation or damage else self.indexOf(self.log))
        self._offer_protocol()

    def figures(self, watched: Watched) -> list[Figure]:
        return job_figures(watched.folder)

    def _offer_protocol(self) -> None:
        self.protocol.setVisible(self.currentWidget() in (self.confusion, self.classes))

    def _show_protocol(self) -> None:
        if self.evaluation:
            self.confusion.show_evaluation(self.evaluation, self.protocol.currentData())
            self.classes.show_table(tables.class_table(self.evaluation, self.protocol.currentData()))
