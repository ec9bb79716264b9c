"""A job is a folder. Its worker writes there, and anyone who can read the disk can follow it or ask it to halt."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from pcstudio.errors import PcstudioError, UsageError
from pcstudio.evaluation.results import RESULT_FILE
from pcstudio.formats.output import atomic_write, safe_name
from pcstudio.monitor import HaltRequest
from pcstudio.settings.events import Event, State
from pcstudio.settings.job import EVENTS_FILE, FORMAT_VERSION, JOB_FILE, EvaluationJob, StudyJob
from pcstudio.settings.paths import data_folder
from pcstudio.system import PYTHON
from pcstudio.training.job import TrainingJob

Job = Annotated[TrainingJob | EvaluationJob | StudyJob, Field(discriminator="kind")]
_children: list[subprocess.Popen[bytes]] = []


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    """Cached, since building one is slow."""
    return TypeAdapter(kind)


def is_held(lock: Path) -> bool:
    """Whether a live process holds this lock; the system frees it however the process ends."""
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return False


class JobFolder:
    """The paths in a job's folder, and reading and writing them."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.file = self.path / JOB_FILE
        self.events = self.path / EVENTS_FILE
        self.log = self.path / "job.log"
        self.lock = self.path / ".lock"
        self._request = self.path / ".request"

    @classmethod
    def create(cls, path: Path, job: Job) -> "JobFolder":
        folder = cls(path)
        try:
            folder._refuse_if_used()
            path.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.lock, timeout=2):
                folder._refuse_if_used()
                folder.write(job)
        except OSError as error:
            raise PcstudioError(f"{path} cannot be made: {error.strerror or error}") from error
        return folder

    def _refuse_if_used(self) -> None:
        if self.file.exists():
            raise UsageError(f"{self.path} already holds a run: choose another folder, or carry on with `resume`")
        if self.path.is_file() or any(not entry.name.startswith(".") for entry in self.path.glob("*")):
            raise UsageError(f"{self.path} is not an empty folder, and nothing is overwritten: choose another")

    def write(self, job: Job) -> None:
        with atomic_write(self.file) as temporary:
            temporary.write_text(job.model_dump_json(indent=2), "utf-8")

    def job(self) -> Job:
        if not self.file.is_file():
            raise PcstudioError(f"{self.path} is not a run: it has no {JOB_FILE}")
        return _read(self.file, Job)

    def result[Result: BaseModel](self, kind: type[Result]) -> Result | None:
        return _read(self.path / RESULT_FILE, kind) if (self.path / RESULT_FILE).is_file() else None

    def append(self, event: Event) -> None:
        with self.events.open("a+b") as file:
            # A line that a crash cut short must not swallow this one.
            torn = file.tell() and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n"
            file.write(b"\n" * torn + event.model_dump_json().encode() + b"\n")

    def alive(self) -> bool:
        return self.path.is_dir() and is_held(self.lock)

    def ask(self, request: HaltRequest | None) -> None:
        if request is None:
            self._request.unlink(missing_ok=True)
        else:
            with atomic_write(self._request) as temporary:
                temporary.write_text(request, "ascii")

    def asked(self) -> HaltRequest | None:
        with suppress(OSError):
            text = self._request.read_bytes()
            return next((request for request in get_args(HaltRequest) if request.encode() == text), None)
        return None

    def launch(self, *options: str) -> None:
        """Runs `pcstudio resume` on this folder, in a process that outlives this one and gives way to it."""
        self.ask(None)
        self.append(State(status="starting"))
        detach: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            detach = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
        command = [PYTHON, "-P", "-m", "pcstudio", "resume", str(self.path), "--quiet", *options]
        with self.log.open("ab") as log:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log, **detach)
        _children[:] = [child, *(other for other in _children if other.poll() is None)]
        with suppress(psutil.Error):
            psutil.Process(child.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))


def runs_folder() -> Path:
    """Where the window keeps the jobs that it starts."""
    return data_folder() / "runs"


def free_path(parent: Path, name: str) -> Path:
    """For a new folder, numbered if the name is taken."""
    stem = safe_name(name)
    paths = (parent / (f"{stem} ({number})" if number > 1 else stem) for number in range(1, sys.maxsize))
    return next(path for path in paths if not path.exists())


class _Versioned(BaseModel):
    format_version: int


def _read(path: Path, kind: Any) -> Any:
    try:
        text = path.read_bytes()
        if (version := _Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
            raise PcstudioError(f"{path} has format version {version}, from a newer pcstudio: upgrade to open it")
        return adapter(kind).validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise PcstudioError(f"{path} is damaged: {'.'.join(map(str, first['loc']))} {first['msg']}") from error
    except OSError as error:
        raise PcstudioError(f"{path} cannot be read: {error.strerror}") from error
