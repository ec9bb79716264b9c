"""Starts the inference process. It imports next to nothing, so that this can come before all else."""

import subprocess
from pathlib import Path

from pcstudio.settings.paths import cache_folder
from pcstudio.system import PYTHON

# -P keeps the working directory off the import path: a folder of scans may hold a numpy.py.
COMMAND = (PYTHON, "-P", "-m", "pcstudio.inference")
_LOG_LIMIT = 1 << 20


def log_path() -> Path:
    """Where the process's own output goes."""
    return cache_folder() / "inference.log"


def launch() -> subprocess.Popen[bytes]:
    """It exits when its standard input closes."""
    (log := log_path()).parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb" if log.exists() and log.stat().st_size > _LOG_LIMIT else "ab") as errors:
        hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        return subprocess.Popen(
            COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, creationflags=hidden
        )
