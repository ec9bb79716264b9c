"""Units of length by name."""

import math

DEGREES = "degrees"
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "in": 0.0254, "ft": 0.3048, "us-ft": 1200 / 3937}


def unit_name(metres: float) -> str:
    """A unit without a common name is spelled as its length, such as "0.201168 m"."""
    return next((name for name, known in METRES.items() if math.isclose(known, metres, rel_tol=1e-7)), f"{metres!r} m")


def metres_in(unit: str) -> float:
    """The length of a unit that `unit_name` gave."""
    return METRES.get(unit) or float(unit.removesuffix(" m"))
