import os
import sys
from difflib import get_close_matches
from pathlib import Path

from pcstudio.cli import COMMANDS
from pcstudio.errors import PcstudioError, UsageError


def window(*paths: Path, device: str | None = None) -> int:
    """Classify point clouds however they are turned. With no command, open the window.

    Parameters
    ----------
    paths
        Files or folders to load and classify. The first may be a project to open.
    device
        auto, cpu, cuda, cuda:1 or mps, instead of the one that was last chosen in the window.
    """
    from pcstudio.inference.launch import launch
    from pcstudio.system import install_advice, missing_packages

    if paths and not os.path.lexists(paths[0]) and (meant := get_close_matches(str(paths[0]), COMMANDS, 1, 0.7)):
        raise UsageError(f"{paths[0]} is neither a file nor a command; did you mean {meant[0]}?")
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise PcstudioError("there is no display to open the window on; 'pcstudio classify PATH' needs none")
    if missing := missing_packages():
        raise PcstudioError(install_advice(missing))
    child = launch()  # The model loads in its own process while Qt loads in this one.
    from pcstudio.inference.client import Client

    client = Client()
    client.device = device
    try:
        client.preload(child)
        from pcstudio.gui.app import run
        from pcstudio.workspace.projects import is_project, open_project

        project = paths[0] if paths and is_project(paths[0]) else None
        return run(list(paths[1:] if project else paths), open_project(project, client))
    finally:
        client.close()
