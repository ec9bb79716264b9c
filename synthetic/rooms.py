"""Furnished rooms as hand-held scanners leave them: chairs pushed under tables, furniture against ragged walls."""

import numpy as np

from synthetic.furniture import Models, Workshop
from synthetic.scanning import (
    Known,
    assemble,
    from_one_spot,
    fused,
    one_sided,
    roughened,
    sampled,
    smoothed,
    waves,
)
from synthetic.solids import extent, turned

Group = list[tuple[str, np.ndarray]]
"""Objects placed together: their kinds and points."""

STEP = 0.027
FURNITURE = {"chair", "armchair", "stool", "table", "desk", "coffee_table", "sofa", "bed", "night_stand", "dresser"}
FURNITURE |= {"wardrobe", "bookshelf", "toilet", "bathtub", "counter", "bin"}
"""The kinds that count when rooms are scored."""

PLANS = {
    "meeting": ((3.5, 7), "dining dining? row? storage? bin bin? chair? chair?"),
    "office": ((3, 6.5), "desk desk desk? desk? dining? storage storage? bin chair? clutter? clutter?"),
    "class": ((5, 8.5), "row row? dining dining dining? desk? storage? bin?"),
    "bedroom": ((3, 5.5), "bed bed? desk? storage storage? armchair? bin? clutter clutter? plant?"),
    "lounge": ((3.5, 7), "sofa sofa? armchair armchair? dining? storage row? plant? bin? clutter?"),
    "kitchen": ((3, 5.5), "counter counter? dining storage? bin bin? stool?"),
    "bathroom": ((1.8, 3), "toilet bathtub? counter? sink? bin clutter?"),
}
"""The range of a room's sides, and its groups; a question mark gives a group an even chance."""


