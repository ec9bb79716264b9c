"""Has the picked model loaded before the first drop, and says where it runs."""

from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QLabel

from pcstudio.gui.widgets import Debounce
from pcstudio.inference.client import Priority

if TYPE_CHECKING:
    from pcstudio.gui.studio import Studio

_RETRY_MILLISECONDS = 3000
_RETRIES = 40


class Device(QLabel):
    def __init__(self, studio: "Studio") -> None:
        super().__init__()
        self.ready = False
        self._studio = studio
        self._retries = _RETRIES
        self._retry = Debounce(self, _RETRY_MILLISECONDS, lambda: self._warm_up(Priority.BULK))
        self.setProperty("role", "muted")
        studio.workspace.answers_reset.connect(self._load)
        self._load()

    def _load(self) -> None:
        self.ready = False
        self.setText("Loading the model…")
        self._warm_up(Priority.NORMAL)

    def _warm_up(self, priority: Priority) -> None:
        arguments = {"model": self._studio.workspace.model}
        self._studio.service.request(
            "classify.warm_up", arguments, self._warmed, self._failed, key="warm up", priority=priority
        )

    def _warmed(self, state: dict[str, Any]) -> None:
        self.ready = True
        self.setText(f"Device: {state['device']}")
        # On a first launch the kernels are still compiling. Asking again loads them while nobody waits.
        if not state["compiled"] and self._retries:
            self._retries -= 1
            self._retry()

    def _failed(self, text: str) -> None:
        self.setText("No model")
        self._studio.notify(text, error=True)
