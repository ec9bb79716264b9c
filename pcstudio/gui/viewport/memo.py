"""Gives the same array for the same inputs, which spares the canvas an upload and often a redraw."""

from collections.abc import Callable
from typing import Any


class Memo:
    """Keeps the last value under each name."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[tuple, Any]] = {}

    def __call__[T](self, name: str, inputs: tuple, make: Callable[[], T]) -> T:
        """Bytes among the inputs are compared by value, and all else by identity."""
        known = self._values.get(name)
        if not known or not all(map(_same, known[0], inputs)):
            self._values[name] = known = inputs, make()
        return known[1]

    def clear(self) -> None:
        self._values.clear()


def _same(old: object, new: object) -> bool:
    return old == new if isinstance(old, bytes) else old is new