class Arranger(Workshop):
    """Makes groups with their backs on the line y = 0."""

    def group(self, name: str) -> Group:
        single = [(name, self.make(name))] if not hasattr(self, f"_{name}_group") else None
        return single or getattr(self, f"_{name}_group")()

    def _things_on(self, kind: str, host: np.ndarray, count: int) -> Group:
        things = []
        for _ in range(count):
            spot = host[self.rng.integers(len(host)), :2] * 0.7 + host[:, :2].mean(0) * 0.3
            under = host[np.abs(host[:, :2] - spot).max(1) < 0.08, 2]
            if len(under):
                things.append((kind, turned(self.make(kind), self.rng.normal(0, 0.4)) + np.append(spot, under.max())))
        return things

    def _seat(self, chair: np.ndarray, edge: np.ndarray, angle: float, untidy: float) -> tuple[str, np.ndarray]:
        """A chair facing a table's edge, anywhere from pushed right in to pulled out."""
        points = turned(chair, self.rng.normal(0, untidy * 1.6))
        back = points[points[:, 2] > 0.85 * points[:, 2].max(), 1]
        pulled_out = self.between(-0.02, 0.05) if self.chance(0.35) else self.between(0.03, 0.35 + untidy)
        points += np.array([self.rng.normal(0, 0.03), -np.quantile(back, 0.8) - pulled_out, 0])
        return "chair", turned(points, angle) + edge

    def _dining_group(self) -> Group:
        size = self.size("table") * (self.between(1, 1.8) if self.chance(0.25) else 1, 1, 1)
        size[:2] = self.between(0.7, 1.3) if self.chance(0.25) else size[:2]
        table, chair, untidy = self.make("table", size), self.make("chair"), self.between(0.02, 0.35)
        (w, d, _), pitch = extent(table), extent(chair)[0] + self.between(0.03, 0.3)
        places = max(1, int(w / pitch))
        along = (np.arange(places) - (places - 1) / 2) * pitch
        edges = [((x, side * d / 2, 0), (side + 1) * np.pi / 2) for x in along for side in (-1, 1)]
        edges += [((side * w / 2, 0, 0), side * np.pi / 2) for side in (-1, 1) if self.chance(0.55)]
        chairs = [self._seat(chair, np.array(edge), angle, untidy) for edge, angle in edges if self.chance(0.85)]
        if chairs and self.chance(0.25):
            chairs += self._things_on("clutter", chairs[0][1], 1)
        return [("table", table), *chairs, *self._things_on("clutter", table, self.rng.poisson(1.2))]

    def _desk_group(self) -> Group:
        desk, group = self.make("desk"), []
        w, d, _ = extent(desk)
        if self.chance(0.15):
            wing = turned(self.make("desk", np.array([1.0, 0.55, desk[:, 2].max()])), np.pi / 2)
            desk = np.concatenate([desk, wing + np.array([0.275 - w / 2, d / 2 + 0.5, 0])])
        for place in range(self.rng.choice([1, 1, 1, 2])):
            here = desk + np.array([place * (w + self.between(0.03, 0.3)), 0, 0])
            group += [("desk", here), *self._things_on("clutter", here, self.rng.poisson(3))]
            if self.chance(0.35):
                group.append(("clutter", self.make("bin") * 0.8 + np.array([(place + 0.3) * w, 0, 0])))
            group += self._things_on("monitor", here, self.rng.poisson(0.9))
            if self.chance(0.9):
                edge = np.array([place * w + self.between(-0.1, 0.3) * w, d / 2, 0])
                group.append(self._seat(self.make("chair"), edge, np.pi, self.between(0.05, 0.5)))
        return group + (self._beside(group, "night_stand", -1) if self.chance(0.4) else [])

    def _row_group(self) -> Group:
        kind = "chair" if self.chance(0.8) else "armchair"
        chair = self.make(kind)
        pitch, count = extent(chair)[:2] + np.array([self.between(0, 0.15), 0.4]), self.rng.integers(2, 6)
        places = [(x, y) for y in range(self.rng.choice([1, 1, 2, 3])) for x in range(count)]
        return [(kind, turned(chair, self.rng.normal(0, 0.07)) + np.append(pitch * place, 0)) for place in places]

    def _beside(self, group: Group, kind: str, side: int) -> Group:
        others, points = np.concatenate([points for _, points in group]), self.make(kind)
        x = (side * others[:, 0]).max() + extent(points)[0] / 2 + self.between(0, 0.15)
        points = points + np.array([side * x, others[:, 1].min() + extent(points)[1] / 2 + self.between(0, 0.06), 0])
        on_top = self._things_on(self.rng.choice(["lamp", "clutter"]), points, self.rng.poisson(0.8))
        return [(kind, points), *(on_top if kind != "bin" else [])]

    def _bed_group(self) -> Group:
        bed = self.make("bed")
        head = bed[np.abs(bed[:, 1] - bed[:, 1].min() - 0.35) < 0.1]
        pillows = self._things_on("pillow", head if len(head) else bed, self.rng.integers(4))
        group = [("bed", bed), *pillows, *self._things_on("clutter", bed, self.rng.poisson(0.6))]
        for side in (-1, 1):
            group += self._beside(group, "night_stand", side) if self.chance(0.6) else []
        return group

    def _sofa_group(self) -> Group:
        sofa = self.make("sofa")
        group = [("sofa", sofa), *self._things_on("pillow", sofa[sofa[:, 2] < 0.5], self.rng.poisson(1))]
        for side in (-1, 1):
            group += self._beside(group, self.rng.choice(["night_stand", "armchair"]), side) if self.chance(0.3) else []
        if self.chance(0.7):
            table = self.make("coffee_table")
            table[:, 1] += sofa[:, 1].max() - table[:, 1].min() + self.between(0.1, 0.5)
            group += [("coffee_table", table), *self._things_on("clutter", table, self.rng.poisson(1))]
        return group

    def _storage_group(self) -> Group:
        kinds = ["dresser", "dresser", "wardrobe", "bookshelf", "bookshelf"]
        kind = self.rng.choice(kinds)
        first = self.make(kind)
        group = [(kind, first), *self._things_on("clutter", first, self.rng.poisson(1))]
        for _ in range(self.rng.choice(3)):
            group += self._beside(group, self.rng.choice([*kinds, "bin", "night_stand"]), 1)
        return group

    def _sink_group(self) -> Group:
        return [("sink", self.make("sink") + np.array([0, 0, self.between(0.5, 0.65)]))]

    def _counter_group(self) -> Group:
        w = self.between(0.7, 2.8)
        counter = self.box((w, 0.6, self.between(0.82, 0.95)), rounding=0.02)
        group = [("counter", counter), *self._things_on("clutter", counter, self.rng.poisson(2 * w))]
        if self.chance(0.6):
            group.append(("dresser", self.box((w, 0.34, 0.7), (0, -0.13, self.between(1.3, 1.5)))))
        return group + (self._beside(group, "wardrobe", 1) if self.chance(0.5) else [])


