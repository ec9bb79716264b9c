"""The map as a picture, the embeddings as arrays, and the names of the selected files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from pcstudio.formats.output import atomic_write
from pcstudio.formats.table import write_csv
from pcstudio.gui.embedding.drawing import LEGEND_STEP, MARGIN, MapExtent, MapPicture, paint_legend, paint_map
from pcstudio.gui.studio import Studio

_WIDTH, _HEIGHT, _LEGEND_WIDTH = 900, 640, 200
_PNG_SCALE = 2


def export_png(studio: Studio, picture: MapPicture, view: MapExtent) -> None:
    """Asks for a file, and saves the map with its legend at twice the screen's resolution."""
    if path := studio.ask_save_path("Export the map", "embedding.png", "PNG (*.png)"):
        image = QImage(_page(picture).size().toSize() * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        _paint(image, picture, view)
        image.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
        _write_buffer(studio, path, buffer)


def export_svg(studio: Studio, picture: MapPicture, view: MapExtent) -> None:
    """Asks for a file, and saves the map with its legend as vectors."""
    if path := studio.ask_save_path("Export the map", "embedding.svg", "SVG (*.svg)"):
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer := QBuffer())
        svg.setTitle("Embeddings")
        svg.setResolution(studio.window.logicalDpiY())
        svg.setSize(_page(picture).size().toSize())
        svg.setViewBox(_page(picture))
        _paint(svg, picture, view)
        _write_buffer(studio, path, buffer)


def export_embeddings(studio: Studio) -> None:
    """Asks for a file, and saves every object's embedding with its name, label and class."""
    from pcstudio.tasks.results import save_embeddings

    workspace = studio.workspace
    if not (path := studio.ask_save_path("Export the embeddings", "embeddings.npz", "NumPy archive (*.npz)")):
        return
    ids, embeddings = workspace.embeddings()
    entries, results = [workspace.entries[id] for id in ids], [workspace.result(id) for id in ids]
    columns = [e.source.path for e in entries], [e.name for e in entries], [e.label for e in entries]
    save = partial(
        save_embeddings, path, workspace.model, embeddings, *columns, [r.label if r else "" for r in results]
    )
    studio.session.background(save, lambda _: studio.notify(f"Saved {path}"), wait=True)


def export_names(studio: Studio) -> None:
    """Asks for a file, and lists the selected objects in it."""
    workspace = studio.workspace
    if path := studio.ask_save_path("Export the selected files' names", "selected.csv", "CSV (*.csv)"):
        rows = [(entry.source.path, entry.name) for id, entry in workspace.entries.items() if id in workspace.selected]
        _write(studio, path, lambda draft: write_csv(draft, ("file", "name"), rows))


def _page(picture: MapPicture) -> QRectF:
    return QRectF(0, 0, _WIDTH + _LEGEND_WIDTH, max(_HEIGHT, 2 * MARGIN + LEGEND_STEP * len(picture.categories)))


def _paint(device: QPaintDevice, picture: MapPicture, view: MapExtent) -> None:
    page = _page(picture)
    with QPainter(device) as painter:
        paint_map(painter, page.adjusted(0, 0, -_LEGEND_WIDTH, 0), picture, view)
        paint_legend(painter, page.adjusted(_WIDTH, 0, 0, 0), picture.categories)


def _write_buffer(studio: Studio, path: Path, buffer: QBuffer) -> None:
    data = bytes(buffer.data().data())
    _write(studio, path, lambda draft: draft.write_bytes(data))


def _write(studio: Studio, path: Path, write: Callable[[Path], object]) -> None:
    def work() -> None:
        with atomic_write(path) as draft:
            write(draft)

    studio.session.background(work, lambda _: studio.notify(f"Saved {path}"), wait=True)
