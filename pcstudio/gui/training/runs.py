"""The table of runs."""

from pathlib import Path

from PySide6.QtWidgets import QTableWidgetItem, QWidget

from pcstudio.formats.table import write_csv
from pcstudio.gui.jobs import TRAINING, open_page
from pcstudio.gui.jobs.views import ResultTable
from pcstudio.gui.jobs.watch import Watch
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import column, label, row, tool_button
from pcstudio.jobs.comparison import comparison_table, run_scores, run_settings
from pcstudio.models.card import Score
from pcstudio.training.job import TrainingJob


class RunsView(QWidget):
    """Every run's scores beside the settings that differ. A double click opens a run."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._watch = studio, Watch.of(studio)
        self._paths: list[Path] = []
        self._read: dict[object, tuple[dict[str, object], dict[str, Score]]] = {}
        self.table = ResultTable("Runs")
        self.table.itemActivated.connect(self._open)
        hint = label("Only settings that differ are shown. Click a heading to sort, or double-click a run.", "muted")
        save = tool_button("mdi6.export-variant", "Save this table", self.export, text="Save as CSV")
        self.setLayout(layout := column(row(label("Runs", "heading"), hint, None, save, spacing=10), self.table))
        layout.setContentsMargins(10, 6, 8, 4)
        self._watch.changed.connect(lambda _: self._fill())
        self._watch.listed.connect(self._fill)

    def showEvent(self, event: object) -> None:
        self._fill()

    def export(self) -> None:
        if path := self._studio.ask_save_path("Export the runs", "runs.csv", "CSV (*.csv)"):
            self._watch.attempt(lambda: write_csv(path, *self.table.table))

    def _fill(self) -> None:
        if not self.isVisible():
            return
        runs, earlier, self._read = [], self._read, {}
        for run in sorted(self._watch.jobs.values(), key=lambda run: run.started, reverse=True):
            if isinstance(run.job, TrainingJob):
                # A run's files change only as it begins and ends.
                key = run.path, run.state, run.begun
                self._read[key] = earlier.get(key) or (run_settings(run.folder, run.job), run_scores(run.folder))
                runs.append((run, *self._read[key]))
        self._paths = [run.path for run, *_ in runs]
        self.table.show_table(comparison_table(runs))

    def _open(self, item: QTableWidgetItem) -> None:
        open_page(self._studio, TRAINING).show_job(self._paths[self.table.row_of(item)])
