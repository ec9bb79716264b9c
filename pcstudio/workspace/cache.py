"""Answers and thumbnails on disk. They can be computed again, so any failure here only costs time."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pcstudio.inference.replies import Facts, Output, Result
from pcstudio.inference.source import Stamp
from pcstudio.workspace.database import Database, NewerFormat, as_tuples, is_damage
from pcstudio.workspace.objects import Entry

FILE = "answers.sqlite"
FORMAT_VERSION = 1
PAGE = 400

_SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (key TEXT, id TEXT, answer TEXT, embedding BLOB, PRIMARY KEY (key, id));
CREATE INDEX IF NOT EXISTS answers_by_id ON answers (id);
CREATE TABLE IF NOT EXISTS thumbnails (id TEXT PRIMARY KEY, png BLOB)
"""
# Enough to cover whatever the writing thread has not yet reached.
_FRESH_THUMBNAILS = 2000

Recalled = tuple[str, Stamp, Facts, Output]


class Cache:
    """Answers are kept under a key for the model and the settings that gave them."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._database: Database | None = None
        self._damaged = False
        self._fresh: dict[str, bytes] = {}
        self._unsaved: dict[str, bytes] = {}
        self._open()
        if self._damaged:
            self.close()
            self._open()

    def recall(self, key: str) -> Iterator[list[Recalled]]:
        """Page by page, with no query left open in between."""
        query = "SELECT id, answer, embedding FROM answers WHERE key = ? AND id > ? ORDER BY id LIMIT ?"
        last = ""
        while rows := self._read(query, key, last, PAGE):
            last = rows[-1][0]
            page = []
            for id, answer, embedding in rows:
                with contextlib.suppress(ValueError, TypeError):
                    stamp, facts, result, width = as_tuples(json.loads(answer))
                    numbers = np.frombuffer(embedding, "<f4")
                    output = Output(Result(*result), numbers[:width], numbers[width:].copy())
                    page.append((id, stamp, Facts(*facts), output))
            yield page

    def keep(self, key: str, answers: Iterable[tuple[Entry, Output]]) -> None:
        """Answers for rows that are only browsed are not kept."""
        rows = [
            (
                key,
                entry.id,
                json.dumps([entry.stamp, entry.facts, output.result, len(output.embedding)]),
                np.concatenate([output.embedding, output.probabilities], dtype="<f4").tobytes(),
            )
            for entry, output in answers
            if not entry.transient
        ]
        self._write("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)

    def thumbnail(self, id: str) -> bytes | None:
        """A PNG, which may not have been written yet."""
        png = self._fresh.get(id) or self._unsaved.get(id)
        return png or next((row[0] for row in self._read("SELECT png FROM thumbnails WHERE id = ?", id)), None)

    def keep_thumbnail(self, entry: Entry, png: bytes) -> None:
        """In memory only, for a row that is only browsed."""
        if entry.transient or not self._database:
            self._unsaved[entry.id] = png
            return
        self._fresh[entry.id] = png
        if len(self._fresh) > _FRESH_THUMBNAILS:
            del self._fresh[next(iter(self._fresh))]
        self._write("INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", [(entry.id, png)])

    def forget(self, ids: list[str]) -> None:
        """These objects' thumbnails, and their answers under every key."""
        for id in ids:
            self._fresh.pop(id, None)
            self._unsaved.pop(id, None)
        for table in ("answers", "thumbnails"):
            self._write(f"DELETE FROM {table} WHERE id = ?", [(id,) for id in ids])

    def forget_key(self, key: str) -> None:
        """Every answer of one model and its settings."""
        self._write("DELETE FROM answers WHERE key = ?", [(key,)])

    def close(self) -> None:
        """Deletes the file if it has proved damaged."""
        if self._database:
            self._database.close()
            self._database = None
        if self._damaged:
            self._damaged = False
            for suffix in ("", "-wal", "-shm"):
                with contextlib.suppress(OSError):
                    Path(f"{self._path}{suffix}").unlink()

    def _open(self) -> None:
        try:
            self._database = Database(self._path, FORMAT_VERSION, _SCHEMA, self._failed)
        except sqlite3.Error as error:
            self._failed(error)
        except (NewerFormat, OSError):
            pass

    def _failed(self, error: sqlite3.Error) -> None:
        self._damaged |= is_damage(error)

    def _read(self, query: str, *parameters: object) -> list:
        try:
            return list(self._database.read(query, *parameters)) if self._database else []
        except sqlite3.Error as error:
            self._failed(error)
            return []

    def _write(self, statement: str, rows: list) -> None:
        if self._database and not self._damaged:
            self._database.write(statement, rows)
