"""The one undo stack."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from pcstudio.workspace.signal import Signal

DEPTH = 100


class _Step(NamedTuple):
    text: str
    redo: Callable[[], object]
    undo: Callable[[], object]


class History:
    """Keeps the last `DEPTH` steps, until the window closes."""

    def __init__(self) -> None:
        self._done: deque[_Step] = deque(maxlen=DEPTH)
        self._undone: list[_Step] = []
        self.changed: Signal[[]] = Signal()

    @property
    def undo_text(self) -> str:
        """Empty where there is nothing to undo."""
        return self._done[-1].text if self._done else ""

    @property
    def redo_text(self) -> str:
        """Empty where there is nothing to redo."""
        return self._undone[-1].text if self._undone else ""

    def do(self, text: str, redo: Callable[[], object], undo: Callable[[], object]) -> None:
        """Takes a step and records it."""
        redo()
        self.push(text, redo, undo)

    def push(self, text: str, redo: Callable[[], object], undo: Callable[[], object]) -> None:
        """Records a step that has already been taken."""
        self._done.append(_Step(text, redo, undo))
        self._undone.clear()
        self.changed.emit()

    def clear(self) -> None:
        """For when the steps no longer fit what is there."""
        self._done.clear()
        self._undone.clear()
        self.changed.emit()

    def undo(self) -> None:
        if self._done:
            self._undone.append(step := self._done.pop())
            step.undo()
            self.changed.emit()

    def redo(self) -> None:
        if self._undone:
            self._done.append(step := self._undone.pop())
            step.redo()
            self.changed.emit()
