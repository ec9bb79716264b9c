from pathlib import Path

from pcstudio.cli.options import Device
from pcstudio.settings.names import DEFAULT_MODEL


def inspect(file: Path, /, *, out: Path, model: str = DEFAULT_MODEL, device: Device = "auto") -> int:
    """Write an object aligned, rebuilt, and as projected and generated views.

    Parameters
    ----------
    file
        The object.
    out
        A new folder for aligned.ply, rebuilt.ply and views.png.
    model
        An auto-encoder of your own. With any other model, the shipped one is used.
    """
    from pcstudio.tasks import inspect as task

    task.inspect(file, model, device=device).save(out)
    print(f"Saved {out}")
    return 0
