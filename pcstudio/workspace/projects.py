"""Projects: a workspace in a folder of the user's choosing. The one in pcstudio's data folder is the first."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from pcstudio.errors import UsageError
from pcstudio.formats.folders import PROJECT_SUFFIX
from pcstudio.formats.output import draft_folder, move_into_place
from pcstudio.inference.client import Client
from pcstudio.settings.paths import data_folder
from pcstudio.workspace import cache, store
from pcstudio.workspace.session import Session
from pcstudio.workspace.state import Workspace

_RECENT = "recent projects"
_MOST_RECENT = 8


def first_project() -> Path:
    """Its settings also hold what belongs to no project, such as the theme."""
    return data_folder() / "workspace"


def is_project(path: Path) -> bool:
    """Whether a workspace is saved in this folder."""
    return (path / store.FILE).is_file()


def title_of(folder: Path) -> str:
    """For menus and the window's title."""
    return "First project" if folder == first_project() else folder.name.removesuffix(PROJECT_SUFFIX)


def recent_projects(workspace: Workspace) -> list[Path]:
    """The others that are still there, the last used first."""
    folders = dict.fromkeys([*map(Path, workspace.setting(_RECENT, [])), first_project()])
    return [folder for folder in folders if folder != workspace.folder and is_project(folder)]


def open_project(folder: Path | None, client: Client) -> Session:
    """Makes it if it is not there. None opens the last used one."""
    with closing(store.Store(first_project(), lambda text: None, settings_only=True)) as preferences:
        recent = preferences.settings.get(_RECENT, [])
    folder = folder.absolute() if folder else next(filter(is_project, map(Path, recent[:1])), first_project())
    workspace = Workspace(folder, None if folder == first_project() else first_project())
    workspace.set_setting(_RECENT, list(dict.fromkeys([str(folder), *recent]))[:_MOST_RECENT])
    return Session(workspace, client)


def require_new(folder: Path) -> None:
    """A project overwrites nothing."""
    if folder.exists():
        raise UsageError(f"{folder} already exists, and is left as it is: give the project a new name")


def copy_project(original: Path, folder: Path) -> None:
    """All of it or nothing. The user's files stay where they are."""
    require_new(folder)
    with draft_folder(folder.parent) as drafts:
        (draft := drafts / folder.name).mkdir()
        if (original / store.RECORDS).is_dir():
            shutil.copytree(original / store.RECORDS, draft / store.RECORDS)
        try:
            for name in (cache.FILE, store.FILE):
                with closing(sqlite3.connect(original / name)) as old, closing(sqlite3.connect(draft / name)) as new:
                    old.backup(new)
        except sqlite3.Error as error:
            raise UsageError(f"{folder} could not be written: {error}") from None
        with closing(store.Store(draft, lambda text: None, settings_only=True)) as copy:
            copy.save_setting("location", str(folder.absolute()))
        move_into_place(draft, folder)
