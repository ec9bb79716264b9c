"""Has the picked model loaded before the first drop."""

from pcstudio.inference.messages import Priority
from pcstudio.inference.replies import Readiness
from pcstudio.inference.requests import WarmUp
from pcstudio.workspace.session import DEVICE, Session
from pcstudio.workspace.signal import Signal


class ModelLoader:
    """Follows the picked model and the chosen device."""

    def __init__(self, session: Session) -> None:
        self.state: Readiness | None = None
        """None until the model has loaded."""
        self.failed = False
        self.gpus: tuple[str, ...] = ()
        """The devices to offer besides "auto" and "cpu"."""
        self.changed: Signal[[]] = Signal()
        self._session = session
        session.workspace.answers_reset.connect(self._load)
        self._load()

    def warm_up(self, priority: Priority = Priority.BULK) -> None:
        """On a first launch the kernels are still compiling. Asking again loads them while nobody waits."""
        request = WarmUp(self._session.workspace.model)
        self._session.client.send(request, self._set, self._fail, priority=priority, latest=True)

    def choose_device(self, device: str) -> None:
        """For this and later windows. Results are kept, as every device gives the same."""
        self._session.client.device = device
        self._session.workspace.set_setting(DEVICE, device)
        if self.failed:
            self._session.classifier.resume()
        self._load()

    def _load(self) -> None:
        self._set(None)
        self.warm_up(Priority.NORMAL)

    def _set(self, state: Readiness | None, failed: bool = False) -> None:
        self.state, self.failed = state, failed
        self.gpus = state.gpus if state else self.gpus
        self.changed.emit()

    def _fail(self, text: str) -> None:
        self._set(None, failed=True)
        self._session.complained.emit(text)
