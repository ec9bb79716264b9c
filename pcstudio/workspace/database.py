"""An SQLite file that is written on a thread of its own, row by row, so that two windows can share it."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

Rows = Iterable[Sequence[object]]
_RETRY_SECONDS = 2.0
_FLUSH_SECONDS = 1.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class NewerFormat(Exception):
    """The file is from a later pcstudio, and must not be written to."""


def as_tuples(values: list[Any]) -> tuple[Any, ...]:
    """JSON's lists, at every depth, as the tuples that they were."""
    return tuple([as_tuples(value) if type(value) is list else value for value in values])


def is_damage(error: sqlite3.Error) -> bool:
    """As against a file that is sound, but locked, read-only or on a full disk."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


def set_aside(path: Path) -> Path:
    """Renames a database, with its journal, so that a new one can take its place."""
    kept = path.with_name(f"{path.stem}-damaged-{time.strftime('%Y%m%d-%H%M%S')}{path.suffix}")
    for suffix in ("", "-wal", "-shm"):
        with contextlib.suppress(FileNotFoundError):
            Path(f"{path}{suffix}").replace(f"{kept}{suffix}")
    return kept


class Database:
    """Creates the schema if the file is new or of an earlier `version`. Failed writes are tried again."""

    def __init__(self, path: Path, version: int, schema: str, on_error: Callable[[sqlite3.Error], object]) -> None:
        """`on_error` is called on the writing thread, once for each spell of failures."""
        self.path = path
        self._on_error = on_error
        self._reader = self._connect()
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        try:
            if (found := self._reader.execute("PRAGMA user_version").fetchone()[0]) > version:
                raise NewerFormat(found)
            if found < version:
                self._create(version, schema)
        except BaseException:
            self._reader.close()
            raise
        self._writes: SimpleQueue[tuple[str, Rows] | None] = SimpleQueue()
        self._unsaved = 0
        self._saved = threading.Condition()
        self._writer = threading.Thread(target=self._write_until_closed, daemon=True)
        self._writer.start()

    def read(self, query: str, *parameters: object) -> Iterator[Any]:
        """Queued writes are not seen until `flush`."""
        self._cursors.add(cursor := self._reader.execute(query, parameters))
        return cursor

    def write(self, statement: str, rows: Rows) -> None:
        """Queues it, and returns at once."""
        with self._saved:
            self._unsaved += 1
        self._writes.put((statement, list(rows)))

    def flush(self) -> bool:
        """Waits a moment for the queued writes, and says whether all are in the file."""
        with self._saved:
            return self._saved.wait_for(lambda: not self._unsaved, _FLUSH_SECONDS)

    def close(self) -> None:
        """Waits for the queued writes."""
        self._writes.put(None)
        self._writer.join()
        # A query that was left half read keeps the file open, and Windows renames no open file.
        for cursor in list(self._cursors):
            cursor.close()
        self._reader.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=10)

    def _create(self, version: int, schema: str) -> None:
        from filelock import FileLock

        # SQLite does not wait for its turn to change the journal mode, and two windows may start together.
        with FileLock(f"{self.path}.lock"):
            self._reader.execute("PRAGMA journal_mode = WAL")
            self._reader.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT")

    def _write_until_closed(self) -> None:
        unsaved: list[tuple[str, Rows]] = []
        closing = failing = False
        with contextlib.closing(self._connect()) as connection:
            while not closing:
                if failing:
                    time.sleep(_RETRY_SECONDS)
                while not closing and not (unsaved and self._writes.empty()):
                    if (write := self._writes.get()) is None:
                        closing = True
                    else:
                        unsaved.append(write)
                try:
                    with connection:
                        for statement, rows in unsaved:
                            connection.executemany(statement, rows)
                    with self._saved:
                        self._unsaved -= len(unsaved)
                        self._saved.notify_all()
                    unsaved.clear()
                    failing = False
                except sqlite3.Error as error:
                    if not failing:
                        self._on_error(error)
                    failing = True
