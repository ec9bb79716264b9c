"""The whole program, from its command to its exit status."""

import json
import os
import subprocess
import sys

import psutil
import pytest

DRIVER = """
import json, sys
import numpy as np
from pcstudio import cli
from pcstudio.gui.window import Window
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

def steps(studio):
    window, view, seen = studio.window, studio.viewport.view, {}

    def look(name):
        studio.viewport.refresh()
        image = view.canvas.grabFramebuffer()
        pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)
        rows, columns = np.nonzero((pixels != pixels[0, 0]).any(axis=2))
        seen[name] = [len(rows), int(np.ptp(rows)), int(np.ptp(columns)), window.side.answer.headline.text()]

    yield lambda: view.canvas and not view.canvas.isHidden()
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(sys.argv[1])])
    how = Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier
    QApplication.sendEvent(window.stage.welcome, QDragEnterEvent(QPointF(50, 50), *how))
    QApplication.sendEvent(window.stage.welcome, QDropEvent(QPointF(50, 50), *how))
    yield lambda: studio.inspection.outcome and view.panes and view.isVisible()
    look("original")
    window.stage.controls.rotate_button.click()
    yield lambda: studio.inspection.outcome.result
    look("rotated")
    window.stage.tabs["Aligned"].click()
    look("aligned")
    seen.update(title=window.windowTitle(), pid=studio.session.client.pid, torch="torch" in sys.modules)
    print(json.dumps(seen))
    window.close()

def start(window, paths, start=Window.start):
    def step(script=steps(window.studio), ready=[lambda: True]):
        if ready[0]():
            ready[0] = next(script, lambda: False)

    start(window, paths)
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), QApplication.exit(3))
    QTimer(window, interval=10, timeout=step).start()

Window.start = start
sys.exit(cli.run([]))
"""


def test_a_drop_is_classified_rotated_and_aligned_and_the_program_exits_cleanly(qapp, example):
    ended = subprocess.run([sys.executable, "-c", DRIVER, example("bottle")], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    seen = json.loads(ended.stdout)
    for covered, _, _, label in (seen["original"], seen["rotated"], seen["aligned"]):
        assert covered > 2000
        assert label == "bottle"
    assert seen["rotated"] != seen["original"]
    assert seen["original"][1] > 2 * seen["original"][2], "it stands"
    assert seen["aligned"][2] > seen["aligned"][1], "it lies along x"
    assert seen["title"].endswith("pcstudio")
    assert not seen["torch"]
    assert not psutil.pid_exists(seen["pid"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_a_message_and_not_an_abort():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    ended = subprocess.run([sys.executable, "-m", "pcstudio"], env=environment, capture_output=True, text=True)
    assert (ended.returncode, "no display" in ended.stderr) == (1, True)
