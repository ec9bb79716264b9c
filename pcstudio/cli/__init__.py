"""The command line. Each command's module loads only when it is called, and imports heavy libraries inside."""

import gc
import io
import sys
from collections.abc import Sequence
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
    # Importing torch makes a million long-lived objects; sweeping them, on the way in and out, costs half a second.
    gc.set_threshold(200_000, 50, 100)
    if sys.stderr is None:  # Started with no console, on Windows.
        from pcstudio.settings.paths import cache_folder

        cache_folder().mkdir(parents=True, exist_ok=True)
        sys.stdout = sys.stderr = (cache_folder() / "window.log").open("w", 1, "utf-8")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
