"""The strip under the viewport while a scene is being split: three controls, and the result as they move."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QSlider

from pcstudio.gui.scenes.picture import paint_preview
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import Debounce, ElidedLabel, button, column, label, local_key, picker, row, set_role, slider
from pcstudio.inference.replies import SceneOverlay
from pcstudio.scenes.controls import LEVELS, USUAL, Controls
from pcstudio.settings.names import SIGNED_AXES
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.splitting import SceneEditor
from pcstudio.workspace.wording import counted

_LOOKING = "Looking for the ground and the objects…"


class Preview(QFrame):
    """`begin` shows it for a scene. Nothing is added to the table until the user accepts."""

    def __init__(self, studio: Studio, editor: SceneEditor) -> None:
        super().__init__()
        self._studio, self._editor = studio, editor
        self.scene: str | None = None
        self._together: list[str] = []
        self.count: int | None = None
        """Of the objects on screen; None while they are being found."""
        self.toggled: Signal[[]] = Signal()
        self._ask_soon = Debounce(self, 30, self._ask)
        self.up = picker("Up axis", "Set it if the ground was not found")
        self.up.addItem("Find it", None)
        for axis in SIGNED_AXES:
            self.up.addItem(axis, axis)
        self.up.activated.connect(self._start_over)
        self.separation = self._slider("Separation", "Further right, touching things are parted more readily")
        self.smallest = self._slider("Smallest object", "Further right, small things are left out")
        self.follow = QCheckBox("Carry corrections over")
        self.follow.setToolTip("Take over the objects and labels of the scan of this room that you have checked")
        self.follow.clicked.connect(self._set_following)
        self.status = ElidedLabel()
        self.accept_button = button("Add objects", callback=self.accept, role="primary")
        controls = row(label("Up"), self.up, spacing=7)
        for control in (self.separation, self.smallest):
            controls.addSpacing(8)
            controls.addWidget(label(control.accessibleName()))
            controls.addWidget(control, 1)
        outcome = row(self.status, self.follow, button("Cancel", callback=self.end), self.accept_button)
        outcome.setStretchFactor(self.status, 1)
        self.setProperty("role", "bottom-strip")
        self.setLayout(layout := column(controls, outcome, spacing=7))
        layout.setContentsMargins(10, 8, 10, 8)
        self.hide()
        local_key(self, Qt.Key.Key_Escape, self.end)
        local_key(self, Qt.Key.Key_Return, self.accept_button.click)
        self._waiting_for = _LOOKING
        editor.progressed.connect(self._show_progress)
        studio.viewport.shown_changed.connect(self._ask_soon)
        studio.workspace.selection_changed.connect(self._follow_selection)

    def begin(self, scene: str, together: list[str]) -> None:
        """Previews one of the scenes that are to be split together, with the same settings."""
        workspace = self._studio.workspace
        workspace.select(together, scene)
        self.scene, self._together = scene, together
        self.up.setCurrentIndex(max(self.up.findData(workspace.up), 0))
        self._editor.follows_checked = True
        self.follow.setChecked(True)
        self.follow.hide()
        self.show()
        self.setFocus()
        self.toggled.emit()
        self._start_over()

    def end(self) -> None:
        if self.scene:
            self.scene = None
            self._editor.abandon()
            self._studio.viewport.paint(None)
            if self.hasFocus() or self.isAncestorOf(self.window().focusWidget()):
                self._studio.focus_released.emit()
            self.hide()
            self.toggled.emit()

    def accept(self) -> None:
        if self._together[1:]:
            self.end()
            self._editor.split_all(self._together, self.up.currentData(), self._controls())
            return
        self._wait("Adding the objects…")
        self._editor.split(self.scene or "", self.up.currentData(), self._controls(), self.end, self._fail)

    def _slider(self, name: str, tip: str) -> QSlider:
        widget = slider(name, LEVELS[0], LEVELS[-1], tip)
        widget.setPageStep(1)
        widget.setValue(USUAL)
        widget.valueChanged.connect(self._ask_soon)
        return widget

    def _follow_selection(self) -> None:
        if self._studio.workspace.current != self.scene:
            self.end()

    def _set_following(self, following: bool) -> None:
        self._editor.follows_checked = following
        self._ask()

    def _start_over(self) -> None:
        self._wait(_LOOKING)
        self._ask()

    def _wait(self, text: str) -> None:
        self.count, self._waiting_for = None, text
        self._tell(text, "muted")
        for widget in (self.separation, self.smallest, self.accept_button):
            widget.setEnabled(False)

    def _show_progress(self, done: int, total: int) -> None:
        if self.scene and done < total:
            self._tell(f"{self._waiting_for} {done / total:.0%}", "muted")

    def _tell(self, text: str, role: str) -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _ask(self) -> None:
        shown = self._studio.viewport.shown
        if shown and shown.id == self.scene:
            self._editor.preview(shown, self.up.currentData(), self._controls(), self._show, self._fail)

    def _controls(self) -> Controls:
        return Controls(self.separation.value(), self.smallest.value())

    def _fail(self, text: str) -> None:
        self._tell(text, "danger")

    def _show(self, overlay: SceneOverlay) -> None:
        self.count = count = overlay.count
        self._waiting_for = _LOOKING
        paint_preview(self._studio, overlay)
        self.separation.setEnabled(True)
        self.smallest.setEnabled(True)
        self.accept_button.setEnabled(count > 0)
        self.accept_button.setText(f"Add {counted(count, 'object')}" if count else "Add objects")
        if overlay.follows:
            self.follow.show()
        if self._together[1:]:
            self.accept_button.setEnabled(True)
            self.accept_button.setText(f"Split {len(self._together)} scenes")
            self._tell(f"{counted(count, 'object')} in this one. These settings hold for all.", "muted")
        elif not count:
            self._tell("No objects found. Try another up axis, or smaller objects.", "warning")
        elif overlay.follows:
            self._tell(f"Same room as {overlay.follows}", "muted")
        elif self._studio.workspace.has_children(self.scene or ""):
            self._tell("These replace the scene's present objects.", "muted")
        else:
            self._tell("Each colour is an object; grey is the ground, walls and scraps.", "muted")
