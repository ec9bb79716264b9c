"""The saved workspace: objects, labels and settings, which cannot be computed again."""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from pcstudio.inference.replies import Facts
from pcstudio.inference.source import Source
from pcstudio.workspace.database import Database, NewerFormat, as_tuples, is_damage, set_aside
from pcstudio.workspace.objects import Entry

FILE = "workspace.sqlite"
RECORDS = "scenes"
"""The folder, beside the file, of the records of scenes' objects."""
FORMAT_VERSION = 2
"""Version 1 had shorter lists in `place` and `reading`, whose missing ends take their defaults."""

# Text is kept as JSON, which holds any file name, valid Unicode or not. A column a concern lets two windows
# change one object without undoing each other's work.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS objects (id TEXT PRIMARY KEY, position INTEGER, place TEXT, reading TEXT, label TEXT);
CREATE TABLE IF NOT EXISTS settings (key TEXT PRIMARY KEY, value TEXT)
"""
_OBJECTS = "SELECT id, position, place, reading, label FROM objects"
_OF_SCENE = "WHERE instr(place, ?)"  # A scene's id stands in the places of its objects alone.
_SETTINGS = "SELECT key, value FROM settings"
_BAD_ROW = (ValueError, TypeError)


class Store:
    """Loads `entries` and `settings` as it opens, salvaging what it can of a damaged file."""

    def __init__(self, folder: Path, complain: Callable[[str], object], settings_only: bool = False) -> None:
        self.entries: list[Entry] = []
        self.settings: dict[str, Any] = {}
        self._complain = complain
        self._records = folder / RECORDS
        self._database: Database | None = None
        path = folder / FILE
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._open_settings(path) if settings_only else self._open_or_mend(path)
        except NewerFormat as error:
            complain(
                f"{path} has format version {error}, from a newer pcstudio. It is left as it is, "
                "and nothing in this window will be saved: upgrade to open it."
            )
        except (OSError, sqlite3.Error, *_BAD_ROW) as error:
            complain(f"{path} cannot be opened ({error}). Nothing in this window will be saved.")
        self.save(_mend_scenes(self.entries), "place")

    def flush(self) -> bool:
        """Waits a moment for what is queued, and says whether all is saved."""
        return self._database is not None and self._database.flush()

    def read_labels(self, scene: str) -> dict[str, str] | None:
        """A scene's objects as they are saved now, by any window. None if this one's own changes are not saved."""
        with contextlib.suppress(sqlite3.Error, *_BAD_ROW):
            if self._database and self.flush():
                rows = self._database.read(f"SELECT id, label FROM objects {_OF_SCENE}", json.dumps(scene))
                return {id: "" if label == '""' else json.loads(label) for id, label in rows}
        return None

    def read_parts(self, scene: str) -> list[Entry]:
        """The objects that `read_labels` lists, whole."""
        rows = (
            self._database.read(f"{_OBJECTS} {_OF_SCENE} ORDER BY position", json.dumps(scene))
            if self._database
            else ()
        )
        parts = [_entry(self._records, *row) for row in rows]
        self.save(_renumber(parts), "place")
        return parts

    def save(self, entries: Iterable[Entry], *columns: str) -> None:
        """Writes `columns`, or the whole row where it is not there yet, or another window has removed it."""
        change = f"UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}" if columns else "NOTHING"
        rows = (_row(entry) for entry in entries if not entry.transient)
        self._write(f"INSERT INTO objects VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO {change}", rows)

    def save_readings(self, entries: Iterable[Entry]) -> None:
        """What was read from the files. It brings back no row that another window has removed."""
        rows = ((_reading(entry), entry.id) for entry in entries if not entry.transient)
        self._write("UPDATE objects SET reading = ? WHERE id = ?", rows)

    def delete(self, entries: Iterable[Entry]) -> None:
        """Keeps a row that another window has given a label which this one has not seen."""
        rows = ((entry.id, json.dumps(entry.label)) for entry in entries if not entry.transient)
        self._write("""DELETE FROM objects WHERE id = ? AND label IN (?, '""')""", rows)

    def save_setting(self, key: str, value: Any) -> None:
        self.settings[key] = value
        self._write("INSERT OR REPLACE INTO settings VALUES (?, ?)", [(json.dumps(key), json.dumps(value))])

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _write(self, statement: str, rows: Iterable[tuple]) -> None:
        if self._database:
            self._database.write(statement, rows)

    def _open_or_mend(self, path: Path) -> None:
        try:
            self._open(path)
        except (sqlite3.Error, *_BAD_ROW) as error:
            self.close()
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                raise
            kept = set_aside(path)
            self._open(path)
            self._salvage(kept)
            self._complain(
                f"The saved workspace was damaged. {len(self.entries):,} objects were recovered, "
                f"and the damaged file is kept as {kept}."
            )

    def _open_settings(self, path: Path) -> Database:
        self._database = database = Database(path, FORMAT_VERSION, _SCHEMA, self._cannot_write)
        self.settings = {json.loads(key): json.loads(value) for key, value in database.read(_SETTINGS)}
        return database

    def _open(self, path: Path) -> None:
        database = self._open_settings(path)
        if (verdict := next(database.read("PRAGMA quick_check(1)"))[0]) != "ok":
            raise ValueError(verdict)
        self.entries = [_entry(self._records, *row) for row in database.read(f"{_OBJECTS} ORDER BY position")]

    def _salvage(self, damaged: Path) -> None:
        found: dict[str, Entry] = {}
        with contextlib.closing(sqlite3.connect(damaged)) as connection:
            # A damaged page ends a scan, so the table is read from both ends.
            for order in ("ASC", "DESC"):
                with contextlib.suppress(sqlite3.Error):
                    connection.execute("PRAGMA writable_schema = ON")  # reads a file that was cut short
                    for row in connection.execute(f"{_OBJECTS} ORDER BY rowid {order}"):
                        with contextlib.suppress(*_BAD_ROW):
                            found[row[0]] = _entry(self._records, *row)
            with contextlib.suppress(sqlite3.Error, *_BAD_ROW):
                for key, value in connection.execute(_SETTINGS):
                    self.save_setting(json.loads(key), json.loads(value))
        self.entries = sorted(found.values(), key=lambda entry: entry.position)
        self.save(self.entries)

    def _cannot_write(self, error: sqlite3.Error) -> None:
        self._complain(f"The workspace cannot be saved ({error}). Saving is tried again while this window is open.")


def _mend_scenes(entries: list[Entry]) -> list[Entry]:
    """Gives back a scene's row that one window removed while another split it. Returns the entries to save."""
    scenes: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.source.kind == "scenes":
            scenes.setdefault(entry.parent, []).append(entry)
    mended = []
    for id in scenes.keys() - {entry.id for entry in entries}:
        source = Source(scenes[id][0].source.path)
        if (scene := next((entry for entry in entries if entry.source == source), None)) is None:
            entries.append(scene := Entry(source, Path(source.path).name, id=id, position=scenes[id][0].position - 1))
        mended += [scene, *scenes[id]]
        scenes[scene.id] = [*scenes.pop(id), *scenes.get(scene.id, ())]
        for part in scenes[scene.id]:
            part.parent = scene.id
    return mended + [part for parts in scenes.values() for part in _renumber(parts)]


