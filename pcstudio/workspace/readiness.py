"""Has the picked model loaded before the first drop."""

from pcstudio.inference.messages import Priority
from pcstudio.inference.replies import Readiness
from pcstudio.inference.requests import WarmUp
from pcstudio.workspace.session import Session
from pcstudio.workspace.signal import Signal


class ModelLoader:
    """Follows the picked model."""

    def __init__(self, session: Session) -> None:
        self.state: Readiness | None = None
        """None until the model has loaded."""
        self.failed = False
        self.changed: Signal[[]] = Signal()
        self._session = session
        session.workspace.answers_reset.connect(self._load)
        self._load()

    def warm_up(self, priority: Priority = Priority.BULK) -> None:
        """On a first launch the kernels are still compiling. Asking again loads them while nobody waits."""
        request = WarmUp(self._session.workspace.model)
        self._session.client.send(request, self._set, self._fail, priority=priority, latest=True)

    def _load(self) -> None:
        self._set(None)
        self.warm_up(Priority.NORMAL)

    def _set(self, state: Readiness | None, failed: bool = False) -> None:
        self.state, self.failed = state, failed
        self.changed.emit()

    def _fail(self, text: str) -> None:
        self._set(None, failed=True)
        self._session.complained.emit(text)
