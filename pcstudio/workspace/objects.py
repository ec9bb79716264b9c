"""What the workspace knows about one object."""

from dataclasses import dataclass

from pcstudio.inference.replies import Facts, Vector
from pcstudio.inference.source import Source, Stamp
from pcstudio.settings.names import Axis


@dataclass(slots=True, eq=False)
class Entry:
    source: Source
    name: str
    parent: str = ""
    """The id of the scene that this was cut from."""
    up: Axis | Vector | None = None
    """Where known, it overrides the workspace's up axis."""
    label: str = ""
    """The user's own."""
    folder: str = ""
    """The name of the folder that holds it."""
    transient: bool = False
    """Not saved."""
    id: str = ""
    facts: Facts | None = None
    stamp: Stamp | None = None
    """Of the file when it was read."""
    whole: bool = False
    """The user says that it is one object, however much it looks like a scene."""
    error: str = ""
    missing: bool = False
    position: int = 0
    """Orders entries by when they were added."""
