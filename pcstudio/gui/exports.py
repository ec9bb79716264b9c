"""The window's own exports: the table, the cloud on screen, its views and a screenshot."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage

from pcstudio.formats.output import atomic_write, safe_name
from pcstudio.formats.table import write_csv
from pcstudio.gui.inking import view_sheet
from pcstudio.gui.picture_size import DOTS_AN_INCH, PictureSizeDialog
from pcstudio.gui.studio import Studio
from pcstudio.gui.viewport.panes import ALIGNED, ORIGINAL, REBUILT, ROTATED
from pcstudio.inference.replies import Rebuilt
from pcstudio.workspace.export import HEADER, export_cloud, export_views, table_rows
from pcstudio.workspace.wording import counted

_PNG = "PNG (*.png)"


class Exports:
    """Adds them to the Export menu. Each asks for its file first."""

    def __init__(self, studio: Studio) -> None:
        self._studio, workspace = studio, studio.workspace
        studio.menus.add_export("Table as CSV…", self.table, enabled=lambda: bool(workspace.entries), keys="Ctrl+E")
        studio.menus.add_export("Filtered rows as CSV…", self.listed_rows, enabled=lambda: workspace.row_filter.filters)
        studio.menus.add_export(
            "Cloud on screen as PLY…", self.cloud, enabled=lambda: studio.viewport.shown is not None
        )
        studio.menus.add_export("Views as PNG…", self.views, enabled=lambda: studio.inspection.outcome is not None)
        studio.menus.add_export(
            "Screenshot as PNG…", self.screenshot, enabled=lambda: studio.viewport.shown is not None
        )
        studio.menus.add_export(
            "3D view at any size as PNG…", self.large_picture, enabled=lambda: studio.viewport.shown is not None
        )

    def table(self) -> None:
        self._write_table(lambda: list(self._studio.workspace.entries))

    def listed_rows(self) -> None:
        self._write_table(self._studio.workspace.listed)

    def cloud(self) -> None:
        """Of the side-by-side and neighbour tabs, the rotated cloud is the one that is saved."""
        studio, inspection = self._studio, self._studio.inspection
        if (shown := inspection.shown) is None:
            return
        tab = studio.viewport.showing if studio.viewport.showing in (ORIGINAL, ALIGNED, REBUILT) else ROTATED
        outcome, rebuilt = inspection.outcome, inspection.rebuilt(ask=False)
        rotation, points = np.eye(3), None
        if tab != ORIGINAL:
            if outcome is None or (tab == REBUILT and rebuilt is None):
                studio.notify("This cloud is still being worked out. Try again in a moment.")
                return
            rotation = outcome.perturbation.rotation if tab == ROTATED else outcome.aligning
            points = (
                rebuilt.points
                if tab == REBUILT and rebuilt
                else outcome.points
                if outcome.perturbation.damages
                else None
            )
        if path := studio.ask_save_path("Export the cloud", self._name(f"{tab.lower()}.ply"), "PLY (*.ply)"):
            export_cloud(studio.session, shown, path, rotation, points)

    def views(self) -> None:
        studio, inspection = self._studio, self._studio.inspection
        if (outcome := inspection.outcome) is None or inspection.subject is None:
            return

        def write(rebuilt: Rebuilt) -> None:
            assert path
            self._write_picture(path, view_sheet(outcome.projected, rebuilt.generated))

        if path := studio.ask_save_path("Export the views", self._name("views.png"), _PNG):
            export_views(studio.session, inspection, path, write)

    def screenshot(self) -> None:
        if path := self._studio.ask_save_path("Save a screenshot", self._name("screenshot.png"), _PNG):
            self._write_picture(path, self._studio.viewport.view.picture())

    def large_picture(self) -> None:
        studio, view = self._studio, self._studio.viewport.view
        dialog = PictureSizeDialog(studio.window, view.size())
        if dialog.exec() and (path := studio.ask_save_path("Save the 3D view", self._name("view.png"), _PNG)):
            image = view.picture_of(dialog.chosen)
            image.setDotsPerMeterX(dots := round(DOTS_AN_INCH / 0.0254))
            image.setDotsPerMeterY(dots)
            self._write_picture(path, image)
        dialog.deleteLater()

    def _name(self, ending: str) -> str:
        shown = self._studio.viewport.shown
        stem = Path(safe_name(self._studio.workspace.entries[shown.id].name)).stem if shown else "pcstudio"
        return f"{stem}-{ending}"

    def _write_table(self, ids: Callable[[], list[str]]) -> None:
        studio = self._studio
        if path := studio.ask_save_path("Export the table", "classes.csv", "CSV (*.csv)"):
            rows = table_rows(studio.workspace, ids())
            saved = f"Saved {counted(len(rows), 'row')} to {path}"
            studio.session.background(lambda: write_csv(path, HEADER, rows), lambda _: studio.notify(saved), wait=True)

    def _write_picture(self, path: Path, image: QImage) -> None:
        def write() -> None:
            with atomic_write(path) as draft:
                if not image.save(str(draft), "PNG"):  # type: ignore[call-overload]
                    raise OSError(f"{path} cannot be written")

        self._studio.session.background(write, lambda _: self._studio.notify(f"Saved {path}"), wait=True)
