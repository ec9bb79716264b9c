"""A what-if: the object turned, thinned, jittered or cut."""

from dataclasses import dataclass, field

import numpy as np

from pcstudio.geometry.prepare import FEWEST_POINTS


@dataclass(frozen=True, eq=False)
class Perturbation:
    """The default changes nothing."""

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    thin: float = 0.0
    """Share of the model's points taken out at random."""
    jitter: float = 0.0
    """Standard deviation of the noise, as a share of the object's RMS radius."""
    cut: float = 0.0
    """Share of the points cut off by a plane."""
    upright: bool = False
    """The rotation stands the object on z."""

    @property
    def turns(self) -> bool:
        return not np.array_equal(self.rotation, np.eye(3))

    @property
    def damages(self) -> bool:
        return bool(self.thin or self.jitter or self.cut)

    @property
    def active(self) -> bool:
        return self.turns or self.damages

    def damage(self, points: np.ndarray) -> np.ndarray:
        """For a shape's points. The draws are fixed, so that a slider changes the cloud smoothly."""
        rng = np.random.default_rng(0)
        noise, luck = rng.normal(size=points.shape), rng.random(len(points))
        left = np.argsort(points @ (0.8, 0.0, 0.6))[: _kept(len(points), self.cut)]
        left = np.sort(left[np.argsort(luck[left])[: _kept(len(left), self.thin)]])
        return (points + self.jitter * noise)[left]


def _kept(count: int, lost: float) -> int:
    return max(round(count * (1 - lost)), FEWEST_POINTS + 4)
