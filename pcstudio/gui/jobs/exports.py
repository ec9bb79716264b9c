"""A job's Export menu: its report, its tables and its figures."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from pcstudio.evaluation.figures import Figure
from pcstudio.evaluation.results import REPORT_FILE
from pcstudio.formats.output import atomic_write, safe_name
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import plain_caption
from pcstudio.jobs.folder import free_path
from pcstudio.tasks.figures import file_stem, save_figure, save_figures

_FILES = {
    REPORT_FILE: "Report as HTML…",
    "summary.csv": "Summary as CSV…",
    "classes.csv": "Classes as CSV…",
    "objects.csv": "Every object's answer as CSV…",
    "robustness.csv": "Robustness as CSV…",
}
_FORMS = {".svg": "As SVG…", ".png": "As PNG…", ".csv": "Its data as CSV…"}


class ExportMenu(QMenu):
    """`figures` gives those of a job, as the page shows them."""

    def __init__(self, studio: Studio, figures: Callable[[Watched], list[Figure]], parent: QWidget) -> None:
        super().__init__(parent)
        self.watched: Watched
        self._studio, self._watch, self._figures = studio, Watch.of(studio), figures
        self.aboutToShow.connect(lambda: self._watch.attempt(self._fill))

    def save_file(self, name: str) -> None:
        """A copy of one of the job's own."""
        source = self.watched.path / name

        def copy(target: Path) -> None:
            with atomic_write(target) as draft:
                shutil.copyfile(source, draft)

        self._save(name, copy)

    def _fill(self) -> None:
        for menu in self.findChildren(QMenu):
            menu.deleteLater()
        self.clear()
        if (report := self.watched.path / REPORT_FILE).is_file():
            self.addAction("Open the report", lambda: open_path(report))
        for name, text in _FILES.items():
            if (self.watched.path / name).is_file():
                self.addAction(text, partial(self.save_file, name))
        if figures := self._figures(self.watched):
            self.addSeparator()
            self.addAction("All figures…", partial(self._save_all, figures))
        for figure in figures:
            menu = self.addMenu(plain_caption(figure.title))
            for suffix, text in _FORMS.items():
                menu.addAction(text, partial(self._save, file_stem(figure) + suffix, partial(save_figure, figure)))

    def _save(self, name: str, write: Callable[[Path], None]) -> None:
        suffix, suggestion = Path(name).suffix, safe_name(f"{self.watched.name[:40]} {name}")
        if target := self._studio.ask_save_path("Export", suggestion, f"{suffix[1:].upper()} (*{suffix})"):
            self._write(target, partial(write, target))

    def _save_all(self, figures: list[Figure]) -> None:
        if parent := self._studio.ask_folder("Where shall the folder of figures go?"):
            target = free_path(parent, f"{self.watched.name} figures")
            self._write(target, partial(save_figures, figures, target))

    def _write(self, target: Path, work: Callable[[], object]) -> None:
        def saved(_: object) -> None:
            self._studio.notify(f"Saved {target.name}.", action=("Open", lambda: open_path(target)))

        self._studio.session.background(work, saved, wait=True)


def open_path(path: Path) -> None:
    """In the program that the system has for it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
