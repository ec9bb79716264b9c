"""Where an object's points come from."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_SAMPLE = 1 << 16

Stamp = tuple[int, ...]
"""Changes whenever a file does. Its size comes first."""


@dataclass(frozen=True, slots=True)
class Source:
    """A file, an object of a split scene, or a row of a data set."""

    path: str
    """The file or folder on disk."""
    kind: Literal["file", "scenes", "datasets"] = "file"
    item: str = ""
    """The path of a scene's record, or as JSON a data set and the key of its row."""
    unit: str | None = None
    """To read it in, if it states none. Only a request's source has one."""


def stamp_of(path: str) -> Stamp | None:
    """None where the file cannot be reached."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    # Files from one archive can agree in size and modification time, but not in the other two.
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns


def digest(path: str | Path) -> str:
    """Of a file's size and both its ends; empty for a folder or a file that cannot be read."""
    try:
        with Path(path).open("rb") as file:
            head = file.read(_SAMPLE)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _SAMPLE, len(head)))
            return hashlib.blake2b(b"%d %b %b" % (size, head, file.read()), digest_size=8).hexdigest()
    except OSError:
        return ""
