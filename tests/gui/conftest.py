"""A real window on a real inference process, which the tests share because it takes seconds to start."""

import os
import sys

import numpy as np
import pytest

os.environ["QT_API"] = "pyside6"

from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication

from pcstudio.gui.app import application
from pcstudio.gui.window import Window
from pcstudio.inference.client import Client
from pcstudio.settings.paths import RESOURCES, data_folder
from pcstudio.workspace.session import Session
from pcstudio.workspace.state import Workspace


@pytest.fixture(scope="session")
def qapp():
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        pytest.fail("the window's tests need a display: run them under xvfb-run", pytrace=False)
    interval = sys.getswitchinterval()
    app = application()
    sys.setswitchinterval(interval)
    return app


@pytest.fixture(scope="session")
def client():
    shared_process = Client()
    yield shared_process
    shared_process.close()


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


@pytest.fixture
def open_studio(qtbot, client, home, wait):
    """Close one window before opening the next: they share the inference process."""
    opened = []

    def open_one(*paths):
        opened.append(studio := Window(Session(Workspace(data_folder() / "workspace"), client)).studio)
        studio.window.start(list(paths))
        wait(lambda: (canvas := studio.viewport.view.canvas) and not canvas.isHidden())
        studio.window.activateWindow()
        return studio

    yield open_one
    for studio in opened:
        wait(lambda: not studio.session.writes.active)  # noqa: B023 (or the window would refuse to close)
        studio.window.close()
        studio.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def studio(open_studio):
    return open_studio()


@pytest.fixture
def drop(wait):
    def drop_on(studio, *paths, on=None):
        """Drops on the 3D view, or on the widget given, and gives the new objects' ids once all are classified."""
        before = set(studio.workspace.entries)
        target, data = on or studio.viewport.view, QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(target, QDragEnterEvent(QPointF(target.rect().center()), *how))
        QApplication.sendEvent(target, QDropEvent(QPointF(target.rect().center()), *how))
        wait(lambda: not studio.session.busy)
        return [id for id in studio.workspace.entries if id not in before]

    return drop_on


@pytest.fixture
def example():
    return lambda name: RESOURCES / "examples" / f"{name}.ply"


@pytest.fixture
def pixels():
    def drawn(studio):
        """What the 3D view holds, as (height, width, 3), and a mask of all that is not its background."""
        studio.viewport.refresh()
        image = studio.viewport.view.canvas.grabFramebuffer().convertToFormat(QImage.Format.Format_RGBA8888)
        rgb = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
        return rgb, abs(rgb - rgb[0, 0]).sum(axis=2) > 30

    return drawn
