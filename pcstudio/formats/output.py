"""Writing that leaves no half-made file, and names that stay inside their folder."""

import errno
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pcstudio.errors import PcstudioError

NAME_BYTES = 150
RETRY_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_HELD = (5, 32, 33)
"""Windows' errors: access denied, and sharing and lock violations."""
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a hidden path with the same extension, which replaces `path` if the block ends without an error."""
    target = Path(os.path.realpath(path))
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a pipe or a device is written to, not replaced
        return
    draft = target.with_name(f".{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if target.exists() and os.name != "nt":
                draft.chmod(target.stat().st_mode)
            move_into_place(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        # A failed write names no file, and the draft's name would mean nothing to the user.
        if error.errno and error.filename in (None, draft, str(draft)):
            error.filename = str(path)
        raise


def move_into_place(draft: Path, target: Path) -> None:
    """Windows refuses while either is open elsewhere. An indexer or a virus scanner lets go in a moment."""
    for pause in (*RETRY_SECONDS, None):
        try:
            draft.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD:
                raise PermissionError(error.errno, error.strerror, str(target)) from None
        if pause:
            time.sleep(pause)
    raise PermissionError(
        errno.EACCES, "it is open in another program, or read-only; close it and try again", str(target)
    )


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Hidden, and removed afterwards. What is moved out of a `TemporaryDirectory` stays private on Windows."""
    (folder := parent / f".{os.urandom(6).hex()}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def all_or_nothing(paths: Sequence[Path]) -> Iterator[None]:
    """If the block fails, removes the files and folders among `paths` and above them that it made."""
    new = {each for path in paths for each in (path, *path.parents) if not os.path.lexists(each)}
    try:
        yield
    except BaseException:
        for path in sorted(new, key=lambda path: -len(path.parts)):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        raise


@contextmanager
def named_write_errors(path: Path) -> Iterator[None]:
    """Turns a failure to write into a message that names the path and the cause."""
    try:
        yield
    except OSError as error:
        # numpy reports a full disk as a count of bytes.
        cause = error.strerror or f"the disk may be full ({error})"
        raise PcstudioError(f"{path} could not be written: {cause}") from None


def safe_name(text: str) -> str:
    """One visible file or folder name, valid on every system. Different texts can give the same name."""
    name = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]', "_", text)
    name = name.encode()[:NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or WINDOWS_DEVICE.match(name) else name
