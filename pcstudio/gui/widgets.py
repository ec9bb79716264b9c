"""Small building blocks. Every one shows its text as plain text, since names come from users' files."""

import html
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QIcon, QKeySequence, QPainter, QPaintEvent, QPixmap, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pcstudio.gui.theme import icon as themed_icon

_FONT_SCALES = {"title": 1.15, "display": 1.75}
Callback = Callable[[], object]


def plain_tip(text: str) -> str:
    """Qt reads a tooltip as HTML whenever it looks like HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def plain_caption(text: str) -> str:
    """In a button or a menu, a lone ampersand marks a shortcut."""
    return text.replace("&", "&&")


def percent(share: float) -> str:
    """Rounding never claims certainty."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def scaled_font(font: QFont, scale: float) -> QFont:
    """A copy at that multiple of its size."""
    scaled = QFont(font)
    scaled.setPointSizeF(font.pointSizeF() * scale)
    return scaled


def set_role(widget: QWidget, role: str) -> None:
    """Picks another of the style sheet's variants for a widget that is already shown."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def _dress(widget: QLabel, role: str) -> None:
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    if role in _FONT_SCALES:
        widget.setFont(scaled_font(widget.font(), _FONT_SCALES[role]))


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` names a variant of the style sheet, such as "muted" or "heading"."""
    widget = QLabel(text)
    _dress(widget, role)
    widget.setWordWrap(wrap)
    if wrap:
        # A long path has nowhere to break, and must not widen its panel.
        widget.setMinimumWidth(1)
    return widget


class ElidedLabel(QLabel):
    """One line that gives way in the middle, with the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        _dress(self, role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, area.width() + 1)
            painter.drawText(area, self.alignment(), text)


def _wire(widget: QAbstractButton, tip: str, callback: Callback | None) -> None:
    widget.setToolTip(plain_tip(tip))
    # A click leaves the keyboard where it was, so the arrow keys go on stepping through the table.
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if callback:
        widget.clicked.connect(lambda: callback())


def button(text: str, icon: str = "", callback: Callback | None = None, role: str = "", tip: str = "") -> QPushButton:
    """A push button; `icon` is a qtawesome name, or ""."""
    widget = QPushButton(plain_caption(text))
    widget.setProperty("role", role)
    if icon:
        widget.setIcon(themed_icon(icon, "on_accent" if role == "primary" else "text"))
    _wire(widget, tip, callback)
    return widget


def tool_button(
    icon: str, tip: str, callback: Callback | None = None, checkable: bool = False, text: str = "", role: str = ""
) -> QToolButton:
    """A flat button with an icon, a text, or both."""
    widget = QToolButton()
    widget.setProperty("role", role)
    widget.setCheckable(checkable)
    widget.setAccessibleName(text or tip)
    if icon:
        widget.setIcon(themed_icon(icon))
        widget.setIconSize(QSize(18, 18))
    if text:
        widget.setText(plain_caption(text))
        styles = Qt.ToolButtonStyle
        widget.setToolButtonStyle(styles.ToolButtonTextBesideIcon if icon else styles.ToolButtonTextOnly)
    _wire(widget, tip, callback)
    return widget


def picker(name: str, tip: str = "", characters: int = 0) -> QComboBox:
    """An empty combo box; `name` is for a screen reader."""
    dress_picker(widget := QComboBox(), name, tip, characters)
    return widget


def dress_picker(widget: QComboBox, name: str, tip: str = "", characters: int = 0) -> None:
    """With `characters`, its width does not follow its longest item."""
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if characters:
        widget.setMinimumContentsLength(characters)
        widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)


def slider(name: str, low: int, high: int, tip: str = "") -> QSlider:
    """A horizontal one, which a click does not give the keyboard."""
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setRange(low, high)
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def local_key(widget: QWidget, key: Qt.Key, callback: Callback) -> None:
    """A key that acts only while `widget` has the focus."""
    QShortcut(QKeySequence(key), widget, callback).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)


def claim_drops(window: QWidget) -> None:
    """Text boxes and plots would otherwise take a file dropped on them for themselves."""
    for widget in window.findChildren(QWidget):
        if widget.acceptDrops() and widget.window() is window:
            widget.setAcceptDrops(False)


def dot_icon(color: QColor) -> QIcon:
    """A class's colour as a round icon."""
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawEllipse(2, 2, 28, 28)
    return QIcon(pixmap)


def _fill(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], spacing: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def row(*items: QWidget | QLayout | None, spacing: int = 6) -> QHBoxLayout:
    """None is a stretch."""
    _fill(layout := QHBoxLayout(), items, spacing)
    return layout


def column(*items: QWidget | QLayout | None, spacing: int = 6) -> QVBoxLayout:
    """None is a stretch, as in `row`."""
    _fill(layout := QVBoxLayout(), items, spacing)
    return layout


def frame(layout: QLayout, role: str = "", margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QFrame:
    """A widget around a layout; margins run left, top, right, bottom."""
    widget = QFrame()
    widget.setProperty("role", role)
    layout.setContentsMargins(*margins)
    widget.setLayout(layout)
    return widget


def spacer() -> QWidget:
    """Pushes what follows it in a toolbar to the right."""
    widget = QWidget()
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return widget


class Debounce(QTimer):
    """Call it with anything; it calls back once the calls have paused for `milliseconds`."""

    def __init__(self, parent: QObject, milliseconds: int, callback: Callback) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self.timeout.connect(callback)

    def __call__(self, *_: object) -> None:
        self.start()


class Throttle(QTimer):
    """Calls back as soon as the event loop is free, then rests so that the callback takes a tenth of the time."""

    def __init__(self, parent: QObject, milliseconds: int, callback: Callback) -> None:
        super().__init__(parent, singleShot=True)
        self._callback = callback
        self._rest = milliseconds / 1000
        self._rested_at = 0.0
        self.timeout.connect(self.flush)

    def __call__(self, *_: object) -> None:
        if not self.isActive():
            self.start(max(0, round(1000 * (self._rested_at - time.monotonic()))))

    def flush(self) -> None:
        self.stop()
        started = time.thread_time()
        self._callback()
        self._rested_at = time.monotonic() + max(self._rest, 9 * (time.thread_time() - started))
