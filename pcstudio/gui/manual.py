"""The manual: the pages of docs/, in a window of their own."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from pcstudio.gui.widgets import column, row
from pcstudio.settings.paths import MANUAL

_FIRST = ("window", "scenes", "outdoors", "teach", "training", "evaluation", "formats", "models", "cli", "tour")
_PICTURE_WIDTH = 680


class Manual(QDialog):
    """A list of the pages beside the open one. Enter in the search box finds the next match, on any page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual – pcstudio")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.pages = sorted(MANUAL.glob("*.md"), key=lambda page: ((*_FIRST, page.stem).index(page.stem), page.stem))
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.contents = QListWidget()
        self.contents.addItems([page.read_text("utf-8").partition("\n")[0].lstrip("# ") for page in self.pages])
        self.contents.setSpacing(2)
        self.text = QTextBrowser(openLinks=False)
        self.text.document().setDocumentMargin(18)
        self.contents.currentRowChanged.connect(self._show)
        self.text.anchorClicked.connect(self._follow)
        self.search.returnPressed.connect(self._find)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        for widget in (self.search, self.contents):
            widget.setFixedWidth(220)
        self.setLayout(layout := row(column(self.search, self.contents), self.text, spacing=10))
        layout.setContentsMargins(10, 10, 10, 10)
        self.resize(1020, 660)
        self.contents.setCurrentRow(0)

    def _show(self, number: int) -> None:
        self.text.setSource(QUrl.fromLocalFile(self.pages[number]), QTextDocument.ResourceType.MarkdownResource)
        document = self.text.document()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setCellPadding(4)
                style.setBorder(0)
                style.setTopMargin(8)
                style.setBottomMargin(8)
                table.setFormat(style)
        cursor, width = QTextCursor(document), round(_PICTURE_WIDTH * self.devicePixelRatioF())
        while not (cursor := document.find("\ufffc", cursor)).isNull():  # The character that stands for a picture.
            if (picture := cursor.charFormat().toImageFormat()).isValid():
                # Qt's own scaling would drop lines of pixels.
                smooth = QImage(MANUAL / picture.name()).scaledToWidth(
                    width, Qt.TransformationMode.SmoothTransformation
                )
                document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), smooth)
                picture.setWidth(_PICTURE_WIDTH)
                cursor.setCharFormat(picture)

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        if (page := MANUAL / Path(link.path()).name) in self.pages:
            self.contents.setCurrentRow(self.pages.index(page))
        block = self.text.document().begin()
        while link.fragment() and block.isValid():
            if block.blockFormat().headingLevel() and _letters(block.text()) == _letters(link.fragment()):
                top = self.text.document().documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(round(top))
                break
            block = block.next()

    def _find(self) -> None:
        words, count = self.search.text(), len(self.pages)
        if words and not self.text.find(words):
            later = ((self.contents.currentRow() + step) % count for step in range(1, count + 1))
            for number in (at for at in later if words.casefold() in self.pages[at].read_text("utf-8").casefold()):
                self.contents.setCurrentRow(number)
                self.text.moveCursor(QTextCursor.MoveOperation.Start)
                if self.text.find(words):
                    break


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
