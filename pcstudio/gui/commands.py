"""The window's own commands, with their menus, their keys and their places on the toolbar."""

from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from pcstudio.gui import theme
from pcstudio.gui.help import show_help
from pcstudio.gui.manual import Manual
from pcstudio.gui.side.labels import KEYS, Labels
from pcstudio.gui.side.panel import SidePanel
from pcstudio.gui.stage.panel import StagePanel
from pcstudio.gui.studio import Studio
from pcstudio.gui.table.panel import TablePanel
from pcstudio.gui.viewport.camera import STANDARD_VIEWS
from pcstudio.gui.viewport.panes import TABS
from pcstudio.gui.widgets import frame, label, plain_caption, row
from pcstudio.workspace.folder_labels import label_from_folders

_VIEW_KEYS = {"Three-quarter": "Shift+Q", "Top": "Shift+T", "Front": "Shift+F", "Side": "Shift+S"}


def add_file_commands(studio: Studio, pickers: dict[str, QWidget]) -> None:
    """The File and Help menus, and the toolbar's left end with these titled pickers."""
    menus, entries = studio.menus, studio.workspace.entries
    add, bar, end = partial(menus.add, menus.file), menus.toolbar, menus.tools_end
    bar.insertAction(end, add("Open…", studio.open_files, "Ctrl+O", "mdi6.file-outline"))
    bar.insertAction(end, add("Open folder…", studio.open_folder, "Ctrl+Shift+O", "mdi6.folder-outline"))
    add("Open the examples", studio.open_examples)
    add("Find missing files…", studio.find_folder, enabled=lambda: any(entry.missing for entry in entries.values()))
    menus.file.addSeparator()
    menus.file.addMenu(menus.export)
    menus.file.addSeparator()
    add("Quit", studio.window.close, "Ctrl+Q")
    bar.insertSeparator(end)
    for title, picker in pickers.items():
        bar.insertWidget(end, frame(row(label(title, "muted"), picker), margins=(5, 0, 5, 0)))
    bar.insertSeparator(end)
    menus.add(menus.help, "Manual", lambda: Manual(studio.window).show(), "Shift+F1")
    menus.add(menus.help, "Mouse and keys", lambda: show_help(studio.window), "F1")
    menus.add(menus.help, "About", lambda: studio.notify(f"pcstudio {version('pcstudio')}"))


def add_edit_commands(studio: Studio, objects: TablePanel, labels: Labels) -> None:
    """The Edit menu, the table's own menu, and the labels' keys."""
    menus, workspace, history, table = studio.menus, studio.workspace, studio.workspace.history, objects.table
    add = partial(menus.add, menus.edit)
    undo = add("Undo", history.undo, QKeySequence.StandardKey.Undo, enabled=lambda: history.undo_text)
    redo = add("Redo", history.redo, QKeySequence.StandardKey.Redo, enabled=lambda: history.redo_text)

    def name_steps() -> None:
        for action, verb, text in ((undo, "Undo", history.undo_text), (redo, "Redo", history.redo_text)):
            action.setText(plain_caption(f"{verb} {text[:1].lower()}{text[1:]}".strip()))

    def pop_up(place: QPoint) -> None:
        if workspace.selected:
            menus.row.popup(table.viewport().mapToGlobal(place))

    history.changed.connect(name_steps)
    menus.edit.addSeparator()
    add("Search", objects.start_search, "Ctrl+F")
    add("Select all", table.selectAll, "Ctrl+A")
    add("Label all by their folders' names", partial(label_from_folders, studio.session))
    add("Remove all", lambda: workspace.discard(list(workspace.entries)))
    menus.edit.addSeparator()
    for text, callback, keys in (
        ("Accept the answer, and go to the next unsure", table.accept, "A"),
        ("Label…", labels.start_typing, "L"),
        ("Label by folder's name", lambda: label_from_folders(studio.session, workspace.selected), ""),
        ("Clear label", lambda: labels.give("", workspace.selected), "Backspace"),
        ("Read again", lambda: workspace.invalidate(list(workspace.selected)), "F5"),
        ("Remove from the table", table.discard_selected, "Del"),
    ):
        menus.add_row_action(text, callback, lambda: workspace.selected, keys)
    table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    table.customContextMenuRequested.connect(pop_up)
    for number in range(KEYS):
        QShortcut(QKeySequence(str(number + 1)), studio.window, partial(labels.press, number))


def add_view_commands(studio: Studio, stage: StagePanel, side: SidePanel) -> None:
    """The View and Object menus."""
    menus, viewport, inspection = studio.menus, studio.viewport, studio.inspection
    add = partial(menus.add, menus.view)
    for number, tab in enumerate(TABS, 1):
        add(tab, partial(viewport.set_tab, tab), f"Ctrl+{number}")
    menus.view.addSeparator()
    add("Fit", viewport.view.fit, "F")
    views = menus.view.addMenu("Look from")
    for name in STANDARD_VIEWS:
        menus.add(views, name, partial(viewport.view.look_from, name), _VIEW_KEYS.get(name, ""))
    add("Next colouring", viewport.next_coloring, "C")
    for text, keys, step in (("Larger points", "]", 1), ("Smaller points", "[", -1)):
        add(text, partial(stage.grow_points, step), keys)
    add("Eye-dome lighting on or off", lambda: stage.set_lit(not viewport.view.lit), "E")
    menus.view.addSeparator()
    themes, group = menus.view.addMenu("Theme"), QActionGroup(studio.window)

    def pick(choice: str) -> None:
        studio.workspace.set_setting("theme", choice)
        theme.apply(choice)

    for choice in theme.CHOICES:
        action = group.addAction(menus.add(themes, choice, partial(pick, choice)))
        action.setCheckable(True)
        action.setChecked(choice == studio.workspace.setting("theme", "System"))
    menus.view.addMenu(studio.status.device.menu())
    menus.view.addSeparator()
    for text, callback, keys in (
        ("Random rotation", stage.controls.rotate, "R"),
        ("Stand upright", inspection.stand_upright, "U"),
        ("Reset", inspection.reset, "0"),
        ("Test rotations", side.rotations.test.toggle, "T"),
    ):
        menus.add(menus.object, text, callback, keys, enabled=lambda: inspection.subject)
