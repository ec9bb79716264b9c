"""What stands in a room, at true size: built from solids, or taken from the catalogue or ModelNet40."""

from dataclasses import dataclass, field

import numpy as np

from synthetic import furniture
from synthetic.rooms.catalogue import Catalogue
from synthetic.scanning import waves
from synthetic.solids import extent, grounded, turned

SIZES = furniture.SIZES | {
    "armchair": ((0.62, 0.98), (0.62, 0.92), (0.66, 1.0)),
    "table": ((0.7, 2.4), (0.6, 1.25), (0.68, 0.8)),
    "sofa": ((1.2, 2.5), (0.7, 1.05), (0.66, 0.98)),
    "coffee_table": ((0.45, 1.3), (0.45, 0.75), (0.33, 0.58)),
    "dresser": ((0.4, 1.7), (0.35, 0.65), (0.55, 1.4)),
    "wardrobe": ((0.5, 2.2), (0.35, 0.7), (1.4, 2.35)),
    "bookshelf": ((0.6, 2.4), (0.26, 0.5), (0.75, 2.25)),
    "refrigerator": ((0.6, 0.92), (0.62, 0.82), (1.45, 1.85)),
    "sink": ((0.42, 0.7), (0.36, 0.55), (0.16, 0.4)),
    "bin": ((0.24, 0.6), (0.2, 0.5), (0.27, 0.9)),
    "box": ((0.25, 0.65), (0.2, 0.45), (0.15, 0.45)),
    "monitor": ((0.38, 0.65), (0.12, 0.22), (0.34, 0.52)),
    "lamp": ((0.22, 0.45), (0.22, 0.42), (0.4, 0.8)),
    "appliance": ((0.55, 0.85), (0.55, 0.75), (0.82, 1.2)),
    "ottoman": ((0.4, 0.9), (0.4, 0.6), (0.33, 0.46)),
    "heap": ((0.25, 0.7), (0.2, 0.5), (0.12, 0.55)),
    "radiator": ((0.6, 2.5), (0.08, 0.28), (0.45, 0.85)),
}
"""Ranges of width, depth and height."""

CLASSES = {"armchair": "chair", "stool": "chair", "coffee_table": "table", "bookshelf": "shelf"}
CLASSES |= dict.fromkeys(("dresser", "wardrobe"), "cabinet")
CLASSES |= dict.fromkeys(("appliance", "ottoman", "heap", "radiator", "oddment", "clutter"), "other")
"""The `indoor` model's class for each kind whose name is not one already."""

STORED = {
    "chair": "chair", "armchair": "chair", "stool": "stool", "table": "table", "coffee_table": "table", "desk": "desk",
    "sofa": "sofa", "bed": "bed", "night_stand": "night_stand", "dresser": "dresser", "wardrobe": "wardrobe",
    "bookshelf": "bookshelf", "toilet": "toilet", "bathtub": "bathtub", "sink": "sink", "monitor": "monitor",
    "lamp": "lamp", "plant": "plant",
}  # fmt: skip
BACK_TOWARDS_X = {"desk", "sofa", "dresser", "night_stand", "monitor", "bathtub", "table", "stool"}
"""ModelNet40's other classes have their backs towards +y."""
FLAT_SIDED = {"dresser", "wardrobe", "night_stand", "bookshelf", "bed", "desk", "table", "monitor"}
"""2,048 stored points show large flat faces poorly, so these are more often built."""