def _renumber(parts: list[Entry]) -> list[Entry]:
    """Gives a new number to each object that shares one, and returns those."""
    taken, changed = set(), []
    for part in parts:
        if part.number in taken:
            part.name = f"{part.name.rpartition('#')[0]}#{max(other.number for other in parts) + 1}"
            changed.append(part)
        taken.add(part.number)
    return changed


def _reading(entry: Entry) -> str:
    return json.dumps([entry.stamp, entry.facts])


def _row(entry: Entry) -> tuple:
    source = entry.source
    place = [source.path, source.kind, source.item, entry.name, entry.parent, entry.up, entry.folder, entry.whole]
    place += [entry.root, entry.model, entry.unit]
    return entry.id, entry.position, json.dumps(place), _reading(entry), json.dumps(entry.label)


def _entry(records: Path, id: str, position: int, place: str, reading: str, label: str) -> Entry:
    (path, kind, item, name, parent, up, folder, whole, *later), (stamp, facts), text = as_tuples(
        json.loads(f"[{place},{reading},{label}]")
    )
    if kind == "scenes":  # The workspace's folder may have moved, even from another system.
        item = str(records / PureWindowsPath(item).name)
    return Entry(
        Source(path, kind, item),
        name,
        parent=parent,
        up=up,
        label=text,
        folder=folder,
        **dict(zip(("root", "model", "unit"), later, strict=False)),
        id=id,
        facts=facts and Facts(*facts),
        stamp=stamp,
        whole=whole,
        position=int(position),
    )
