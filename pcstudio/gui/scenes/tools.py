"""The strip under a split scene. It keeps the scene on screen, coloured, while its objects are picked and mended."""

import re
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame

from pcstudio.formats.output import safe_name
from pcstudio.gui import theme
from pcstudio.gui.scenes.picture import ScenePicture, look_down
from pcstudio.gui.scenes.preview import Preview
from pcstudio.gui.studio import Studio
from pcstudio.gui.viewport.widget import Outline
from pcstudio.gui.widgets import Debounce, Throttle, frame, row, tool_button
from pcstudio.inference.replies import SceneOverlay
from pcstudio.workspace import scenes
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.splitting import SceneEditor, SceneExport

EXPORTS: dict[str, tuple[SceneExport, str]] = {
    "Scene's inventory, report and all tables…": ("tables", ""),
    "Scene's objects, a file each…": ("objects", ""),
    "Scene's report as HTML…": ("report", "HTML (*.html)"),
    "Scene's inventory as CSV…": ("inventory", "CSV (*.csv)"),
    "Scene's counts per class as CSV…": ("counts", "CSV (*.csv)"),
    "Scene's footprints as GeoPackage…": ("footprints", "GeoPackage (*.gpkg)"),
    "Labelled scene as LAS…": ("labelled", "LAS (*.las *.laz)"),
    "Labelled scene as PLY…": ("labelled", "PLY (*.ply)"),
}
"""What is written, and the kind of file; a folder has none. All but the labelled scene cover every selected scene."""
_LEAST_REACH = 0.04
"""Of the scene's radius. Any closer, the sample that is drawn of a tile shows nothing."""
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class SceneTools(QFrame):
    """Also adds the Split tool, the scenes' row actions and their exports."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._workspace = studio, studio.workspace
        self.editor = SceneEditor(studio.session)
        self.preview = Preview(studio, self.editor)
        self.picture: SceneOverlay | None = None
        self.parts: list[Entry] = []
        """The objects that the picture's numbers stand for."""
        self._painter: ScenePicture | None = None
        self._asked: tuple = ()
        self._listed: tuple[str | None, list[Entry]] = None, []
        self._zoomed_on: object = None
        self._pinned: str | None = None
        self._update = Debounce(self, 0, self._refresh)
        self._repaint = Throttle(self, 150, self._paint)
        self._repaint_seldom = Throttle(self, 4000, self._paint)
        self._lay_out()
        self._add_actions()
        workspace, viewport = studio.workspace, studio.viewport
        viewport.add_bar(self.preview)
        viewport.add_bar(self)
        self.hide()
        for event in (workspace.added, workspace.removed, viewport.shown_changed, self.preview.toggled):
            event.connect(self._update)
        for changed in (workspace.added, workspace.removed):
            changed.connect(self._forget_parts)
        workspace.selection_changed.connect(self._update)
        workspace.changed.connect(self._follow_classes)
        studio.session.idle.connect(self._repaint)
        viewport.point_clicked.connect(self._select_at)
        theme.watch(self, self._follow_theme)
        studio.split_requested.connect(self._split)
        studio.inventory_requested.connect(partial(self.export, next(iter(EXPORTS))))
        studio.own_labels_requested.connect(self._use_own_labels)

    def _lay_out(self) -> None:
        tip = "Show the whole scene, rather than the picked object alone"
        self.whole = tool_button("mdi6.home-outline", tip, self._update, True, "Scene")
        self.cutaway = tool_button(
            "mdi6.floor-plan", "Hide the ceiling and the upper walls", self._paint, True, "Cutaway"
        )
        self.whole.setChecked(True)
        self.cutaway.setChecked(True)
        self.names = tool_button("mdi6.tag-text-outline", "Name the objects in the 3D view", self._paint, True)
        self.names.setChecked(True)
        self.zoom = tool_button("mdi6.magnify-scan", "Zoom to the picked objects (Z)", self.zoom_to_picked)
        how = "to make it a new object. With objects picked, it is cut from those alone"
        self.lasso = tool_button("mdi6.lasso", f"Draw around something {how}", partial(self.cut, "lasso"), text="Lasso")
        self.box = tool_button("mdi6.selection-drag", f"Drag a box {how}", partial(self.cut, "box"), text="Box")
        self.reshapers = [
            tool_button(icon, f"Draw around points to {what} the picked object", partial(self.reshape, adding))
            for icon, what, adding in (
                ("mdi6.pencil-plus-outline", "add them to", True),
                ("mdi6.eraser", "take them from", False),
            )
        ]
        tip = "Merge the picked objects into one (M). Ctrl+click picks several"
        self.merge = tool_button("mdi6.set-merge", tip, self.editor.merge, text="Merge")
        tip = "Discard the picked objects"
        self.discard = tool_button("mdi6.delete-outline", tip, self.editor.discard)
        again = tool_button("mdi6.tune-variant", "Split again, with other settings", self._split)
        tools = row(
            self.cutaway,
            self.names,
            self.zoom,
            None,
            self.lasso,
            self.box,
            *self.reshapers,
            self.merge,
            self.discard,
            again,
            spacing=3,
        )
        self._scene_tools = frame(tools)
        self.setProperty("role", "bottom-strip")
        self.setLayout(layout := row(self.whole, self._scene_tools, None, spacing=3))
        layout.setStretchFactor(self._scene_tools, 1000)
        layout.setContentsMargins(8, 5, 8, 5)

    def _add_actions(self) -> None:
        studio, workspace = self._studio, self._workspace
        tip = "Split a room, a street or a tabletop into objects"
        studio.menus.add_tool("Split", "mdi6.shape-outline", self._split, keys="S", tip=tip)
        studio.menus.add_row_action("Split into objects", self._split, enabled=lambda: self._splittable() is not None)
        studio.menus.add_row_action("List the objects that the file marks", self._use_own_labels, self._marked)
        studio.menus.add_row_action(
            "Merge objects",
            self.editor.merge,
            enabled=lambda: len(scenes.selected_parts(workspace)) > 1,
            keys="M",
        )
        studio.menus.add_row_action("Zoom to it", self.zoom_to_picked, lambda: scenes.selected_parts(workspace), "Z")
        studio.menus.export.addSeparator()
        for title in EXPORTS:
            studio.menus.add_export(title, partial(self.export, title), enabled=self._split_scenes)

    def cut(self, kind: Outline) -> None:
        cutaway = self.cutaway.isChecked() and self.cutaway.isVisible()
        self._studio.viewport.pick_region(kind, lambda region: self.editor.cut(region, cutaway))

    def reshape(self, adding: bool) -> None:
        """By the next lasso that the user draws."""
        self._studio.viewport.pick_region("lasso", lambda region: self.editor.reshape(region, adding))

    def zoom_to_picked(self) -> None:
        """Of the scene on screen. The view then follows each next pick, until the user pans or fits it."""
        viewport = self._studio.viewport
        if corners := [mark.corners for mark in viewport.coloring.marks if mark.picked]:
            viewport.view.zoom_to(np.vstack(corners), _LEAST_REACH)
            self._zoomed_on = viewport.view.camera.focus

    def export(self, title: str) -> None:
        studio = self._studio
        (what, kind), ids, entries = EXPORTS[title], self._split_scenes(), studio.workspace.entries
        if what == "labelled":
            ids = [scenes.current_scene(studio.workspace) or ids[0]]
        subject = f"{len(ids)} scenes" if ids[1:] else Path(entries[ids[0]].name).stem
        name = safe_name(f"{subject} {'inventory' if what == 'tables' else what}")
        if kind:
            path = studio.ask_save_path(title.rstrip("…"), name + re.findall(r"\.\w+", kind)[0], kind)
        elif path := studio.ask_folder("Where to make a folder for them"):
            folders = (path / (name if attempt == 1 else f"{name} {attempt}") for attempt in count(1))
            path = next(folder for folder in folders if not folder.exists())
        if path:
            self.editor.export(ids, what, path, lambda name: studio.class_color(name).name())

    def _split_scenes(self) -> list[str]:
        return [scene.id for scene in scenes.selected_scenes(self._workspace) if self._workspace.has_children(scene.id)]

    def _splittable(self) -> str | None:
        """Any readable file can be split, whether or not it looks like a scene."""
        entry = self._workspace.entries.get(scenes.current_scene(self._workspace) or self._workspace.current or "")
        return entry.id if entry and entry.source.kind == "file" and not (entry.error or entry.missing) else None

    def _marked(self) -> list[str]:
        workspace = self._workspace
        ids = {workspace.entries[id].parent or id for id in workspace.selected}
        return [id for id, entry in workspace.entries.items() if id in ids and scenes.own_labels(entry)]

    def _use_own_labels(self) -> None:
        self.preview.end()
        self.editor.split_all(self._marked(), self._workspace.up, None)

    def _split(self) -> None:
        selected = [scene.id for scene in scenes.selected_scenes(self._workspace) if not (scene.error or scene.missing)]
        if id := selected[0] if selected[1:] else self._splittable():
            self.preview.begin(id, selected if selected[1:] else [id])
        else:
            self._studio.notify("Open a scan of a room, a street or a tabletop, and pick it in the table.")

    def _refresh(self) -> None:
        workspace, viewport = self._workspace, self._studio.viewport
        scene = None if self.preview.scene else scenes.current_scene(workspace)
        on_screen = scene if self.whole.isChecked() or scene == workspace.current else None
        if on_screen != self._pinned:
            self._pinned = on_screen
            viewport.pin(on_screen)
        look_down(viewport, bool(on_screen or self.preview.scene))
        self.setVisible(scene is not None)
        self._scene_tools.setVisible(on_screen is not None)
        picked = len(scenes.selected_parts(workspace))
        self.merge.setEnabled(picked > 1)
        self.discard.setEnabled(picked > 0)
        self.zoom.setEnabled(picked > 0)
        for reshaper in self.reshapers:
            reshaper.setEnabled(picked == 1)

        shown = viewport.shown
        drawn = on_screen if shown and shown.id == on_screen else None
        if drawn != self._listed[0]:
            self._listed = drawn, scenes.parts_of(workspace, drawn or "")
        if (asked := (shown, parts := self._listed[1])) == self._asked:
            self._paint(recolor=False)
            if picked == 1 and viewport.view.camera.focus is self._zoomed_on:
                self.zoom_to_picked()
            return
        if self.picture and (not parts or shown is not self._asked[0]):
            self.picture = None
            if not self.preview.scene:
                viewport.paint(None)
        self._asked = asked
        self.editor.overlay(shown, parts, partial(self._show, parts))
        if parts:
            viewport.set_up(scenes.up_of(parts[0]))

    def _show(self, parts: list[Entry], overlay: SceneOverlay) -> None:
        self.parts, self.picture, self._painter = parts, overlay, ScenePicture(self._studio, overlay, parts)
        self.cutaway.setVisible(bool(overlay.overhead.any()))
        self._paint()

    def _paint(self, recolor: bool = True) -> None:
        if self.picture and self._painter and self._studio.viewport.shown is self._asked[0] and not self.preview.scene:
            self._painter.paint(self.cutaway.isChecked(), self.names.isChecked(), recolor)

    def _forget_parts(self, ids: list[str]) -> None:
        self._listed = None, []

    def _follow_classes(self, ids: list[str]) -> None:
        if self.picture and self._painter and self._painter.follow(ids):
            # Drawing a tile again for each batch of answers would leave no time for anything else.
            (self._repaint_seldom if self._painter.crowded and self._studio.session.busy else self._repaint)()

    def _follow_theme(self) -> None:
        if self._painter:
            self._painter.forget_colors()
            self._repaint()

    def _select_at(self, point: int) -> None:
        """A click on the ground or a wall goes back to the scene."""
        workspace = self._workspace
        if not (self.picture and self._pinned):
            return
        number, self._zoomed_on = self.picture.numbers[point], None
        id = self.parts[number - 1].id if number else self._pinned
        if not QApplication.keyboardModifiers() & _ADDING:
            workspace.set_collapsed(self._pinned, False)
            workspace.select([id], id)
        elif number:
            ids = (workspace.selected - {self._pinned}) ^ {id} or {self._pinned}
            workspace.select(ids, id if id in ids else None)
