"""The Embedding dock: the map, its legend and its controls."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QPixmap, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from pcstudio.gui import theme
from pcstudio.gui.embedding import exports
from pcstudio.gui.embedding.canvas import MapCanvas
from pcstudio.gui.embedding.coloring import LABEL, MODES, PREDICTION, categories
from pcstudio.gui.embedding.drawing import MapPicture
from pcstudio.gui.embedding.legend import MapLegend
from pcstudio.gui.label_box import LabelBox
from pcstudio.gui.status import ProgressItem
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import ElidedLabel, Throttle, frame, label, percent, picker, row, tool_button
from pcstudio.workspace.embedding_map import EmbeddingMap

_HINT = "Drag to select, right-drag to pan"
_LEGEND_WIDTH = 180
_LASSO = "Lasso"


class EmbeddingPanel(QWidget):
    """Does no work while it is hidden."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._workspace = workspace = studio.workspace
        self.map = EmbeddingMap(studio.session)
        self._ids: list[str] = []
        self._progress: ProgressItem | None = None
        self._build()

        self._advance = Throttle(self, 0, lambda: self.map.update() if self.isVisible() else None)
        self._recolor, self._mark = Throttle(self, 100, self._show), Throttle(self, 0, self._show_marks)
        self.map.stale.connect(self._advance)
        self.map.changed.connect(self._recolor)
        self.map.laid_out.connect(self._show_anew)
        self.map.progressed.connect(self._show_progress)
        workspace.changed.connect(self._recolor)
        workspace.filter_changed.connect(Throttle(self, 0, self._show_filter))
        workspace.selection_changed.connect(self._mark)
        self.canvas.clicked.connect(self._click)
        self.canvas.lassoed.connect(self._lasso)
        theme.watch(self, self._recolor)

    def showEvent(self, event: QShowEvent) -> None:
        self._advance()
        self._recolor()

    def _build(self) -> None:
        studio = self._studio
        self.canvas = canvas = MapCanvas(self._describe)
        self.legend = MapLegend(self._workspace)
        self.legend.setFixedWidth(_LEGEND_WIDTH)
        self.method = picker("Layout", "PCA is instant. t-SNE takes a few seconds, and parts clusters better.")
        self.method.addItems(["PCA", "t-SNE"])
        self.method.currentTextChanged.connect(self.map.set_method)
        self.mode = picker("Colour by")
        self.mode.addItems(MODES)
        self.mode.currentTextChanged.connect(lambda: self._show())
        self.backdrop = tool_button(
            "mdi6.layers-outline",
            "Show the model's own classes behind your objects",
            lambda: self.map.set_backdrop(self.backdrop.isChecked()),
            checkable=True,
            text="Classes",
        )
        tip = "Overlay rotated copies of the current object"
        self.turned = tool_button("mdi6.rotate-3d-variant", tip, self._show_marks, checkable=True, text="Rotations")
        menu = QMenu(self)
        menu.addAction("Map as PNG…", lambda: exports.export_png(studio, canvas.picture, canvas.view))
        menu.addAction("Map as SVG…", lambda: exports.export_svg(studio, canvas.picture, canvas.view))
        menu.addAction("Embeddings as NPZ…", lambda: exports.export_embeddings(studio))
        self._names = menu.addAction("Selected file names as CSV…", lambda: exports.export_names(studio))
        self.export = tool_button("mdi6.tray-arrow-up", "Export the map, the embeddings or the selection")
        self.export.setMenu(menu)
        self.export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.note = ElidedLabel(_HINT, "muted")
        self.label_box = LabelBox(studio)
        self.label_box.ended.connect(self._show_labels)
        controls = row(
            self.method,
            tool_button("mdi6.refresh", "Lay the map out again, for the objects that there are now", self.map.lay_out),
            label("Colour", "muted"),
            self.mode,
            self.backdrop,
            self.turned,
            None,
            self.note,
            self.label_box,
            tool_button("mdi6.fit-to-screen-outline", "Show the whole map (double-click)", canvas.fit),
            self.export,
        )
        legend = frame(row(self.legend), "panel", (6, 6, 6, 0))
        self.tools = frame(controls, margins=(12, 3, 6, 3))
        self.setLayout(body := row(canvas, legend, spacing=0))
        body.setStretchFactor(canvas, 1)

    def _show_anew(self) -> None:
        self._recolor.flush()
        self.canvas.fit()

    def _show(self) -> None:
        if not self.isVisible():
            return
        map = self.map
        self._ids = map.ids
        shown = categories(self._studio, self.mode.currentText(), map.ids)
        self.legend.show_categories(shown, map.ids, listed := self._listed())
        self.canvas.message = "" if map.ids else "Objects appear here once they are classified, alike ones together."
        self.backdrop.setChecked(bool(map.backdrop_names))
        self.export.setEnabled(bool(map.ids))
        with QSignalBlocker(self.method):
            self.method.setCurrentText(map.method)
        self._show_marks(
            MapPicture(map.places, shown, listed, backdrop=map.backdrop_places, backdrop_names=map.backdrop_names)
        )

    def _show_filter(self) -> None:
        if self.isVisible():
            self.legend.show_categories(self.canvas.picture.categories, self._ids, listed := self._listed())
            self._show_marks(replace(self.canvas.picture, listed=listed))

    def _listed(self) -> np.ndarray | None:
        workspace, rows = self._workspace, self.map.rows
        if not workspace.row_filter.filters:
            return None
        listed = np.zeros(len(rows), bool)
        passing = workspace.row_filter.passing(workspace, [workspace.entries[id] for id in rows])
        listed[[rows[entry.id] for entry in passing]] = True
        return listed

    def _show_marks(self, picture: MapPicture | None = None) -> None:
        """The selection and the rotated copies, which change more often than the colours."""
        if not self.isVisible():
            return
        if self._ids is not self.map.ids:
            self._show()
            return
        selected, rows, layout = self._workspace.selected, self.map.rows, self.map.layout
        current = self._workspace.current
        self.map.follow_rotations(current if self.turned.isChecked() and current in rows else None)
        rotated = self.map.rotated_copies
        copies = layout.place(rotated) if layout and rotated is not None else self.map.places[:0]
        chosen = np.array([rows[id] for id in selected if id in rows], int)
        self.canvas.show_picture(replace(picture or self.canvas.picture, selected=chosen, copies=copies))
        self._names.setEnabled(bool(selected))
        self.label_box.setVisible(lassoed := bool(selected) and self._workspace.row_filter.subset_title == _LASSO)
        self.note.setText(_spread(rotated) if rotated is not None else "" if lassoed else _HINT)

    def _show_progress(self, done: int, total: int) -> None:
        if total:
            self._progress = self._progress or self._studio.progress("t-SNE", lambda: self.map.set_method("PCA"))
            self._progress.update(done, total)
        elif self._progress:
            self._progress.finish()
            self._progress = None

    def _click(self, row: int, adding: bool) -> None:
        workspace = self._workspace
        if row >= 0:
            id = self._ids[row]
            if id in workspace.entries and not workspace.matches(id):
                workspace.set_subset(None)
            workspace.select(workspace.selected ^ {id} if adding else [id], id)
        elif not adding and workspace.subset is not None:
            workspace.set_subset(None)
            workspace.select([workspace.current or ""])

    def _lasso(self, rows: list[int], adding: bool) -> None:
        workspace = self._workspace
        ids = [*(workspace.selected if adding else ()), *(self._ids[row] for row in rows)]
        workspace.set_subset(ids or None, _LASSO)
        # Only what the table shows is selected, so a label never lands on an object that a search hides.
        workspace.select(workspace.listed() if ids else [workspace.current or ""])

    def _show_labels(self, given: bool) -> None:
        if given and self.mode.currentText() == PREDICTION and not self._workspace.override_title:
            self.mode.setCurrentText(LABEL)

    def _describe(self, row: int) -> tuple[QPixmap | None, list[str]]:
        if (entry := self._workspace.entries.get(self._ids[row])) is None:
            return None, []
        lines = [entry.name]
        if result := self._workspace.result(entry.id):
            lines.append(
                f"unsure ({result.label}?)" if result.unsure else f"{result.label} {percent(result.confidence)}"
            )
        return self._studio.thumbnail(entry.id), [*lines, f"Label: {entry.label}"] if entry.label else lines


def _spread(copies: np.ndarray) -> str:
    moved = float(np.linalg.norm(copies - copies.mean(0), axis=1).mean() / np.linalg.norm(copies.mean(0)))
    verdict = "all land on one dot" if moved < 0.01 else f"move the embedding by {moved:.0%}"
    return f"{len(copies)} rotations {verdict}"
