"""Lays out the 3D view with its tabs, tools and controls, or the welcome page in their place."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QLayout,
    QMenu,
    QStackedWidget,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from pcstudio.gui.stage.controls import PerturbationControls
from pcstudio.gui.stage.legend import ClassLegend
from pcstudio.gui.stage.welcome import Welcome
from pcstudio.gui.studio import Studio
from pcstudio.gui.viewport.camera import STANDARD_VIEWS
from pcstudio.gui.viewport.panes import ORIGINAL, TABS
from pcstudio.gui.widgets import column, frame, label, picker, row, slider, tool_button

_TAB_TIPS = (
    "The file as it is",
    "Turned, thinned, jittered or cut",
    "In its own principal axes (PCA)",
    "What riae's decoder draws from the object's code",
    "All four, under one camera",
    "A point's neighbours in space and in riae's feature space",
)
_ROOM_FOR_BUTTONS, _ROOM_FOR_SLIDERS = 370, 440
_SIZE_STEPS, _SLICE_STEPS = 6, 200


class StagePanel(QStackedWidget):
    """The welcome page shows for as long as the workspace is empty."""

    def __init__(self, studio: Studio, save_screenshot: Callable[[], object]) -> None:
        super().__init__()
        self._studio = studio
        self._viewport = viewport = studio.viewport
        self.welcome = Welcome(studio.open_examples, studio.open_files)
        self.controls = PerturbationControls(studio.workspace, studio.inspection)
        self.tabs: dict[str, QToolButton] = {}
        group = QButtonGroup(self)
        for name, tip in zip(TABS, _TAB_TIPS, strict=True):
            self.tabs[name] = tool_button("", tip, partial(viewport.set_tab, name), True, name, "tab")
            group.addButton(self.tabs[name])
        self.coloring = picker("Colour by", "Colour by (C)", characters=9)
        self.coloring.textActivated.connect(viewport.set_coloring)
        top = frame(row(*self.tabs.values(), None, self.coloring, spacing=1), "top-strip", (6, 5, 8, 6))
        self.legend = ClassLegend(viewport)
        self._add_tools(save_screenshot)
        self._page = frame(layout := column(top, viewport.view, viewport.bars, self.controls, spacing=0))
        layout.setStretchFactor(viewport.view, 1)
        self.addWidget(self.welcome)
        self.addWidget(self._page)
        viewport.refreshed.connect(self._show)
        for event in (studio.workspace.added, studio.workspace.removed):
            event.connect(lambda ids: self._show())
        self._show()

    def minimumSizeHint(self) -> QSize:
        return QSize(self._page.minimumSizeHint().width(), 240)

    def set_lit(self, lit: bool) -> None:
        self.lighting.setChecked(lit)
        self._viewport.view.lit = lit
        self._viewport.view.redraw()
        self._studio.workspace.set_setting("eye_dome", lit)

    def grow_points(self, steps: int) -> None:
        self.point_size.setValue(self.point_size.value() + steps)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.controls.slider_row.setVisible(self.height() >= _ROOM_FOR_SLIDERS)
        self._show()

    def _add_tools(self, save_screenshot: Callable[[], object]) -> None:
        view = self._viewport.view
        views = QMenu(self)
        for name in STANDARD_VIEWS:
            views.addAction(name, partial(view.look_from, name))
        self.point_size = slider("Point size", -_SIZE_STEPS, _SIZE_STEPS)
        self.point_size.setPageStep(2)
        self.point_size.setFixedWidth(130)
        self.point_size.valueChanged.connect(self._resize_points)
        sizes = _menu_of(self, row(label("Point size"), self.point_size, spacing=10))
        self.lighting = tool_button(
            "mdi6.circle-opacity", "Eye-dome lighting (E)", lambda: self.set_lit(not view.lit), checkable=True
        )
        view.lit = bool(self._studio.workspace.setting("eye_dome", True))
        self.lighting.setChecked(view.lit)
        self.slice_top, self.slice_bottom = slider("Top", 0, _SLICE_STEPS), slider("Bottom", 0, _SLICE_STEPS)
        heights = QGridLayout()
        for line, each in enumerate((self.slice_top, self.slice_bottom)):
            each.setFixedWidth(200)
            each.valueChanged.connect(self._slice)
            heights.addWidget(label(each.accessibleName()), line, 0)
            heights.addWidget(each, line, 1)
        self._unslice()
        self._viewport.shown_changed.connect(self._unslice)
        self._slicer = _menu_button("mdi6.arrow-collapse-vertical", "Slice by height", _menu_of(self, heights))
        self._slicer.setCheckable(True)
        self.ruler = tool_button("mdi6.ruler", "Measure", lambda: self._viewport.measure(self.ruler.isChecked()), True)
        self._measured = label()
        self._reading = frame(row(self._measured), "card", (8, 4, 8, 4))
        tools = column(
            tool_button("mdi6.fit-to-screen-outline", "Fit (F)", view.fit),
            _menu_button("mdi6.cube-outline", "Standard views", views),
            _menu_button("mdi6.scatter-plot-outline", "Point size ([ and ])", sizes),
            self.lighting,
            self._slicer,
            self.ruler,
            tool_button("mdi6.camera-outline", "Save a screenshot", save_screenshot),
            spacing=1,
        )
        (left := column(self.legend, None)).addSpacing(60)  # clear of the axes
        view.setLayout(
            layout := row(left, None, column(self._reading, None), column(frame(tools, "card", (2, 2, 2, 2)), None))
        )
        layout.setContentsMargins(8, 8, 8, 4)

    def _slice(self) -> None:
        self._viewport.slice(self.slice_bottom.value() / _SLICE_STEPS, self.slice_top.value() / _SLICE_STEPS)

    def _unslice(self) -> None:
        self.slice_bottom.setValue(0)
        self.slice_top.setValue(_SLICE_STEPS)

    def _resize_points(self, step: int) -> None:
        self._viewport.view.point_size = 2 ** (step / 4)
        self._viewport.view.redraw(moving=True)

    def _show(self) -> None:
        viewport, workspace = self._viewport, self._studio.workspace
        self.setCurrentWidget(self._page if workspace.entries else self.welcome)
        scene = viewport.shows_scene
        self._slicer.setChecked(viewport.coloring.slice is not None)
        self.ruler.setChecked(viewport.ruler is not None)
        self._measured.setText(viewport.measured)
        self._reading.setVisible(bool(viewport.measured))
        self.controls.setVisible(not scene and self.height() >= _ROOM_FOR_BUTTONS)
        for name, tab in self.tabs.items():
            tab.setEnabled(name == ORIGINAL or not (scene or self._studio.inspection.subject is None))
        self.tabs[viewport.showing].setChecked(True)
        with QSignalBlocker(self.coloring):
            if viewport.coloring.modes != [self.coloring.itemText(index) for index in range(self.coloring.count())]:
                self.coloring.clear()
                self.coloring.addItems(viewport.coloring.modes)
                self.coloring.view().setMinimumWidth(min(self.coloring.view().sizeHintForColumn(0) + 24, 420))
            self.coloring.setCurrentText(viewport.coloring.mode)


def _menu_of(parent: QWidget, layout: QLayout) -> QMenu:
    holder = QWidgetAction(menu := QMenu(parent))
    holder.setDefaultWidget(frame(layout, margins=(8, 6, 8, 6)))
    menu.addAction(holder)
    return menu


def _menu_button(icon: str, tip: str, menu: QMenu) -> QToolButton:
    widget = tool_button(icon, tip)
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget
