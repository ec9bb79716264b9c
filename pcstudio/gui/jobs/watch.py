"""The jobs that a window knows of, followed whether or not their pages are open."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QFile, QTimer

from pcstudio.errors import PcstudioError
from pcstudio.gui.drawer import Dock
from pcstudio.gui.jobs import open_page
from pcstudio.gui.studio import Studio
from pcstudio.jobs.folder import Job, JobFolder, free_path, runs_folder
from pcstudio.jobs.follower import Follower
from pcstudio.settings.job import JOB_FILE
from pcstudio.workspace.signal import Signal

_ELSEWHERE = "followed jobs"
_TOLD = "job told:"
_READING_SECONDS = 0.05


class Watched(Follower):
    """A job's folder, with its description and all that its events have said so far."""

    def __init__(self, path: Path) -> None:
        super().__init__(JobFolder(path))
        self.path, self.name = self.folder.path, path.name
        self.job: Job | None = None
        self.damage = ""
        """Why the job's own description cannot be read."""
        self.reread()

    def reread(self) -> None:
        try:
            self.job, self.damage = self.folder.job(), ""
        except PcstudioError as error:
            self.job, self.damage = None, str(error)

    @property
    def kind(self) -> str:
        return self.job.kind if self.job else "train"


class Watch(QTimer):
    """Polls running jobs twice a second, and looks for new ones now and then. `of` gives the window's own."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.window, interval=500)
        self.jobs: dict[Path, Watched] = {}
        self.changed: Signal[[Watched]] = Signal()
        self.listed: Signal[[]] = Signal()
        self.ended: Signal[[Watched]] = Signal()
        """Once for each end, even one that came while the window was closed."""
        self._studio = studio
        self._ticks = 0
        self.timeout.connect(self._tick)
        self.start()

    @classmethod
    def of(cls, studio: Studio) -> "Watch":
        return studio.window.findChild(cls) or cls(studio)

    def launch(self, name: str, job: Job) -> Watched:
        folder = JobFolder.create(free_path(runs_folder(), name), job)
        folder.launch()
        return self._adopt(folder.path)

    def follow(self, path: Path) -> Watched:
        """A job that was started elsewhere, perhaps on another machine."""
        JobFolder(path).job()
        if path.parent != runs_folder().absolute():
            self._remember({*self._elsewhere(), str(path)})
        return self.jobs.get(path) or self._adopt(path)

    def owns(self, watched: Watched) -> bool:
        return str(watched.path) not in self._elsewhere()

    def remove(self, watched: Watched) -> None:
        """One of the window's own goes to the trash; any other is only forgotten."""
        if not self.owns(watched):
            self._remember(set(self._elsewhere()) - {str(watched.path)})
        elif not QFile(str(watched.path)).moveToTrash():
            raise PcstudioError(f"{watched.path} could not be moved to the trash")
        del self.jobs[watched.path]
        self.listed.emit()

    def badge(self, dock: Dock, counts: Callable[[Watched], bool]) -> None:
        """Keeps the number of jobs under way on the dock's button."""

        def count(*_: object) -> None:
            dock.set_badge(str(sum(job.active and counts(job) for job in self.jobs.values()) or ""))

        self.changed.connect(count)
        self.listed.connect(count)

    def announce(self, watched: Watched, page: str) -> None:
        """Says how a job ended, unless the user is looking at it."""
        dock = self._studio.drawer.docks[page]
        if not (dock.is_open and getattr(dock.widget, "current", None) is watched):
            show = "Show", lambda: open_page(self._studio, page).show_job(watched.path)
            outcome = {"finished": "has finished", "failed": "has failed"}.get(watched.status, "was interrupted")
            self._studio.notify(f"{watched.name} {outcome}.", error=watched.status != "finished", action=show)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (PcstudioError, OSError) as error:
            self._studio.notify(str(error), error=True)

    def poll(self, watched: Watched) -> None:
        before = watched.status
        if watched.poll():
            if watched.status != before:
                watched.reread()
            self.changed.emit(watched)
            self._tell(watched)

    def _elsewhere(self) -> list[str]:
        return list(self._studio.workspace.setting(_ELSEWHERE, []))

    def _remember(self, paths: set[str]) -> None:
        self._studio.workspace.set_setting(_ELSEWHERE, sorted(paths))

    def _adopt(self, path: Path) -> Watched:
        watched = self.jobs[path] = Watched(path)
        self.listed.emit()
        self._tell(watched)
        return watched

    def _tell(self, watched: Watched) -> None:
        key, workspace = f"{_TOLD}{watched.path}", self._studio.workspace
        ended = watched.job and watched.status in ("finished", "stopped", "failed", "interrupted")
        if ended and watched.started and workspace.setting(key) != watched.state.time:
            workspace.set_setting(key, watched.state.time)
            self.ended.emit(watched)

    def _tick(self) -> None:
        resting, self._ticks = self._ticks % 8 != 0, self._ticks + 1
        for watched in list(self.jobs.values()):
            if watched.active or not resting:
                self.poll(watched)
        if resting:
            return
        files = [*runs_folder().absolute().glob(f"*/{JOB_FILE}"), *(Path(path, JOB_FILE) for path in self._elsewhere())]
        found = {file.parent for file in files if file.is_file()}
        if gone := self.jobs.keys() - found:
            self.jobs = {path: watched for path, watched in self.jobs.items() if path not in gone}
            self.listed.emit()
        deadline = time.monotonic() + _READING_SECONDS
        for path in found - self.jobs.keys():
            if time.monotonic() > deadline:
                self._ticks = 0
                break
            self._adopt(path)