def furnish(shop: Arranger, names: list[str], sides: np.ndarray, taken: list[np.ndarray]) -> Group:
    """Tries each group against the walls or on the open floor until it fits. `taken` holds occupied rectangles."""
    placed: Group = []
    for name in names:
        group = shop.group(name)
        outline = np.concatenate([points[::9] for _, points in group])
        by_wall = shop.chance({"dining": 0.15, "row": 0.5, "chair": 0.3, "armchair": 0.5, "sofa": 0.8}.get(name, 0.92))
        for _ in range(25):
            wall = shop.rng.integers(4)
            angle = wall * np.pi / 2 + shop.rng.normal(0, 0.01 if by_wall else shop.rng.choice([0.03, 0.6]))
            plan = turned(outline, angle)[:, :2]
            low, span = plan.min(0), extent(plan)
            share = np.clip(shop.rng.uniform(-0.2, 1.2, 2), 0, 1) if by_wall else shop.rng.uniform(0.1, 0.9, 2)
            if by_wall:
                share[1 - wall % 2] = wall in (1, 2)
            margin = shop.between(0.015, 0.1)
            corner = margin + share * (sides - span - 2 * margin)
            clear = all(((corner > box[1] - 0.03) | (corner + span < box[0] + 0.03)).any() for box in taken)
            if clear and (span + 2 * margin < sides).all():
                taken.append(np.array([corner, corner + span]))
                placed += [(kind, turned(points, angle) + np.append(corner - low, 0)) for kind, points in group]
                break
    return placed


def shell(
    shop: Arranger, sides: np.ndarray, height: float, ceiling: bool
) -> tuple[list[np.ndarray], Group, list[np.ndarray]]:
    """The floor and walls; the doors, curtains and pictures on them; and the floor area that they take."""
    (w, d), taken, fittings = sides, [], []
    corners = [(0, 0), (w, 0), (w, d), (0, d)]
    floor = shop.sheet((0, 0, 0), (w, 0, 0), (0, d, 0))
    if shop.chance(0.45):
        x, y = sides * shop.rng.uniform(0.55, 0.93, 2)
        corners[2:3] = [(w, y), (x, y), (x, d)]
        floor = floor[(floor[:, 0] < x) | (floor[:, 1] < y)]
        taken.append(np.array([(x, y), (w, d)]))
    structure = [floor]
    if ceiling:
        lights = [(*sides * shop.rng.uniform(0.2, 0.8, 2), height - 0.15) for _ in range(shop.rng.integers(4))]
        structure += [floor + np.array([0, 0, height]), *(shop.box((1.2, 0.25, 0.1), place) for place in lights)]
    runs = list(zip(corners, corners[1:] + corners[:1], strict=True))
    if w > 4.5 and shop.chance(0.25):
        x, y = sides * shop.rng.uniform(0.3, 0.5, 2)
        runs += [((x, 0), (x, y)), ((x + 0.12, y), (x + 0.12, 0))]
        taken.append(np.array([(x, 0), (x + 0.12, y)]))
    for start, end in runs:
        run = np.subtract(end, start)
        wall, hung = _wall(shop, float(np.linalg.norm(run)), height)
        angle, origin = np.arctan2(run[1], run[0]), np.append(start, 0)
        if shop.chance(0.9):
            structure.append(turned(wall, angle) + origin)
            fittings += [(kind, turned(points, angle) + origin) for kind, points in hung]
    taken += [np.array([points.min(0)[:2], points.max(0)[:2]]) for kind, points in fittings if kind == "door"]
    return structure, fittings, taken


