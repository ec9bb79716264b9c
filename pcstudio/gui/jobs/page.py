"""A drawer page of jobs: their list on the left, and on the right either one of them or the form for a new one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidgetItem,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from pcstudio.gui import theme
from pcstudio.gui.jobs.header import JobHeader
from pcstudio.gui.jobs.views import plain_list
from pcstudio.gui.jobs.watch import Watch, Watched
from pcstudio.gui.jobs.wording import share_done, standing
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import button, column, frame, plain_tip, row, tool_button

_PATH = Qt.ItemDataRole.UserRole


class JobsPage(QWidget):
    """Lists the jobs for which `lists` is true. `new` is the text of the button that opens the form."""

    def __init__(
        self,
        studio: Studio,
        new: str,
        lists: Callable[[Watched], bool],
        form: QWidget,
        view: QWidget,
        overview: QWidget | None = None,
    ):
        """`form` has a `started` event. `view` has `show_job`, which is called again whenever there is news, and
        `figures`. `overview` compares the jobs."""
        super().__init__()
        self.form, self.view, self.overview = form, view, overview
        self.watch = Watch.of(studio)
        self.current: Watched | None = None
        self.header = JobHeader(studio, view.figures)  # type: ignore[attr-defined]
        self._studio, self._lists = studio, lists
        self.list = plain_list("Jobs")
        self.list.setItemDelegate(_JobPainter(self.watch, self.list))
        # Not the current item, which a list sets by itself when it gains the focus.
        self.list.itemSelectionChanged.connect(self._picked)
        self._new = button(new, "mdi6.plus", self.new_job)
        self._new.setCheckable(True)
        follow = tool_button("mdi6.folder-open-outline", "Follow a job that was started elsewhere", self._follow)
        self._compare = tool_button("mdi6.table", "Compare the runs in a table", self.show_overview)
        self._compare.setCheckable(True)
        side = frame(column(row(self._new, self._compare, follow, spacing=2), self.list), margins=(8, 8, 4, 4))
        side.setFixedWidth(200)
        rule = QFrame(frameShape=QFrame.Shape.VLine)
        rule.setFixedWidth(1)
        theme.watch(rule, lambda: rule.setStyleSheet(f"color: {theme.colors().border}"))
        self._stack = QStackedWidget()
        self._stack.addWidget(form)
        self._stack.addWidget(frame(column(self.header, view, spacing=2), margins=(10, 6, 8, 4)))
        if overview:
            self._stack.addWidget(overview)
        else:
            self._compare.hide()
        self.setLayout(row(side, rule, self._stack, spacing=0))

        form.started.connect(lambda watched: self.show_job(watched.path))  # type: ignore[attr-defined]
        self.watch.listed.connect(self._fill)
        self.watch.changed.connect(self._changed)
        self._fill()
        if self.list.count():
            self.list.setCurrentRow(0)
        else:
            self.new_job()

    def new_job(self) -> QWidget:
        self._select(None)
        return self.form

    def show_overview(self) -> None:
        self._select(None, overview=True)

    def show_job(self, path: Path) -> None:
        self._select(self.watch.jobs.get(path))

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _picked(self) -> None:
        for item in self.list.selectedItems():
            self.show_job(Path(item.data(_PATH)))

    def _select(self, watched: Watched | None, overview: bool = False) -> None:
        self.current = watched
        self._fill()
        self._stack.setCurrentIndex(2 if overview else watched is not None)
        self._new.setChecked(watched is None and not overview)
        self._compare.setChecked(overview)
        self._refresh()

    def _refresh(self) -> None:
        if self.current and self.isVisible():
            self.header.show_job(self.current)
            self.view.show_job(self.current)  # type: ignore[attr-defined]

    def _changed(self, watched: Watched) -> None:
        if not watched.active:
            self._fill()
        self.list.viewport().update()
        self._refresh()

    def _fill(self) -> None:
        jobs = sorted(filter(self._lists, self.watch.jobs.values()), key=lambda job: job.started, reverse=True)
        if self.current and self.current.path not in self.watch.jobs:
            self._select(next(iter(jobs), None))
            return
        self.list.blockSignals(True)
        if [str(job.path) for job in jobs] != [self.list.item(at).data(_PATH) for at in range(self.list.count())]:
            self.list.clear()
            for job in jobs:
                item = QListWidgetItem(job.name, self.list)
                item.setData(_PATH, str(job.path))
                item.setToolTip(plain_tip(job.name))
        self.list.setCurrentRow(jobs.index(self.current) if self.current in jobs else -1)
        if self.current not in jobs:
            self.list.clearSelection()
        self.list.blockSignals(False)

    def _follow(self) -> None:
        if folder := self._studio.ask_folder("Open a run, an evaluation or a study"):
            self.watch.attempt(lambda: self.show_job(self.watch.follow(folder.absolute()).path))


class _JobPainter(QStyledItemDelegate):
    def __init__(self, watch: Watch, parent: QWidget) -> None:
        super().__init__(parent)
        self._watch = watch

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(1, 2 * option.fontMetrics.height() + 14)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        if not (watched := self._watch.jobs.get(Path(index.data(_PATH)))):
            return
        colors, metrics, area = theme.colors(), option.fontMetrics, option.rect.adjusted(7, 5, -6, -4)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.selection))
            painter.drawRoundedRect(option.rect, 5, 5)
        words, role = standing(watched)
        for line, (text, color) in enumerate(((watched.name, colors.text), (words, getattr(colors, role)))):
            painter.setPen(QColor(color))
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area.left(), area.top() + line * metrics.height() + metrics.ascent(), elided)
        if watched.status == "running":
            bar = QRect(area.left(), area.bottom() - 1, area.width(), 2)
            painter.fillRect(bar, QColor(colors.border))
            bar.setWidth(round(area.width() * share_done(watched)))
            painter.fillRect(bar, QColor(colors.accent))
        painter.restore()
