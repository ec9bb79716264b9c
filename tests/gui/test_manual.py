from PySide6.QtCore import QUrl

from pcstudio.gui.manual import Manual


def test_the_manual_follows_links_and_searches_every_page(qtbot):
    qtbot.addWidget(manual := Manual(None))
    manual.show()
    assert manual.text.toPlainText().startswith("The window")
    manual.text.anchorClicked.emit(QUrl("teach.md#the-map"))
    assert manual.text.toPlainText().startswith("Teach") and manual.text.verticalScrollBar().value() > 0
    qtbot.keyClicks(manual.search, "has_normals\r")
    assert (manual.contents.currentItem().text(), manual.text.textCursor().selectedText()) == (
        "Command line",
        "has_normals",
    )