def _wall(shop: Arranger, length: float, height: float) -> tuple[np.ndarray, Group]:
    """Runs along x, with the room towards +y."""
    wall, hung = shop.sheet((0, 0, 0), (length, 0, 0), (0, 0, height)), []
    if length < 1.7:
        return wall, hung
    x = shop.between(0.8, length - 0.8)
    if shop.chance(0.3):
        wall = wall[(np.abs(wall[:, 0] - x) > 0.43) | (wall[:, 2] > 2.03)]
        if shop.chance(0.5):  # What is glimpsed through the door.
            beyond = shop.between(0.4, 1.8)
            glimpse = [shop.sheet((x - 0.7, 0, 0), (1.4, 0, 0), (0, -beyond, 0))]
            glimpse += [shop.sheet((x - 0.7, -beyond, 0), (1.4, 0, 0), (0, 0, 1.6))] if beyond > 1.2 else []
            wall = np.concatenate([wall, *glimpse])
        leaf = turned(shop.box((0.86, 0.04, 2.0), (0.43, 0, 0)), shop.rng.choice([0, shop.between(0.5, 1.7)]))
        hung.append(("door", leaf + np.array([x - 0.43, -0.03, 0])))
    elif shop.chance(0.35):
        wall[(np.abs(wall[:, 0] - x) < 0.7) & (np.abs(wall[:, 2] - 1.5) < 0.6), 1] -= shop.between(0.05, 0.25)
        if shop.chance(0.5):
            curtain = shop.sheet((x - 0.8, 0.12, 0.3), (shop.between(0.5, 1.6), 0, 0), (0, 0, 1.9))
            curtain[:, 1] += 0.04 * np.sin(curtain[:, 0] * 35)
            hung.append(("curtain", curtain))
    elif shop.chance(0.5):
        size = (shop.between(0.4, 1.5), shop.between(0.02, 0.12), shop.between(0.4, 0.9))
        hung.append(("picture", shop.box(size, (x, size[1] / 2, shop.rng.choice([0.1, 1.1, 1.3])))))
    return wall, hung


def room(seed: int, models: Models | None = None, points: int = 50_000) -> Known:
    """A scanned room, z up, in metres."""
    rng = np.random.default_rng(seed)
    shop = Arranger(rng, STEP, models or {})
    limits, plan = list(PLANS.values())[rng.choice(len(PLANS), p=(0.23, 0.2, 0.12, 0.15, 0.15, 0.09, 0.06))]
    sides, height = rng.uniform(*limits, 2), shop.between(2.3, 3.1)
    tripod = shop.chance(0.12)
    ceiling = tripod or shop.chance(0.12)
    structure, fittings, taken = shell(shop, sides, height, ceiling)
    names = [word.rstrip("?") for word in plan.split() if not word.endswith("?") or shop.chance(0.5)]
    names += list(rng.choice([*names, "storage", "clutter", "chair", "bin"], rng.poisson(sides.prod() / 4)))
    objects = furnish(shop, names, sides, taken) or furnish(shop, ["chair", "bin"], sides, [])
    scene = assemble(structure, [(kind, _weathered(shop, kind, shape)) for kind, shape in objects] + fittings)
    if shop.chance(0.9):
        scene = one_sided(scene, STEP, rng.integers(3, 9), rng, lowest=shop.between(0.25, 0.8))
    if not ceiling and shop.chance(0.85):
        reach = shop.between(1.5, 2.8) + 0.3 * waves(scene.points * (1, 1, 0), 3, rng)[:, 0]
        scene = scene.subset(scene.points[:, 2] < np.maximum(reach, 1.1))
    scene = roughened(fused(scene, shop.between(0.022, 0.036), rng), STEP, rng)
    if tripod:
        spot = np.append(sides * rng.uniform(0.3, 0.7, 2), 1.4)
        scene = from_one_spot(scene, spot, shop.between(1.2, 2.5), STEP, rng)
    elif shop.chance(0.2):  # The scan stops short of one side of the room.
        towards = turned(scene.points - np.append(sides / 2, 0), rng.uniform(0, 6.3))[:, 0]
        scene = scene.subset(towards < sides.min() * (0.3 + 0.05 * waves(scene.points, 2, rng)[:, 0]))
    if shop.chance(0.5):  # A simplified mesh keeps fewer points on flat walls and floors.
        scene = scene.subset((scene.instances > 0) | (rng.random(len(scene.points)) < shop.between(0.4, 1)))
    scene = sampled(scene, min(points, int(len(scene.points) * shop.between(0.35, 1.3))), rng)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        scene = smoothed(scene)
    return scene.moved(turned(scene.points, rng.uniform(0, 6.3)))


def _weathered(shop: Arranger, kind: str, points: np.ndarray) -> np.ndarray:
    """Soft things sag, and scanners lose thin legs."""
    sag = 0.03 if kind in ("sofa", "armchair", "bed", "pillow", "clutter") else 0.012
    points = points + waves(points, 0.7, shop.rng, 3) * shop.between(0, sag)
    if kind in ("chair", "stool", "table", "desk", "coffee_table") and shop.chance(0.6):
        seat = 0.36 if kind in ("chair", "stool") else 0.85 * points[:, 2].max()
        return points[(points[:, 2] > seat) | (waves(points, 0.5, shop.rng)[:, 0] > shop.between(-0.5, 1.5))]
    return points
