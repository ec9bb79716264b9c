"""Where the window's networks run, and the menu that chooses it."""

from functools import partial

from PySide6.QtWidgets import QMenu, QToolButton

from pcstudio.gui.widgets import plain_caption, plain_tip
from pcstudio.workspace.readiness import ModelLoader
from pcstudio.workspace.session import Session

_TITLES = {"auto": "Automatic", "cpu": "CPU", "cuda": "CUDA", "mps": "Apple GPU"}


class DeviceButton(QToolButton):
    """In the status bar."""

    def __init__(self, session: Session, loader: ModelLoader) -> None:
        super().__init__(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._session, self._loader, self._told = session, loader, ""
        self.setAccessibleName("Device")
        self.setMenu(QMenu("Device", self))
        self.menu().aboutToShow.connect(self._offer)

    def show_state(self) -> None:
        """Also says, once, why a GPU is passed over."""
        state, otherwise = self._loader.state, "No model" if self._loader.failed else "Loading the model…"
        self.setText(plain_caption(f"Device: {state.device}" if state else otherwise))
        trouble = state and state.trouble and f"Using the CPU, as {state.trouble}. 'pcstudio doctor' says what to do."
        self.setToolTip(plain_tip(trouble or "Where objects are classified and scenes split"))
        if trouble and trouble != self._told:
            self._told = trouble
            self._session.told.emit(trouble)

    def _offer(self) -> None:
        self.menu().clear()
        for device in ("auto", "cpu", *self._loader.gpus):
            action = self.menu().addAction(
                _TITLES.get(device, device.upper()), partial(self._loader.choose_device, device)
            )
            action.setCheckable(True)
            action.setChecked(device == self._session.client.device)