@dataclass
class Joinery(furniture.Workshop):
    """Makes one piece of furniture at a time: centred, on z = 0, with its back towards -y."""

    catalogue: Catalogue = field(default_factory=dict)

    def size(self, kind: str) -> np.ndarray:
        shares = 0.4 * self.rng.random() + 0.6 * self.rng.random(3) if kind == "bin" else self.rng.random(3)
        return np.array([low + (high - low) * share for (low, high), share in zip(SIZES[kind], shares, strict=True)])

    def make(self, kind: str, size: np.ndarray | None = None) -> np.ndarray:
        meshes = self.catalogue.get(kind, [])
        if kind in ("oddment", "clutter") and meshes and self.chance(0.9 if kind == "oddment" else 0.5):
            mesh = meshes[self.rng.integers(len(meshes))]
            return mesh.sampled(mesh.size * self.between(0.85, 1.15), self.step, self.rng)
        kind = "heap" if kind == "oddment" else kind
        size = self.size(kind) if size is None else size
        if meshes and self.chance(min(0.33, len(meshes) / 25)):
            drawn = [meshes[index] for index in self.rng.integers(len(meshes), size=4)]
            mesh = min(drawn, key=lambda mesh: np.abs(np.log(size / mesh.size)).sum())
            return mesh.sampled(size, self.step, self.rng)
        if STORED.get(kind) in self.models and self.chance(0.3 if kind in FLAT_SIDED else 0.5):
            return self._fitted(kind, size)
        builder = {"coffee_table": "table"}.get(kind, kind)
        return grounded(np.concatenate(getattr(self, f"_{builder}", self._cabinet)(*size)))

    def _fitted(self, kind: str, size: np.ndarray) -> np.ndarray:
        angle = -np.pi / 2 if STORED[kind] in BACK_TOWARDS_X else np.pi
        shapes = [turned(self.stored(STORED[kind]), angle) for _ in range(4)]
        shape = min(shapes, key=lambda shape: np.std(np.log(size / (extent(shape) + 1e-3))))
        return grounded(self.filled(shape * size / (extent(shape) + 1e-3)))

    def lumpy(self, points: np.ndarray, amount: float, length: float = 0.5) -> np.ndarray:
        return points + waves(points, length, self.rng, 3) * amount

    def _cabinet(self, w: float, d: float, h: float) -> list[np.ndarray]:
        lift = self.rng.choice([0, 0, self.between(0.05, min(0.2, h / 3))])
        body = self.box((w, d, h - lift), (0, 0, lift), 0.015)
        front = body[:, 1] > d / 2 - 0.005
        pitch = h / self.rng.integers(1, 5)
        body[front, 1] += self.between(-0.025, 0.025) * (body[front, 2] % pitch < 0.05)
        if self.chance(0.12):  # An open compartment.
            low = self.between(0.1, 0.6) * h
            high, half = min(low + self.between(0.15, 0.5), h - 0.04), w * self.between(0.2, 0.46)
            body[front & (body[:, 2] > low) & (body[:, 2] < high) & (np.abs(body[:, 0]) < half), 1] -= 0.8 * d
            return [body, self.sheet((-half, -0.3 * d, low), (2 * half, 0, 0), (0, 0.8 * d, 0))]
        return [body, *(self._legs(w, d, lift) if lift else [])]

    def _night_stand(self, w: float, d: float, h: float) -> list[np.ndarray]:
        if self.chance(0.7):
            return self._cabinet(w, d, h)
        return [self.box((w, d, 0.15), (0, 0, h - 0.15)), self.box((w, d, 0.02), (0, 0, 0.15)), *self._legs(w, d, h)]

    def _refrigerator(self, w: float, d: float, h: float) -> list[np.ndarray]:
        body, seam = self.box((w, d - 0.05, h), rounding=0.04), h * self.rng.choice([0.35, 0.68])
        body[:, 1] += (body[:, 1] > 0) * self.between(0, 0.03) * (1 - (2 * body[:, 0] / w) ** 2)
        x = w * self.rng.choice([-0.4, 0, 0.4])
        return [body, *(self.box((0.04, 0.05, 0.35), (x, d / 2, z)) for z in (seam - 0.4, seam + 0.05))]

    def _appliance(self, w: float, d: float, h: float) -> list[np.ndarray]:
        top = min(h, self.between(0.8, 0.95))
        upper = (w * self.between(0.7, 1), d * self.rng.choice([0.15, 0.8]), h - top + 0.03)
        return [self.lumpy(self.box((w, d, top), rounding=0.03), 0.008), self.box(upper, (0, (upper[1] - d) / 2, top))]

    def _table(self, w: float, d: float, h: float) -> list[np.ndarray]:
        if self.chance(0.45 if w < 1.25 * d else 0.1):
            top = np.concatenate([self.disc(d / 2, (0, 0, h)), self.tube(d / 2, 0.04, (0, 0, h - 0.04))])
            legs = self._pedestal(d / 3, h) if self.chance(0.6) else self._legs(0.7 * w, 0.7 * d, h)
            return [top * (w / d, 1, 1), *legs]
        thick = self.between(0.02, 0.12)
        parts = [self.box((w, d, thick), (0, 0, h - thick), 0.015)]
        if h < 0.6 and self.chance(0.35):
            return [*parts, self.box((w * 0.9, d * 0.9, self.rng.choice([0.03, h - 0.1])), (0, 0, 0.1))]
        if self.chance(0.2):  # A plinth, or a box for cables.
            return [*parts, self.box((w * self.between(0.25, 0.6), d * self.between(0.25, 0.6), h - thick))]
        if self.chance(0.7):
            return parts + self._legs(w, d, h - thick)
        return parts + [self.box((0.06, d * self.between(0.1, 0.7), h - thick), (x * w, 0, 0)) for x in (-0.35, 0.35)]

    def _armchair(self, w: float, d: float, h: float) -> list[np.ndarray]:
        if self.chance(0.6):
            return self._sofa(w, d, h)
        seat, arm, rest = self.between(0.38, 0.47), self.between(0.04, 0.14), self.between(0.55, min(h, 0.72))
        low = self.rng.choice([0.05, 0.25, rest - 0.05])
        arms = [self.box((arm, d, rest - low), (side * (w - arm) / 2, 0, low), 0.02) for side in (-1, 1)]
        cushions = [self.box((w - arm, d, 0.16), (0, 0, seat - 0.16), 0.05)]
        cushions.append(self.box((w - arm, 0.13, h - 0.3), (0, 0.06 - d / 2, 0.3), 0.05))
        return [*arms, *cushions, *self._legs(w, d, rest)]

    def _desk(self, w: float, d: float, h: float) -> list[np.ndarray]:
        parts = [self.box((w, d, self.between(0.03, 0.13)), rounding=0.01)]
        parts[0][:, 2] += h - parts[0][:, 2].max()
        if self.chance(0.2):
            return parts + self._legs(w, d, h)
        for side in (-1, 1):
            wide = self.between(0.33, 0.45) if self.chance(0.4) else 0.03
            parts.append(self.box((wide, d * 0.95, h - 0.03), (side * (w - wide) / 2, 0, 0)))
        if self.chance(0.5):
            parts.append(self.sheet((-w / 2, -d / 2, 0.3), (w, 0, 0), (0, 0, h - 0.3)))
        if self.chance(0.12):  # A hutch.
            parts += [part + np.array([0, 0.14 - d / 2, h]) for part in self._bookshelf(w, 0.28, 0.7)]
        return parts

    def _bed(self, w: float, d: float, h: float) -> list[np.ndarray]:
        parts = super()._bed(w, d, h)
        parts[0] = self.lumpy(parts[0], self.between(0, 0.03))
        if self.chance(0.3):
            parts.append(self.box((w, 0.05, min(h, self.between(0.5, 0.95))), (0, d / 2, 0)))
        return parts if self.chance(0.75) else parts[:1] + parts[2:]

    def _bookshelf(self, w: float, d: float, h: float) -> list[np.ndarray]:
        bays = max(1, round(w / self.between(0.4, 1.1)))
        parts = [self.box((0.02, d, h), (x, 0, 0)) for x in np.linspace(-w / 2, w / 2, bays + 1)]
        if self.chance(0.75):
            parts.append(self.sheet((-w / 2, -d / 2, 0), (w, 0, 0), (0, 0, h)))
        levels = np.linspace(0.06, h, max(2, round(h / self.between(0.28, 0.45)) + 1))
        parts += [self.box((w, d, 0.025), (0, 0, level - 0.025)) for level in levels]
        return parts + self.contents(w, d, levels)

    def contents(self, w: float, d: float, levels: np.ndarray) -> list[np.ndarray]:
        """Books and boxes on each of the levels but the last."""
        parts, full = [], self.rng.choice([0.15, 0.5, 0.8, 1])
        for level, gap in zip(levels, np.diff(levels), strict=False):
            edges = np.sort(self.rng.uniform(-w / 2, w / 2, int(w * 3) + 1))
            for left, right in zip([-w / 2, *edges], [*edges, w / 2], strict=True):
                if self.chance(full):
                    size = (right - left, d * self.between(0.5, 1), gap * self.between(0.3, 0.88))
                    parts.append(self.box(size, ((left + right) / 2, 0, level)))
        return parts

    def _sink(self, w: float, d: float, h: float) -> list[np.ndarray]:
        basin = self.box((w, d, h), rounding=0.06)
        inside = 1 - np.hypot(basin[:, 0] / (0.43 * w), (basin[:, 1] - 0.03) / (0.38 * d)) ** 4
        basin[:, 2] -= (basin[:, 2] > 0.9 * h) * 0.14 * inside.clip(0)
        splash = self.box((w, 0.05, self.rng.choice([0.02, 0.1])), (0, 0.025 - d / 2, h - 0.01))
        return [basin, splash, self.tube(0.02, 0.12, (0, 0.08 - d / 2, h))]

    def _monitor(self, w: float, d: float, h: float) -> list[np.ndarray]:
        if self.chance(0.1):  # A tube television.
            body = self.box((0.8 * w, 0.6 * w, h), rounding=0.04)
            return [body * np.where(body[:, 1:2] < 0, (0.75, 1, 0.8), 1)]
        return super()._monitor(w, d, h)

    def _toilet(self, w: float, d: float, h: float) -> list[np.ndarray]:
        rim = self.between(0.38, 0.45)
        oval = np.concatenate([self.tube(0.12, rim, taper=1.55), self.disc(0.19, (0, 0, rim))])
        if self.chance(0.5):  # The lid is up.
            oval[(oval[:, 2] == rim) & (np.hypot(oval[:, 0], oval[:, 1]) < 0.125), 2] -= 0.17
        tank = (w, 0.2, h - rim) if self.chance(0.7) else (0.08, 0.08, h - rim)
        parts = [oval * (1, 1.28, 1) + (0, d / 2 - 0.24, 0), self.box(tank, (0, 0.1 - d / 2, rim), 0.04)]
        return [*parts, self.box((0.24, 0.3, rim), (0, 0.17 - d / 2, 0), 0.05)]

    def _bin(self, w: float, d: float, h: float) -> list[np.ndarray]:
        if self.chance(0.45):
            return super()._bin(w, d, h)
        body = self.box((w, d, h), rounding=0.05)
        body[:, :2] *= 1 - self.between(0.05, 0.25) * (1 - body[:, 2:] / h)
        if self.chance(0.65):
            body[(body[:, 2] > h - 0.005) & (np.abs(body[:, :2] / (w, d)).max(1) < 0.43), 2] *= self.between(0.2, 0.8)
        return [body]

    def _box(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.box((w, d, h))]

    _radiator = _box

    def _ottoman(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.box((w, d, h), rounding=0.08)]

    def _heap(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.lumpy(self.box((w, d, h), rounding=0.2), self.between(0.015, 0.05), 0.4)]
