"""A cloud inside a gzip or zip file, unpacked to a temporary folder."""

import gzip
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pcstudio.errors import ReadError
from pcstudio.formats.folders import find_files
from pcstudio.formats.kinds import FOREIGN, READER_OF
from pcstudio.formats.limits import library_errors

BEST_RATIO = 100  # no scan packs this well, but a bomb does
ALWAYS_ALLOWED = 128 << 20
MOST_MEMBERS = 1000
BLOCK_BYTES = 1 << 20


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The one cloud file in the archive, beside its companions, for the length of the block."""
    with TemporaryDirectory(prefix="pcstudio-") as name:
        folder = Path(name)
        room = min(max(ALWAYS_ALLOWED, BEST_RATIO * path.stat().st_size), shutil.disk_usage(folder).free // 2)
        yield (_gunzip if path.suffix.lower() == ".gz" else _unzip)(path, folder, room)


def _gunzip(path: Path, folder: Path, room: int) -> Path:
    inner = folder / path.stem
    if READER_OF.get(extension := inner.suffix.lower(), "archives") == "archives":
        raise ReadError(FOREIGN.get(extension, "its name does not say what is in it; name it like scan.ply.gz"))
    with library_errors("a gzip file"), gzip.open(path) as packed, inner.open("wb") as file:
        while block := packed.read(BLOCK_BYTES):
            _check_room(file.tell() + len(block), room)
            file.write(block)
    return inner


def _unzip(path: Path, folder: Path, room: int) -> Path:
    with library_errors("a zip file"), zipfile.ZipFile(path) as archive:
        if len(members := archive.infolist()) > MOST_MEMBERS:
            raise ReadError(f"it holds {len(members):,} files; unpack it and open the folder")
        if any(member.flag_bits & 1 for member in members):
            raise ReadError("it is locked with a password; unpack it")
        # zipfile gives no more than a member's stated size, and keeps every name inside the folder.
        _check_room(sum(member.file_size for member in members), room)
        archive.extractall(folder)
    found = [file for file in find_files([folder]).files if READER_OF[file.suffix.lower()] != "archives"]
    if len(found) > 1:
        names = ", ".join(file.name for file in found[:3])
        raise ReadError(f"it holds {len(found):,} clouds, such as {names}; unpack it and open the folder")
    if not found:
        names = next((member.filename for member in members if Path(member.filename).suffix.lower() in FOREIGN), "")
        raise ReadError(f"{names}: {FOREIGN[Path(names).suffix.lower()]}" if names else "it holds no cloud or mesh")
    return found[0]


def _check_room(size: int, room: int) -> None:
    if size > room:
        raise ReadError(f"it unpacks to more than {room >> 20:,} MB; if you trust it, unpack it yourself")
