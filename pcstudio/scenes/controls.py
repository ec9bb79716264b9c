"""What a user may change about a split."""

from dataclasses import dataclass

from pcstudio.errors import UsageError

LEVELS = range(1, 10)
USUAL = 5


@dataclass(frozen=True)
class Controls:
    """The two sliders of a split. Neither depends on the units of the file."""

    separation: int = USUAL
    """From 1, which keeps touching things together, to 9, which parts them wherever in doubt."""
    smallest: int = USUAL
    """From 1, which keeps the smallest things, to 9, which keeps only large ones."""

    def __post_init__(self) -> None:
        for name, level in vars(self).items():
            if level not in LEVELS:
                raise UsageError(f"{name} is {level}; it must be from {LEVELS[0]} to {LEVELS[-1]}")

    @property
    def least_points(self) -> int:
        """Never fewer than a model can classify."""
        return 32 + 8 * max(self.smallest - USUAL, 0) ** 2

    @property
    def least_area(self) -> float:
        """In square metres, once the scene is scaled so that its contents are as tall as furniture."""
        return 0.04 * 2.3 ** (self.smallest - USUAL)
