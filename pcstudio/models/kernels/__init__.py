"""The compiled CPU kernels, and when to use them.

Every kernel stands behind an operation that also has an eager form. Nobody waits for the compiler: the eager forms
answer until a background process has filled numba's cache, and for jobs too small to repay loading numba.
"""

import os
import platform
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from pcstudio.settings.paths import cache_folder
from pcstudio.system import PYTHON

MODULES = ("neighbours", "pooling", "activation", "moment", "riae")
WORTH_LOADING = 16

_FOLDER = Path(__file__).resolve().parent
_loaded: dict[str, ModuleType] = {}
_clouds_seen = 0


def loaded(name: str) -> ModuleType | None:
    """One of MODULES if the kernels are in use."""
    return _loaded.get(name)


def require() -> None:
    """Use the kernels from now on, compiling them first if need be."""
    if not _loaded:
        _loaded.update({name: import_module(f"{__name__}.{name}") for name in MODULES})
        marker().parent.mkdir(parents=True, exist_ok=True)
        marker().touch()


def expect(clouds: int = WORTH_LOADING) -> bool:
    """Announce work, so that the kernels load once they are compiled and worth it. Says whether they are in use."""
    global _clouds_seen
    _clouds_seen += clouds
    if not _loaded and _clouds_seen >= WORTH_LOADING:
        if marker().exists():
            require()
        else:
            _compile_in_background()
    return bool(_loaded)


@contextmanager
def disabled() -> Iterator[None]:
    """Run the eager forms, for comparison."""
    global _clouds_seen
    kernels, seen = dict(_loaded), _clouds_seen
    _loaded.clear()
    _clouds_seen = -sys.maxsize
    try:
        yield
    finally:
        _loaded.update(kernels)
        _clouds_seen = seen


@cache
def marker() -> Path:
    """Exists once these sources are compiled for this machine. Asking numba would cost its import."""
    numba = find_spec("numba")
    sources = [*sorted(_FOLDER.glob("*.py")), Path(str(numba and numba.origin))]
    identity = repr([sys.version, platform.node(), *((str(path), path.stat().st_mtime) for path in sources)])
    folder = _FOLDER / "__pycache__" if os.access(_FOLDER, os.W_OK) else cache_folder()
    return folder / f"compiled-{zlib.crc32(identity.encode()):08x}"


@cache
def _compile_in_background() -> subprocess.Popen[bytes]:
    silent = subprocess.DEVNULL
    return subprocess.Popen(
        [PYTHON, "-m", __name__],
        cwd=_FOLDER.parents[2],
        stdin=silent,
        stdout=silent,
        stderr=silent,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
