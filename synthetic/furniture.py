"""Furniture and street objects at real sizes, in metres: centred, on z = 0, with their backs towards -y."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from synthetic.solids import Solids, extent, grounded, turned

Models = dict[str, np.ndarray]
"""Stored shapes by class, (objects, points, 3), z up."""

SIZES = {
    "chair": ((0.42, 0.68), (0.45, 0.68), (0.72, 1.1)),
    "armchair": ((0.7, 1.0), (0.7, 0.95), (0.7, 1.0)),
    "stool": ((0.3, 0.45), (0.3, 0.45), (0.42, 0.78)),
    "table": ((0.7, 2.4), (0.65, 1.2), (0.7, 0.8)),
    "desk": ((1.0, 1.9), (0.55, 0.85), (0.7, 0.8)),
    "coffee_table": ((0.5, 1.3), (0.45, 0.7), (0.35, 0.52)),
    "sofa": ((1.3, 2.5), (0.75, 1.05), (0.7, 0.98)),
    "bed": ((0.95, 2.0), (1.9, 2.2), (0.6, 1.25)),
    "night_stand": ((0.38, 0.65), (0.35, 0.55), (0.45, 0.75)),
    "dresser": ((0.5, 1.6), (0.4, 0.65), (0.65, 1.35)),
    "wardrobe": ((0.6, 1.6), (0.45, 0.75), (1.5, 2.1)),
    "bookshelf": ((0.6, 1.8), (0.28, 0.45), (0.9, 2.1)),
    "toilet": ((0.38, 0.5), (0.62, 0.78), (0.65, 0.85)),
    "bathtub": ((1.4, 1.7), (0.7, 0.82), (0.4, 0.6)),
    "sink": ((0.45, 0.7), (0.4, 0.55), (0.2, 0.35)),
    "bin": ((0.25, 0.45), (0.22, 0.42), (0.28, 0.8)),
    "monitor": ((0.4, 0.65), (0.15, 0.22), (0.35, 0.5)),
    "lamp": ((0.22, 0.4), (0.22, 0.4), (0.4, 0.7)),
    "plant": ((0.35, 0.8), (0.35, 0.8), (0.5, 1.6)),
    "pillow": ((0.4, 0.7), (0.3, 0.45), (0.12, 0.3)),
    "clutter": ((0.08, 0.45), (0.08, 0.35), (0.04, 0.35)),
    "car": ((1.6, 1.95), (3.6, 4.9), (1.35, 1.9)),
    "van": ((1.9, 2.5), (4.8, 8.0), (2.0, 3.2)),
    "person": ((0.45, 0.7), (0.3, 0.5), (1.5, 1.9)),
    "pole": ((0.12, 0.3), (0.6, 1.8), (2.5, 7.0)),
    "bush": ((0.8, 2.0), (1.0, 4.0), (0.8, 2.2)),
    "tree": ((2.0, 5.0), (2.0, 5.0), (4.0, 9.0)),
}
"""Ranges of width, depth and height."""

STORED_AS = {"armchair": "chair", "coffee_table": "table"}
BACKED = {"chair", "armchair", "sofa", "bed", "toilet"}


def read_models(folder: Path, files: str = "ply_data_train[0-3].h5") -> Models:
    """ModelNet40 objects. The fifth training file is left out, so that measurements can use unseen shapes."""
    import h5py

    points, labels = [], []
    for path in sorted(folder.glob(files)):
        with h5py.File(path) as file:
            points.append(file["data"][:])
            labels.append(file["label"][:].ravel())
    shapes, classes = np.concatenate(points), np.concatenate(labels)
    names = (folder / "shape_names.txt").read_text().split()
    return {name: shapes[classes == index] for index, name in enumerate(names) if (classes == index).any()}


@dataclass
class Workshop(Solids):
    models: Models = field(default_factory=dict)

    def size(self, kind: str) -> np.ndarray:
        return np.array([self.between(*limits) for limits in SIZES[kind]])

    def make(self, kind: str, size: np.ndarray | None = None) -> np.ndarray:
        size = self.size(kind) if size is None else size
        if STORED_AS.get(kind, kind) in self.models and self.chance(0.55):
            return self._fitted(kind, size)
        builder = {"armchair": "sofa", "desk": "table", "coffee_table": "table", "van": "car"}.get(kind, kind)
        return grounded(np.concatenate(getattr(self, f"_{builder}", self._cabinet)(*size)))

    def anything(self, length: float) -> np.ndarray:
        """An object of any class or a plain solid, with its longest side this long."""
        if self.models and self.chance(0.65):
            shape = self.stored(self.rng.choice(list(self.models)))
            return grounded(self.filled(shape * length / extent(shape).max()))
        if self.chance(0.5):
            return grounded(np.concatenate(self._clutter(*length * self.rng.uniform(0.35, 1, 3))))
        kind = self.rng.choice(list(SIZES))
        size = self.size(kind)
        return Workshop(self.rng, self.step * size.max() / length).make(kind, size) * length / size.max()

    def stored(self, name: str) -> np.ndarray:
        return grounded(self.models[name][self.rng.integers(len(self.models[name]))].astype(float))

    def _fitted(self, kind: str, size: np.ndarray) -> np.ndarray:
        """Of a few stored shapes, the one that needs the least stretching to this size."""
        shapes = [self._facing(kind, self.stored(STORED_AS.get(kind, kind))) for _ in range(3)]
        shape = min(shapes, key=lambda shape: np.std(np.log(size / (extent(shape) + 1e-3))))
        return grounded(self.filled(shape * size / (extent(shape) + 1e-3)))

    def _facing(self, kind: str, shape: np.ndarray) -> np.ndarray:
        width, depth, height = extent(shape)
        if kind not in BACKED:
            return turned(shape, np.pi / 2) if (depth > width) != (kind == "car") else shape
        x, y = shape[shape[:, 2] > 0.75 * height, :2].mean(0) / (width, depth)
        return turned(shape, -np.pi / 2 * (1 + np.round(np.arctan2(y, x) / (np.pi / 2))))

    def _legs(self, w: float, d: float, h: float) -> list[np.ndarray]:
        radius = self.between(0.008, 0.03)
        return [self.tube(radius, h, (x * w, y * d, 0)) for x in (-0.44, 0.44) for y in (-0.44, 0.44)]

    def _pedestal(self, reach: float, h: float) -> list[np.ndarray]:
        spoke = self.box((reach, 0.04, 0.04), (reach / 2, 0, 0.04))
        return [self.tube(0.03, h), *(turned(spoke, angle) for angle in np.arange(5) * 0.4 * np.pi)]

    def _chair(self, w: float, d: float, h: float) -> list[np.ndarray]:
        seat, pad = self.between(0.4, 0.53), self.between(0.03, 0.1)
        start = seat + (self.between(0.05, 0.17) if self.chance(0.5) else 0)
        back = self.box((w * self.between(0.75, 0.95), self.between(0.02, 0.09), h - start), (0, 0, start), 0.03)
        back[:, 1] += self.between(0, 1.2) * back[:, 0] ** 2 - self.between(0, 0.3) * (back[:, 2] - h) - d / 2
        parts = [self.box((w * 0.9, d * 0.85, pad), (0, d * 0.07, seat - pad), 0.04), back]
        parts += [self.tube(0.012, start - seat + pad, (x, -d * 0.37, seat - pad)) for x in (-w / 4, w / 4)]
        if self.chance(0.5):
            for x in (-w / 2, w / 2):
                parts += [self.box((0.05, d * 0.6, 0.03), (x, 0, seat + 0.17)), self.tube(0.015, 0.2, (x, 0, seat))]
        return parts + (self._pedestal(0.3, seat - pad) if self.chance(0.45) else self._legs(w, d * 0.9, seat - pad))

    def _stool(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.box((w, d, 0.06), (0, 0, h - 0.06), 0.03), *self._legs(w, d, h - 0.05)]

    def _table(self, w: float, d: float, h: float) -> list[np.ndarray]:
        thick = self.between(0.02, 0.09)
        if w < 1.25 * d and self.chance(0.6):
            rim = self.tube(d / 2, thick, (0, 0, h - thick))
            return [self.disc(d / 2, (0, 0, h)), rim, *self._pedestal(d / 3, h - thick)]
        parts = [self.box((w, d, thick), (0, 0, h - thick), 0.015)]
        if self.chance(0.55):
            return parts + self._legs(w, d, h - thick)
        for side in (-1, 1):
            wide = 0.4 if w > 1.1 and self.chance(0.3) else 0.03
            parts.append(self.box((wide, d * 0.9, h - thick), (side * (w - wide) * 0.48, 0, 0)))
        return parts

    def _sofa(self, w: float, d: float, h: float) -> list[np.ndarray]:
        seat, arm, soft, lift = self.between(0.38, 0.5), self.between(0.08, 0.25), self.between(0.03, 0.1), 0.06
        places, thick, rest = max(1, round(w / 0.75)), self.between(0.15, 0.3), self.between(0.52, min(h, 0.75))
        parts = self._legs(w, d, lift)
        for x in (np.arange(places) + 0.5) * w / places - w / 2:
            back = self.box((w / places, thick, h - lift), (x, (thick - d) / 2, lift), soft)
            parts += [back, self.box((w / places, d - thick, seat - lift), (x, thick / 2, lift), soft)]
        if self.chance(0.85):
            parts += [self.box((arm, d, rest - lift), (side * (w - arm) / 2, 0, lift), soft) for side in (-1, 1)]
        if places > 2 and self.chance(0.4):
            parts.append(self.box((0.8, 0.8, seat - lift), (w / 2 - 0.4, d / 2 + 0.38, lift), soft))
        return parts

    def _bed(self, w: float, d: float, h: float) -> list[np.ndarray]:
        top, lift = min(h, self.between(0.42, 0.8)), self.between(0.02, 0.3)
        mattress = self.box((w, d, top - lift), (0, 0, lift), 0.1)
        folds = np.sin(mattress[:, :2] @ self.rng.normal(0, 7, (2, 4))).sum(1)
        mattress[:, 2] += folds * self.between(0, 0.025) * mattress[:, 2] / top
        return [mattress, self.box((w, 0.06, h), (0, -d / 2, 0)), *self._legs(w, d, lift)]

    def _cabinet(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.box((w, d, h), rounding=0.02)]

    def _bookshelf(self, w: float, d: float, h: float) -> list[np.ndarray]:
        parts = [self.box((0.02, d, h), (x, 0, 0)) for x in (-w / 2, w / 2)]
        parts.append(self.sheet((-w / 2, -d / 2, 0), (w, 0, 0), (0, 0, h)))
        for level in np.linspace(0.06, h, max(3, round(h / 0.35))):
            parts.append(self.sheet((-w / 2, -d / 2, level), (w, 0, 0), (0, d, 0)))
            if level < h and self.chance(0.8):
                row = w * self.between(0.3, 0.95)
                books = (row, d * self.between(0.5, 0.9), self.between(0.15, 0.28))
                parts.append(self.box(books, (self.between(-0.5, 0.5) * (w - row), 0, level)))
        return parts

    def _toilet(self, w: float, d: float, h: float) -> list[np.ndarray]:
        tank = self.box((w, 0.2, h - 0.35), (0, 0.1 - d / 2, 0.35), 0.04)
        return [tank, self.blob((w * 0.45, d * 0.38, 0.1), (0, 0.09, 0.34)), self.tube(0.13, 0.3)]

    def _bathtub(self, w: float, d: float, h: float) -> list[np.ndarray]:
        tub = self.box((w, d, h), rounding=0.03)
        tub[:, 2] -= 0.8 * h * np.clip(np.min((w / 2, d / 2) - np.abs(tub[:, :2]), axis=1) / 0.15 - 0.5, 0, 1)
        return [tub]

    _sink = _bathtub

    def _bin(self, w: float, d: float, h: float) -> list[np.ndarray]:
        body = self.tube(w * 0.4, h, taper=1.25) * (1, d / w, 1)
        return [body, self.disc(w * 0.35, (0, 0, h * self.between(0.2, 1)))]

    def _monitor(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.box((w, 0.04, h - 0.1), (0, 0, 0.1)), self.tube(0.025, 0.12), self.disc(d / 2, (0, 0, 0.01))]

    def _lamp(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.tube(w / 2, h * 0.4, (0, 0, h * 0.6), 0.6), self.tube(d / 8, h * 0.7)]

    def _plant(self, w: float, d: float, h: float) -> list[np.ndarray]:
        crown = self.blob((w / 2, d / 2, h * 0.33), (0, 0, h * 0.67))
        return [crown + self.rng.normal(0, w / 20, crown.shape), self.tube(min(w / 5, 0.2), h * 0.42)]

    _tree = _bush = _plant

    def _pillow(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.box((w, d, h), rounding=0.1)]

    def _clutter(self, w: float, d: float, h: float) -> list[np.ndarray]:
        if self.chance(0.4):
            return [self.box((w, d, h), rounding=self.rng.choice([0, 0.2]) * h)]
        if self.chance(0.5):
            return [self.blob((w / 2, d / 2, h / 2), (0, 0, h / 2))]
        taper = self.rng.choice([1, 1, 0.1])
        return [self.tube(d / 2, h, taper=taper), self.disc(taper * d / 2, (0, 0, h))]

    def _car(self, w: float, d: float, h: float) -> list[np.ndarray]:
        body = self.box((w, d, h * 0.45), (0, 0, h * 0.15), 0.15)
        cabin = self.box((w * 0.9, d * self.between(0.5, 0.8), h * 0.45), (0, -d * 0.08, h * 0.55), 0.2)
        places = [(x * w, y * d, 0.32) for x in (-0.45, 0.45) for y in (-0.3, 0.3)]
        return [body, cabin, *(self.blob((0.1, 0.32, 0.32), place) for place in places)]

    def _person(self, w: float, d: float, h: float) -> list[np.ndarray]:
        trunk, head = self.blob((w / 2, d / 2, h * 0.22), (0, 0, h * 0.66)), self.blob((0.1,) * 3, (0, 0, h - 0.11))
        return [trunk, head, *(self.tube(0.08, h / 2, (x, 0, 0)) for x in (-0.11, 0.11))]

    def _pole(self, w: float, d: float, h: float) -> list[np.ndarray]:
        return [self.tube(w / 2, h), self.box((w, d, 0.2), (0, d / 2, h - 0.2))]
