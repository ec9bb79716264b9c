"""A job's name and state, and all that can be done to it."""

from collections.abc import Callable

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from pcstudio.evaluation.figures import Figure
from pcstudio.evaluation.results import REPORT_FILE
from pcstudio.gui.jobs.exports import ExportMenu, open_path
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.jobs.wording import standing, trouble
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import ElidedLabel, button, column, label, row, set_role, tool_button
from pcstudio.monitor import HaltRequest
from pcstudio.training.job import TrainingJob

_ASKED: dict[HaltRequest, str] = {"pause": "Pausing…", "stop": "Stopping…", "cancel": "Cancelling…"}


class JobHeader(QWidget):
    """Shows only the buttons that suit the job's state."""

    def __init__(self, studio: Studio, figures: Callable[[Watched], list[Figure]]) -> None:
        super().__init__()
        self._studio, self._watch = studio, Watch.of(studio)
        self._watched: Watched
        self._name = ElidedLabel(role="heading")
        self.state, self.trouble = label(), label(role="danger", wrap=True)
        self.pause = button("Pause", "mdi6.pause", lambda: self._ask("pause"), tip="Frees the device and loses nothing")
        self.resume = button("Resume", "mdi6.play", self._resume, "primary")
        self.stop = button("Stop and keep best", "mdi6.stop", self._stop)
        self.cancel = button("Cancel", "mdi6.close", lambda: self._ask("cancel"), tip="Ends the job with no result")
        self.use = button("Use this model", "mdi6.check", self._use, "primary")
        self.exports, self._more = ExportMenu(studio, figures, self), QMenu(self)
        self._export = tool_button("mdi6.export-variant", "Save the report, a table or a figure", text="Export")
        more = tool_button("mdi6.dots-horizontal", "More")
        for opener, menu in ((self._export, self.exports), (more, self._more)):
            opener.setMenu(menu)
            opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._more.aboutToShow.connect(self._fill_more)
        buttons = row(self.resume, self.pause, self.stop, self.cancel, self.use, self._export, more, spacing=4)
        self.setLayout(column(row(self._name, self.state, None, buttons, spacing=10), self.trouble, spacing=2))

    def show_job(self, watched: Watched) -> None:
        self._watched = self.exports.watched = watched
        words, role = standing(watched)
        asked = watched.folder.asked() if watched.active else None
        self._name.setText(watched.name)
        self.state.setText(_ASKED[asked] if asked else words)
        set_role(self.state, role)
        self.trouble.setText(trouble(watched))
        set_role(self.trouble, role)
        training, done = isinstance(watched.job, TrainingJob), watched.status in ("finished", "stopped")
        for widget, shown in (
            (self.trouble, self.trouble.text()),
            (self.pause, watched.active),
            (self.cancel, watched.active),
            (self.resume, watched.job and not watched.active and not done),
            (self.stop, training and not done and watched.steps),
            (self.use, training and done),
            (self._export, watched.steps or (watched.path / REPORT_FILE).is_file()),
        ):
            widget.setVisible(bool(shown))
        for control in (self.pause, self.stop, self.cancel):
            control.setEnabled(not asked)

    def _ask(self, request: HaltRequest) -> None:
        self._watch.attempt(lambda: self._watched.folder.ask(request))
        self.show_job(self._watched)

    def _resume(self, *options: str) -> None:
        self._watch.attempt(lambda: self._watched.folder.launch(*options))
        self._watch.poll(self._watched)

    def _stop(self) -> None:
        if self._watched.active:
            self._ask("stop")
        else:
            self._resume("--keep-best")

    def _use(self) -> None:
        self._studio.offer_model(self._watched.path, select=True)

    def _fill_more(self) -> None:
        watched, menu = self._watched, self._more
        menu.clear()
        if watched.job and not watched.active and watched.status != "finished":
            if watched.status == "stopped":
                menu.addAction("Train on to the end", self._resume)
            if begun := watched.begun:
                batch_size, rate = max(begun.batch_size // 2, 2), begun.learning_rate / 4
                menu.addAction(
                    f"Resume with batches of {batch_size}", lambda: self._resume(f"--set=batch_size={batch_size}")
                )
                menu.addAction(
                    f"Resume at a rate of {rate:.2g}", lambda: self._resume(f"--set=learning_rate={rate:.2g}")
                )
            menu.addAction("Resume on the CPU", lambda: self._resume("--device=cpu"))
            menu.addSeparator()
        menu.addAction("Show the folder", lambda: open_path(watched.path))
        if job := watched.job:
            menu.addAction("Copy the command", lambda: QGuiApplication.clipboard().setText(job.command))
        text = "Move to the trash" if self._watch.owns(watched) else "Remove from the list"
        menu.addAction(text, lambda: self._watch.attempt(lambda: self._watch.remove(watched))).setEnabled(
            not watched.active
        )
