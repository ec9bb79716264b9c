"""What the workspace knows about one object."""

from dataclasses import dataclass

from pcstudio.inference.replies import Direction, Facts
from pcstudio.inference.source import Source, Stamp


@dataclass(slots=True, eq=False)
class Entry:
    """A row of the table. Its id stays the same when its file moves or changes."""

    source: Source
    name: str
    parent: str = ""
    """The id of the scene that this was cut from."""
    up: Direction | None = None
    """Where known, it overrides the workspace's up axis."""
    label: str = ""
    """The user's own."""
    folder: str = ""
    """The name of the folder that holds it."""
    root: str = ""
    """The folder that it was opened in, under which its class folder is looked for."""
    model: str = ""
    """Of a scene's object: the shipped model that names it unless the user has picked one."""
    unit: str | None = None
    """Of a scene's object: the unit that the user had given when it was split."""
    transient: bool = False
    """Only browsed, and not saved until the user opens, labels or splits it."""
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

    @property
    def number(self) -> int:
        """Of an object of a scene, whose name ends in it."""
        return int(self.name.rpartition("#")[2])

    @property
    def trouble(self) -> str:
        """Why there is no answer, without the file's name, which the row already shows."""
        if self.missing:
            return "File not found"
        for name in (self.source.path, self.name):
            if self.error.startswith(name):
                cause = self.error.removeprefix(name).lstrip(": ")
                return cause[:1].upper() + cause[1:]
        return self.error
