"""Messages that float over the foot of the table, and never block the window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from pcstudio.gui import theme
from pcstudio.gui.widgets import button, column, label, row, tool_button

Offer = tuple[str, Callable[[], object]]

_MOST = 3
_SHOWN_MILLISECONDS = 7000
_MARGIN, _GAP = 10, 6


class _Notice(QFrame):
    def __init__(
        self, parent: QWidget, text: str, error: bool, offer: Offer | None, close: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self.text = text
        self.setProperty("role", "alarm" if error else "notice")
        sign = QLabel()
        icon = theme.icon("mdi6.alert-circle", "danger") if error else theme.icon("mdi6.information", "accent")
        sign.setPixmap(icon.pixmap(QSize(18, 18)))
        self.message = label(text, wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        body = column(self.message)
        if offer:
            body.addLayout(row(button(offer[0], callback=lambda: (close(), offer[1]())), None))
        self.setLayout(layout := row(sign, body, tool_button("mdi6.close", "Dismiss", close), spacing=8))
        layout.setContentsMargins(10, 6, 5, 6)
        layout.setStretch(1, 1)
        self.ensurePolished()


class Notices(QObject):
    """Errors stay until they are dismissed."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = self._over = window
        self._notices: list[_Notice] = []

    def float_over(self, panel: QWidget) -> None:
        """Keeps the notices on this panel of the window."""
        self._over = panel
        panel.installEventFilter(self)

    @property
    def texts(self) -> list[str]:
        return [notice.text for notice in self._notices]

    def show(self, text: str, error: bool = False, offer: Offer | None = None, stays: bool = False) -> None:
        """Replaces an earlier notice of the same text."""
        self.dismiss(text)
        self._notices.append(notice := _Notice(self._window, text, error, offer, lambda: self.dismiss(text)))
        for oldest in self.texts[:-_MOST]:
            self.dismiss(oldest)
        self._arrange()
        notice.show()
        if not (error or stays):
            QTimer.singleShot(_SHOWN_MILLISECONDS * (2 if offer else 1), notice, lambda: self.dismiss(text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._arrange()
        return False

    def dismiss(self, text: str) -> None:
        if text in self.texts:
            notice = self._notices.pop(self.texts.index(text))
            notice.hide()
            notice.deleteLater()
            self._arrange()

    def _arrange(self) -> None:
        corner, width = self._over.mapTo(self._window, self._over.rect().bottomLeft()), self._over.width() - 2 * _MARGIN
        top = corner.y()
        for notice in reversed(self._notices):
            top -= (height := notice.heightForWidth(width)) + _GAP
            notice.setGeometry(corner.x() + _MARGIN, top, width, height)
            notice.raise_()
