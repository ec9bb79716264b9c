"""What is built into a room, or hangs in it, and is easily taken for furniture: cubicles, screens, pillars, stairs."""

import numpy as np

from synthetic.rooms.shapes import Joinery
from synthetic.solids import turned

Group = list[tuple[str, np.ndarray]]
"""Objects placed together: their kinds and points. The kind "wall" is structure."""


def shifted(points: np.ndarray, x: float = 0, y: float = 0, z: float = 0) -> np.ndarray:
    return points + np.array([x, y, z])


class Fitter(Joinery):
    """Makes groups with their backs towards -y."""

    def _panel(self, length: float, bottom: float, top: float, thickness: float = 0.03) -> np.ndarray:
        """From x = 0, about y = 0."""
        return self.box((length, thickness, top - bottom), (length / 2, 0, bottom))

    def _stall_group(self) -> Group:
        """A row of toilet cubicles."""
        w, d, bottom, top = (self.between(*span) for span in ((0.8, 1.2), (1.3, 1.6), (0.15, 0.35), (1.6, 2.05)))
        count, post, fronted = self.rng.integers(1, 4), self.between(0.1, 0.4), self.chance(0.8)
        group = []
        for x in np.arange(count + 1) * w:
            group.append(("wall", shifted(turned(self._panel(d, bottom, top), np.pi / 2), x)))
            group += [("wall", shifted(self._panel(post, 0, top + 0.1), x - post / 2, d))] * fronted
        for x in np.arange(count) * w:
            toilet = self.make("toilet")
            holder = self.box((0.13, self.between(0.15, 0.45), 0.27), (x + 0.08, 0.85, self.between(0.45, 0.85)), 0.03)
            group += [("toilet", shifted(toilet, x + w / 2, -toilet[:, 1].min())), ("clutter", holder)]
            swing = self.rng.choice([0, self.between(-0.4, 0.4), self.between(-1.5, 1.6)])
            door = turned(self._panel(w - post - 0.02, bottom, top), swing)
            group += [("door", shifted(door, x + post / 2 + 0.01, d))] * fronted
        return group

    def _shower_group(self) -> Group:
        w, d, top = self.between(0.8, 1.3), self.between(0.75, 1), self.between(1.85, 2.4)
        side = turned(self._panel(d, 0, top, self.rng.choice([0.03, 0.12])), np.pi / 2)
        front = self.curtain(w * self.between(0.3, 1), 0.15, 1.95)
        group = [("wall", side), ("wall", shifted(side, w)), ("wall", shifted(self._panel(w, 0, 0.12, 0.08), y=d))]
        return group + [("curtain", shifted(front, y=d))] * self.chance(0.6)

    def _screen_group(self) -> Group:
        """An office divider, a half wall or a board on legs."""
        length, top = self.between(0.7, 2.4), self.between(1.05, 1.95)
        bottom, thickness = self.rng.choice([0, 0, 0.12, 0.45 * top]), self.between(0.03, 0.13)
        parts = [self._panel(length, bottom, top, thickness), *(self.tube(0.02, top, (x, 0, 0)) for x in (0, length))]
        if not bottom and self.chance(0.35):
            parts.append(turned(self._panel(self.between(0.6, 1.4), 0, top, thickness), np.pi / 2))
        return [("wall", turned(np.concatenate(parts), self.rng.integers(2) * np.pi / 2))]

    def _stairs_group(self) -> Group:
        w, going, rise = self.between(0.8, 1.3), self.between(0.24, 0.3), self.between(0.16, 0.2)
        steps = [self.box((going, w, rise * (n + 1)), (n * going, 0, 0)) for n in range(self.rng.integers(3, 10))]
        return [("oddment", np.concatenate(steps))]

    def _closet_group(self) -> Group:
        """Clothes on a rail, under a shelf."""
        w, rail = self.between(0.8, 2), self.between(1.5, 1.85)
        drops = self.rng.uniform(0.6, 1.2, int(w * self.between(0.5, 1) / 0.13))
        clothes = [self.box((0.1, 0.48, drop), (0.13 * n + 0.1, 0, rail - drop), 0.05) for n, drop in enumerate(drops)]
        group = [("heap", self.lumpy(np.concatenate(clothes), 0.03))]
        group += [("bookshelf", self.box((w, 0.4, 0.03), (w / 2, -0.08, rail + 0.08)))] * self.chance(0.7)
        sides = [shifted(turned(self._panel(0.65, 0, 3, 0.1), np.pi / 2), x, -0.3) for x in (-0.05, w + 0.05)]
        return group + [("wall", np.concatenate(sides))] * self.chance(0.6)

    def _pillar_group(self) -> Group:
        w = self.between(0.25, 0.9)
        return [("wall", self.box((w, self.between(0.12, 0.6), 3)) if self.chance(0.85) else self.tube(w / 3, 3))]

    def _hanging_group(self) -> Group:
        """A towel, a coat or a dispenser on the wall."""
        size = np.array([self.between(0.2, 0.6), self.between(0.08, 0.22), self.between(0.25, 0.9)])
        return [("heap", shifted(self.make(self.rng.choice(["heap", "box"]), size), z=self.between(0.6, 1.2)))]

    def curtain(self, width: float, bottom: float, top: float) -> np.ndarray:
        """From x = 0, hanging in folds about y = 0."""
        cloth = self.sheet((0, 0, bottom), (width * 1.3, 0, 0), (0, 0, top - bottom)) / (1.3, 1, 1)
        phase = cloth[:, 0] * self.between(18, 45) + 1.5 * np.sin(cloth[:, 0] * 7 + cloth[:, 2])
        cloth[:, 1] += self.between(0.025, 0.08) * np.sin(phase)
        return self.lumpy(cloth, 0.025, 1)
