"""The command line. Each command's module loads only when it is called, and imports heavy libraries inside."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

COMMANDS = {
    "classify": "Print each file's class.",
    "info": "Describe point cloud and mesh files.",
    "inspect": "Write an object aligned, rebuilt and as 2D views.",
    "teach": "Make a model for your own classes from a few examples.",
    "split": "Split a scanned scene into objects.",
    "train": "Train a model on a data set.",
    "resume": "Carry a run on from its last checkpoint.",
    "evaluate": "Measure a model's accuracy on a data set.",
    "study": "Run one of the papers' ablations or sweeps.",
    "figures": "Save a run's or a study's figures at print size.",
    "launcher": "Add pcstudio to the desktop's menu of programs.",
    "doctor": "Check the installation, the device and OpenGL.",
}


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0, or 1 if any input failed, or 2 for a wrong call."""
    from cyclopts import App, CycloptsError

    from pcstudio.errors import PcstudioError, UsageError

    app = App(name="pcstudio", help="Classify point clouds however they are turned.", result_action="return_value")
    if arguments and arguments[0] in COMMANDS:
        name = arguments[0]
        app.command(getattr(import_module(f"pcstudio.cli.{name}"), name), name=name)
    else:
        app.default(import_module("pcstudio.cli.window").window)
        for name, summary in COMMANDS.items():
            app.command(App(name=name, help=summary))
    try:
        return app(list(arguments), exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except (PcstudioError, OSError) as error:
        if not isinstance(error, BrokenPipeError):
            print(f"pcstudio: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1


def main() -> None:
    """The `pcstudio` command."""
    # With a core busy, OpenMP's threads spin waiting for each other, and training costs five times as much. It is set
    # here, before torch loads, and not on import, where it would reach the user's own program.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # NumPy's matrices are small here, and its threads spin for a tenth of a second after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    # Importing torch makes a million long-lived objects, which the default threshold sweeps again and again.
    gc.set_threshold(200_000, 50, 100)
    statuses: list[int] = []
    atexit.register(_exit_at_once, statuses)  # First, so that it runs after every other handler.
    if sys.stderr is None:  # Started with no console, on Windows.
        from pcstudio.settings.paths import cache_folder

        cache_folder().mkdir(parents=True, exist_ok=True)
        sys.stdout = sys.stderr = (cache_folder() / "window.log").open("w", 1, "utf-8")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    statuses.append(run(sys.argv[1:]))
    sys.exit(statuses[0])


def _exit_at_once(statuses: list[int]) -> None:
    """Taking Python's and torch's objects apart would only cost time."""
    if statuses:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(statuses[0])
