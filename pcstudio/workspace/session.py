"""Keeps a workspace up to date: opens files, has them classified, and notices when they change or move."""

import contextlib
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from pcstudio.errors import ModelError, PcstudioError, ReadError
from pcstudio.inference.client import Client
from pcstudio.inference.replies import Row
from pcstudio.inference.source import Source, Stamp, stamp_of
from pcstudio.workspace.classifier import Classifier
from pcstudio.workspace.collection import Ids
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.relocation import relocations, taken_along
from pcstudio.workspace.signal import Signal
from pcstudio.workspace.state import Workspace
from pcstudio.workspace.wording import counted
from pcstudio.workspace.writes import Writes

DEVICE = "device"
"""The setting that holds where the networks run."""
MAX_OBJECTS = 500_000
_STEP = 500
_SLICE_SECONDS = 0.02
_SPLIT_NAMES = frozenset({"train", "training", "test", "testing", "val", "valid", "validation"})


class Session:
    """A workspace with its inference process. Use it from one thread, and call `pump` there after each `wake`."""

    def __init__(self, workspace: Workspace, client: Client) -> None:
        self.workspace = workspace
        self.client = client
        client.device = client.device or workspace.setting(DEVICE, "auto")
        self.told: Signal[[str]] = Signal()
        self.complained: Signal[[str]] = Signal()
        self.opened: Signal[[Ids]] = Signal()
        self.idle: Signal[[]] = Signal()
        self.refitting: Callable[[], bool] = lambda: False
        """Whether the rows' answers are behind the user's labels."""
        self.refitted: Signal[[]] = Signal()
        self.checked: Signal[[float]] = Signal()
        """The files on disk have been compared with the workspace, in this many seconds."""
        self.classifier = Classifier(workspace, client, self.complained.emit)
        self.writes = Writes(client, self.complained.emit)
        self.wake: Callable[[], None] = lambda: None
        """Called, from any thread, when `pump` is due."""
        client.wake = workspace.wake = lambda: self.wake()
        client.on_error = self.complained.emit
        self._chores: deque[Iterator[None]] = deque()
        self._finished: deque[Callable[[], object]] = deque()
        self._opening = 0
        self._checking = False
        self._was_busy = False
        workspace.added.connect(self.classifier.enqueue)
        workspace.found_data_set.connect(self._unpack)
        workspace.removed.connect(self.classifier.withdraw)
        workspace.files_changed.connect(self._read_again)
        workspace.answers_reset.connect(self._answer_all)
        workspace.selection_changed.connect(self._hurry)
        self.classifier.progressed.connect(self._notice_idle)
        self._answer_all()
        self._follow_project()

    @property
    def busy(self) -> bool:
        """Whether files are being opened or classified."""
        return bool(self._opening or self._chores or (self.classifier.remaining and not self.classifier.paused))

    def pump(self) -> None:
        """Takes in replies and does queued work, for a few hundredths of a second at most."""
        deadline = time.monotonic() + _SLICE_SECONDS
        try:
            while self.workspace.complaints:
                self.complained.emit(self.workspace.complaints.popleft())
            self.client.pump()
            while self._finished:
                self._finished.popleft()()
            while self._chores:
                if next(self._chores[0], self) is self:
                    self._chores.popleft()
                if time.monotonic() > deadline:
                    break
            self._notice_idle()
        finally:
            if self._chores or self._finished:
                self.wake()

    def close(self) -> None:
        """Saves the workspace, and leaves the inference process to the next session."""
        self.wake = lambda: None
        self._chores.clear()
        self.client.withdraw_all()
        self.workspace.close()

    def background[T](
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
        *,
        wait: bool = False,
    ) -> None:
        """Runs `work` on a thread, then `done` in `pump`. With `wait`, the program does not exit before it ends."""

        def fail(error: Exception) -> None:
            (failed or self.complained.emit)(str(error))
            if not isinstance(error, PcstudioError | OSError):
                raise error

        def run() -> None:
            try:
                value = work()
                self._finished.append(lambda: done(value))
            except Exception as error:
                self._finished.append(lambda error=error: fail(error))  # type: ignore[misc]
            self.wake()

        threading.Thread(target=run, daemon=not wait).start()

    def open(self, paths: Iterable[str | Path]) -> None:
        """Adds files and the files in folders, and shows the first. Lost files that turn up there are taken back."""
        places = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (resolving would rename a link)
        known = list(self.workspace.entries.values())

        def search() -> tuple[list[Entry], int, dict[str, str]]:
            from pcstudio.formats import find_files

            found = find_files(places)
            if len(found.files) + len(known) > MAX_OBJECTS:
                raise ReadError(f"A workspace holds at most {MAX_OBJECTS:,} objects: remove some, or open fewer files.")
            root = str(Path(*os.path.commonprefix([path.parts[:-1] for path in found.files])))  # noqa: RUF071
            entries = [Entry(Source(str(path)), path.name, folder=_holder(path), root=root) for path in found.files]
            # A folder may be opened from its new place before the regular check has missed it in the old one.
            paths, names = {entry.source.path for entry in entries}, {entry.name for entry in entries}
            others = (entry for entry in known if entry.source.path not in paths)
            lost = (
                e
                for e in others
                if e.missing
                or (e.source.path.replace("\\", "/").rpartition("/")[2] in names and not stamp_of(e.source.path))
            )
            return entries, found.skipped, relocations(_lost(lost), places)

        def add(found: tuple[list[Entry], int, dict[str, str]]) -> None:
            entries, skipped, moved = found
            self._opening -= 1
            self._take_back(moved)
            self._start(self._adding(entries, None, show=True))
            if note := _opening_note(len(entries), skipped):
                self.told.emit(note)

        def refuse(text: str) -> None:
            self._opening -= 1
            self.complained.emit(text)

        self._opening += 1
        self._was_busy = True
        self.background(search, add, refuse)

    def add_entries(self, entries: Iterable[Entry], then: Callable[[Ids], object] | None = None) -> None:
        """In steps, so that the window stays alive."""
        self._start(self._adding(entries, then, show=False))

    def relocate(self, folder: Path) -> None:
        """Looks for the missing files in this folder."""
        lost = _lost(entry for entry in self.workspace.entries.values() if entry.missing)

        def found(moved: dict[str, str]) -> None:
            if not self._take_back(moved):
                self.complained.emit(f"None of the missing files is in {folder}.")

        self.background(lambda: relocations(lost, [folder]), found)

    def check_files(self) -> None:
        """Notices files that have changed, gone or come back, and new weights."""
        if self._checking:
            return
        self._checking, started = True, time.monotonic()
        entries = list(self.workspace.entries.values())

        def compare() -> list[tuple[Entry, Source, Stamp | None, Stamp | None]]:
            stamps: dict[str, Stamp | None] = {}
            different = []
            for entry in entries:
                source, read = entry.source, entry.stamp
                if read is not None or entry.missing:
                    if source.path not in stamps:
                        stamps[source.path] = stamp_of(source.path)
                    now = stamps[source.path]
                    if now != (None if entry.missing else read):
                        different.append((entry, source, read, now))
            return different

        def apply(different: list[tuple[Entry, Source, Stamp | None, Stamp | None]]) -> None:
            self._checking = False
            gone: Ids = []
            back: Ids = []
            changed: Ids = []
            for entry, source, read, now in different:
                if self.workspace.entries.get(entry.id) is entry and (entry.source, entry.stamp) == (source, read):
                    (gone if now is None else back if now == read else changed).append(entry.id)
            if gone:
                self.workspace.set_missing(gone, True)
            if back:
                self.workspace.set_missing(back, False)
                self.classifier.enqueue(back)
            if changed:
                self.workspace.invalidate(changed)
            # A run may have saved new weights. If it has gone instead, the next request says so.
            with contextlib.suppress(ModelError):
                self.workspace.set_model(self.workspace.picked)
            self.checked.emit(time.monotonic() - started)

        self.background(compare, apply)

    def _start(self, chore: Iterator[None]) -> None:
        self._chores.append(chore)
        self._was_busy = True
        self.wake()

    def _adding(self, entries: Iterable[Entry], then: Callable[[Ids], object] | None, show: bool) -> Iterator[None]:
        workspace = self.workspace
        ids: Ids = []
        rest = iter(entries)
        # The first goes alone, so that it is answered and drawn before the others are touched.
        while step := workspace.add(itertools.islice(rest, _STEP if ids else 1)):
            if failed := [id for id in step if workspace.entries[id].error]:
                workspace.invalidate(failed)
            if show and not ids:
                if not workspace.matches(step[0]):
                    workspace.set_subset(None)
                    workspace.set_filter("", "All")
                workspace.select(step)
            ids += step
            yield
        if then:
            then(ids)
        if show:
            self.opened.emit(ids)
            self.check_files()

    def _follow_project(self) -> None:
        """Files that were moved or sent along with the project are found where they are now."""
        workspace = self.workspace

        def found(moved: dict[str, str]) -> None:
            self._opening -= 1
            if moved:
                self.classifier.withdraw(ids := workspace.move(moved))
                self.classifier.enqueue(ids)
            workspace.set_setting("location", str(workspace.folder))

        self._opening += 1
        if (old := workspace.setting("location", str(workspace.folder))) == str(workspace.folder):
            found({})
        else:
            self.background(partial(taken_along, _lost(workspace.entries.values()), old, workspace.folder), found)

    def _unpack(self, file: Entry, rows: list[Row]) -> None:
        """A data set's objects take the place of its file's row."""
        workspace, shown = self.workspace, self.workspace.current == file.id
        workspace.remove([file.id])
        if len(workspace.entries) + len(rows) > MAX_OBJECTS:
            self.complained.emit(f"{file.name} holds {len(rows):,} objects, and a workspace at most {MAX_OBJECTS:,}.")
        else:
            self._start(self._adding(map(entry_of, rows), None, shown))

    def _take_back(self, moved: dict[str, str]) -> bool:
        if moved:
            self.classifier.enqueue(self.workspace.move(moved))
            self.told.emit(f"Found {counted(len(moved), 'missing file')} again.")
            self.check_files()
        return bool(moved)

    def _answer_all(self) -> None:
        def answering() -> Iterator[None]:
            yield from self.workspace.recall()
            ids = list(self.workspace.entries)
            for start in range(0, len(ids), 20 * _STEP):
                if key != self.workspace.answers_key:
                    return
                self.classifier.enqueue(id for id in ids[start : start + 20 * _STEP] if id in self.workspace.entries)
                self._hurry()
                yield
            self.check_files()

        key = self.workspace.answers_key
        self.classifier.clear()
        self._start(answering())

    def _read_again(self, ids: Ids) -> None:
        self.classifier.withdraw(ids)
        self.classifier.enqueue(ids)

    def _hurry(self) -> None:
        if self.workspace.current:
            self.classifier.hurry(self.workspace.current)

    def _notice_idle(self) -> None:
        was_busy, self._was_busy = self._was_busy, self.busy
        if was_busy and not self._was_busy:
            self.idle.emit()


def entry_of(row: Row) -> Entry:
    """For an object of a data set, whose label becomes the user's."""
    return Entry(row.source, row.name, up=row.up, label=row.label, folder=row.label)


def _lost(entries: Iterable[Entry]) -> dict[str, str]:
    lost: dict[str, str] = {}
    for entry in entries:
        lost[entry.source.path] = entry.facts.digest if entry.facts else lost.get(entry.source.path, "")
    return lost


def _holder(path: Path) -> str:
    """For a row's second line: of chair/train/0001.off, chair."""
    return next((name for name in reversed(path.parts[1:-1]) if name.lower() not in _SPLIT_NAMES), "")


def _opening_note(opened: int, skipped: int) -> str:
    left_out = f" Skipped {counted(skipped, 'hidden or unrelated file')}." if skipped else ""
    if not opened:
        return f"Found no point cloud or mesh files there.{left_out}"
    return f"Opened {counted(opened, 'file')}.{left_out}" if skipped else ""
