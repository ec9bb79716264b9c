"""The File menu's commands for projects."""

from functools import partial
from pathlib import Path

from pcstudio.errors import UsageError
from pcstudio.formats.folders import PROJECT_SUFFIX
from pcstudio.gui.studio import Studio
from pcstudio.gui.widgets import plain_caption
from pcstudio.workspace import projects


class ProjectCommands:
    """Each ends in `Studio.project_requested`, which replaces the window."""

    def __init__(self, studio: Studio) -> None:
        self._studio, menus = studio, studio.menus
        menus.add(menus.file, "New project…", self.new, "Ctrl+N")
        menus.add(menus.file, "Open project…", self.open)
        self.recent = menus.file.addMenu("Recent projects")
        menus.file.aboutToShow.connect(self._list_recent)
        menus.add(menus.file, "Save project as…", self.save_as, "Ctrl+Shift+S")
        menus.file.addSeparator()

    def new(self) -> None:
        """An empty one."""
        if folder := self._ask_new("New project"):
            self._studio.project_requested.emit(folder)

    def open(self) -> None:
        """Asks for its folder."""
        if (folder := self._studio.ask_folder("Open a project")) and projects.is_project(folder):
            self._studio.project_requested.emit(folder)
        elif folder:
            self._studio.notify(f"{folder} is no project. A project's folder ends in {PROJECT_SUFFIX}.", error=True)

    def save_as(self) -> None:
        """Carries on in a copy."""
        studio = self._studio
        if not (folder := self._ask_new("Save the project as")):
            return
        studio.workspace.set_setting("current", studio.workspace.current)
        if studio.workspace.flush():
            # On this thread, so that no label can be given that the copy would lack.
            try:
                projects.copy_project(studio.workspace.folder, folder)
            except (UsageError, OSError) as error:
                studio.notify(str(error), error=True)
            else:
                studio.project_requested.emit(folder)
        else:
            studio.notify("The project cannot be copied while its latest changes are not saved.", error=True)

    def _ask_new(self, title: str) -> Path | None:
        if path := self._studio.ask_save_path(title, f"project{PROJECT_SUFFIX}", f"Project (*{PROJECT_SUFFIX})"):
            try:
                projects.require_new(path := path.with_name(path.name.removesuffix(PROJECT_SUFFIX) + PROJECT_SUFFIX))
            except UsageError as error:
                self._studio.notify(str(error), error=True)
                return None
        return path

    def _list_recent(self) -> None:
        self.recent.clear()
        for folder in projects.recent_projects(self._studio.workspace):
            text = plain_caption(projects.title_of(folder))
            self.recent.addAction(text, partial(self._studio.project_requested.emit, folder))
        self.recent.setEnabled(not self.recent.isEmpty())
