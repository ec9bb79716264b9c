"""The status bar: work in progress, how much is drawn, and the device."""

from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QStatusBar, QWidget

from pcstudio.gui.device_button import DeviceButton
from pcstudio.gui.widgets import Debounce, ElidedLabel, Throttle, button, frame, label, row, tool_button
from pcstudio.workspace.inspection import Inspection
from pcstudio.workspace.readiness import ModelLoader
from pcstudio.workspace.session import Session
from pcstudio.workspace.wording import rounded
from pcstudio.workspace.writes import Write

_STEPS = 1000
_RETRY_MILLISECONDS = 3000
_RETRIES = 40


class ProgressItem(QWidget):
    """One piece of work in the status bar, with a button if it can be cancelled."""

    def __init__(self, text: str, cancel: Callable[[], object] | None) -> None:
        super().__init__()
        self.text = ElidedLabel(text)
        self._finished = False
        # Never Qt's "busy" animation: each of its frames would redraw the whole OpenGL window.
        self._bar = QProgressBar(maximum=_STEPS, textVisible=False)
        self._bar.setFixedSize(90, 6)
        self._bar.hide()
        self.cancel_button = tool_button("mdi6.close-circle-outline", "Cancel", cancel)
        self.setLayout(row(self.text, self._bar, self.cancel_button))
        self.cancel_button.setVisible(cancel is not None)

    def update(self, done: float, total: float, text: str | None = None) -> None:  # type: ignore[override]
        if not self._finished:
            self._bar.setVisible(total > 0)
            self._bar.setValue(round(_STEPS * done / total) if total else 0)
            if text is not None:
                self.text.setText(text)

    def finish(self) -> None:
        if not self._finished:
            self._finished = True
            self.hide()
            self.deleteLater()


class Status(QStatusBar):
    """Follows classifying, writes and the model's loading by itself; other work calls `start`."""

    def __init__(self, session: Session, inspection: Inspection, dock_buttons: QHBoxLayout) -> None:
        super().__init__(sizeGripEnabled=False)
        self._inspection = inspection
        self._classifier = classifier = session.classifier
        self.loader = ModelLoader(session)
        self._retries = _RETRIES
        self._warm_up_again = Debounce(self, _RETRY_MILLISECONDS, self.loader.warm_up)
        self.classifying = ProgressItem("", classifier.pause)
        self.resume_button = button("Resume", "mdi6.play", classifier.resume)
        self._left_over = label(role="warning")
        self._paused = frame(row(self._left_over, self.resume_button))
        self.drawn = label(role="muted")
        self.device = DeviceButton(session, self.loader)
        self._work = row(self._paused, self.classifying, spacing=16)
        line = row(dock_buttons, None, self._work, self.drawn, self.device, spacing=18)
        # A permanent widget is not covered by a menu's status tip.
        self.addPermanentWidget(frame(line, margins=(2, 0, 8, 0)), 1)
        self.setMinimumHeight(self.resume_button.sizeHint().height() + 6)
        self._follow = Throttle(self, 250, self._show_queue)
        classifier.progressed.connect(self._follow)
        inspection.shown_changed.connect(self._show_drawn)
        session.writes.begun.connect(self._show_write)
        self.loader.changed.connect(self._show_device)
        self._show_device()
        self._show_queue()

    def start(self, text: str, cancel: Callable[[], object] | None) -> ProgressItem:
        self._work.insertWidget(0, progress := ProgressItem(text, cancel))
        return progress

    def _show_write(self, write: Write) -> None:
        progress = self.start(write.title, write.end)
        write.progressed.connect(progress.update)
        write.ended.connect(progress.finish)

    def _show_device(self) -> None:
        self.device.show_state()
        if (state := self.loader.state) and not state.compiled and self._retries:
            self._retries -= 1
            self._warm_up_again()

    def _show_queue(self) -> None:
        classifier = self._classifier
        total = classifier.done + classifier.remaining
        self.classifying.update(classifier.done, total, f"Classifying {classifier.done:,} / {total:,}")
        self.classifying.setVisible(classifier.remaining > 0 and not classifier.paused)
        self._left_over.setText(f"{classifier.remaining:,} not classified")
        self._paused.setVisible(classifier.remaining > 0 and classifier.paused)

    def _show_drawn(self) -> None:
        shown = self._inspection.shown
        thinned = shown and len(shown.points) < shown.total
        self.drawn.setText(
            f"{rounded(len(shown.points))} of {rounded(shown.total)} points drawn" if shown and thinned else ""
        )
