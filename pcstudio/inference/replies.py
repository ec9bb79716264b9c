"""What the inference process sends back."""

from typing import NamedTuple

Vector = tuple[float, float, float]


class Facts(NamedTuple):
    """Learned by reading the source, whatever the model."""

    points: int
    is_mesh: bool
    size: Vector
    """Extents along x, y and z, in the file's units."""
    radius: float
    """Root mean square distance from the centre, in the file's units."""
    scene: bool = False
    has_colors: bool = False
    has_intensity: bool = False
    dropped: int = 0
    digest: str = ""
    """Recognises the file after it has moved."""

    @classmethod
    def from_wire(cls, fields: list) -> "Facts":
        points, is_mesh, size, *rest = fields
        return cls(points, is_mesh, tuple(size), *rest)


class Result(NamedTuple):
    label: str
    confidence: float
    unsure: bool
    top: tuple[tuple[str, float], ...]

    @classmethod
    def from_wire(cls, fields: list) -> "Result":
        label, confidence, unsure, top = fields
        return cls(label, confidence, unsure, tuple(map(tuple, top)))
