"""Furniture that stands together: chairs at a table, a bed between night stands, a run of kitchen cabinets."""

import numpy as np

from synthetic.rooms.fittings import Fitter, Group, shifted
from synthetic.solids import extent, grounded, turned

SMALL_THINGS = ["clutter"] * 5 + ["heap", "box"]


class Arranger(Fitter):
    """Makes groups with their backs towards -y."""

    untidy = 1.0
    """How many loose things lie about, against the usual."""

    def group(self, name: str) -> Group:
        """The group of this name, or a single object of this kind."""
        return getattr(self, f"_{name}_group")() if hasattr(self, f"_{name}_group") else [(name, self.make(name))]

    def _put(self, kind: str, thing: np.ndarray, host: np.ndarray, spot: np.ndarray) -> Group:
        under = host[np.abs(host[:, :2] - spot).max(1) < 0.08, 2]
        return [(kind, thing + np.append(spot, under.max()))] if len(under) else []

    def _things_on(self, host: np.ndarray, usual: float, kinds: list[str] = SMALL_THINGS) -> Group:
        things = []
        for kind in self.rng.choice(kinds, self.rng.poisson(usual * self.untidy)):
            spot = host[self.rng.integers(len(host)), :2] * 0.75 + host[:, :2].mean(0) * 0.25
            things += self._put(kind, turned(self.make(kind), self.rng.normal(0, 0.4)), host, spot)
        return things

    def _seat(self, chair: np.ndarray, edge: np.ndarray, angle: float, untidy: float) -> tuple[str, np.ndarray]:
        """A chair facing a table's edge, anywhere from pushed right in to pulled out."""
        points = turned(self._draped(chair) if self.chance(0.06) else chair, self.rng.normal(0, untidy * 1.6))
        back = points[points[:, 2] > 0.85 * points[:, 2].max(), 1]
        pulled_out = self.between(0, 0.08) if self.chance(0.3) else self.between(0.05, 0.4 + untidy)
        return "chair", turned(
            shifted(points, self.rng.normal(0, 0.03), -np.quantile(back, 0.8) - pulled_out), angle
        ) + edge

    def _draped(self, chair: np.ndarray) -> np.ndarray:
        """With a coat over its back."""
        (w, _, h), drop = extent(chair), self.between(0.35, 0.65)
        back = chair[chair[:, 2] > 0.85 * h, 1].mean()
        coat = self.box((w * self.between(0.9, 1.2), 0.2, drop), (0, back, h + 0.03 - drop), 0.08)
        return np.concatenate([chair, self.lumpy(coat, 0.02, 0.3)])

    def _beside(self, group: Group, kind: str, side: int, points: np.ndarray | None = None) -> Group:
        others, points = np.concatenate([points for _, points in group]), self.make(kind) if points is None else points
        x = (side * others[:, 0]).max() + extent(points)[0] / 2 + self.between(0, self.rng.choice([0.04, 0.2]))
        points = shifted(points, side * x, others[:, 1].min() + extent(points)[1] / 2 + self.between(0, 0.06))
        if kind in ("night_stand", "coffee_table") and self.chance(0.45):
            return [(kind, points), *self._put("lamp", self.make("lamp"), points, points[:, :2].mean(0))]
        return [(kind, points), *self._things_on(points, 0 if kind in ("bin", "armchair") else 0.7)]

    def _dining_group(self, longer: float = 1) -> Group:
        size = self.size("table") * (longer, longer**0.3, 1)
        size[:2] = self.between(0.65, 1.3) if longer == 1 and self.chance(0.3) else size[:2]
        high = self.chance(0.06)
        table, untidy = self.make("table", size * (1, 1, 1.35 if high else 1)), self.between(0.02, 0.4)
        chair = self.make("stool", np.array([0.4, 0.4, 0.72])) if high else self.make("chair")
        (w, d, _), pitch = extent(table), extent(chair)[0] + self.between(0.03, 0.35)
        places, taken = max(1, int(w / pitch)), self.between(0.5, 1)
        along = (np.arange(places) - (places - 1) / 2) * pitch
        sides = (-1, 1) if self.chance(0.8) else (1,)
        edges = [((x, side * d / 2, 0), (side + 1) * np.pi / 2) for x in along for side in sides]
        edges += [((side * w / 2, 0, 0), side * np.pi / 2) for side in (-1, 1) if self.chance(0.55)]
        chairs = [self._seat(chair, np.array(edge), angle, untidy) for edge, angle in edges if self.chance(taken)]
        return [("table", table), *chairs, *self._things_on(table, 1)]

    def _conference_group(self) -> Group:
        return self._dining_group(self.between(1.3, 2.2))

    def _side_table_group(self) -> Group:
        table = self.make("table", np.array([self.between(0.6, 2.4), self.between(0.4, 0.8), self.between(0.6, 0.9)]))
        group = [("table", table), *self._things_on(table, 2), *self._things_under(table)]
        return group + (self._beside(group, "table", 1, table) if self.chance(0.2) else [])

    def _things_under(self, host: np.ndarray) -> Group:
        (left, _, _), (right, _, top), things = host.min(0), host.max(0), []
        for x in np.arange(left + self.between(0.2, 0.4), right - 0.2, 0.5):
            if self.chance(0.2 + 0.12 * self.untidy):
                kind = self.rng.choice(["bin", "box", "heap", "dresser", "appliance"])
                size = np.array([0.2, 0.45, 0.42]) if kind == "appliance" else self.size(kind)
                thing = (
                    self.box(size)
                    if kind == "appliance"
                    else self.make(kind, np.minimum(size, (0.44, 0.58, top - 0.08)))
                )
                things.append((kind, shifted(thing, x, self.between(0, 0.1))))
        return things

    def _desk_group(self) -> Group:
        desk, group = self.make("desk", self.size("desk") * (self.rng.choice([1, 1, 1, 1.9]), 1, 1)), []
        w, d, _ = extent(desk)
        if self.chance(0.15):
            wing = turned(self.make("desk", np.array([1.0, 0.55, 0.74])), -np.pi / 2)
            desk = np.concatenate([desk, shifted(wing, 0.275 - w / 2, d / 2 + 0.5)])
        for place in range(self.rng.choice([1, 1, 1, 2]) if w < 2 else 1):
            middle = place * (w + self.between(0.03, 0.3))
            here = shifted(desk, middle)
            group += [("desk", here), *self._things_on(here, 2 * w)]
            group += self._things_under(here)
            for x in (np.arange(self.rng.poisson(0.6 * w)) * 0.58 + self.between(0.25, 0.7) - w / 2)[:3]:
                monitor = turned(self.make("monitor"), self.rng.normal(0, 0.25))
                group += self._put("monitor", monitor, here, np.array([middle + x, -0.2 * d]))
            for x in [self.between(-0.1, 0.3)] * self.chance(0.85) if w < 2 else (-0.25, 0.25):
                edge = np.array([middle + x * w, d / 2, 0])
                group.append(self._seat(self.make("chair"), edge, np.pi, self.between(0.05, 0.7)))
            if self.chance(0.1):
                divider = self._panel(w, self.rng.choice([0, 0.6]), self.between(1.1, 1.7), 0.05)
                group.append(("wall", shifted(divider, middle - w / 2, -d / 2 - 0.03)))
            if self.chance(0.12):
                group += [(kind, shifted(points, middle, 0.17 - d / 2)) for kind, points in self._wall_unit_group(w)]
        return group + (self._beside(group, "dresser", -1) if self.chance(0.25) else [])

    def _row_group(self) -> Group:
        kind = "chair" if self.chance(0.4) else "armchair"
        chair = self.make(kind)
        pitch, count = (
            extent(chair)[:2] + np.array([self.between(0, self.rng.choice([0.05, 0.25])), 0.45]),
            self.rng.choice([2, 2, 3, 4, 5]),
        )
        places = [(x, y) for y in range(self.rng.choice([1, 1, 1, 2, 3])) for x in range(count)]
        return [(kind, turned(chair, self.rng.normal(0, 0.08)) + np.append(pitch * place, 0)) for place in places]

    def _bed_group(self) -> Group:
        bed = self.make("bed")
        w, d, _ = extent(bed)
        group = [("bed", bed), *self._things_on(bed, 0.8, ["heap", "heap", "clutter"])]
        for x in [(), (0,), (-0.25, 0.25), (-0.25, 0.25)][self.rng.integers(4 if w > 1.3 else 2)]:
            group += self._put("pillow", self._cushion(self.between(0, 0.9)), bed, np.array([x * w, 0.36 - d / 2]))
        if w < 1.2 and self.chance(0.5):  # Along the wall.
            group = [(kind, turned(points, np.pi / 2)) for kind, points in group]
        for side in (-1, 1):
            group += self._beside(group, "night_stand", side) if self.chance(0.55) else []
        return group

    def _cushion(self, lean: float) -> np.ndarray:
        c, s = np.cos(lean), np.sin(lean)
        return shifted(grounded(self.make("pillow") @ np.array([[1, 0, 0], [0, c, -s], [0, s, c]])), z=-0.03)

    def _sofa_group(self) -> Group:
        kind = "sofa" if self.chance(0.75) else "armchair"
        sofa = self.make(kind)
        w, d, _ = extent(sofa)
        if kind == "sofa" and self.chance(0.15):
            size = np.array([self.between(0.9, 1.7), 0.85, sofa[:, 2].max()])
            wing = turned(np.concatenate(self._sofa(*size)), -np.pi / 2)
            sofa = np.concatenate([sofa, shifted(wing, 0.42 - w / 2, (d + size[0]) / 2 - 0.1)])
        group = [(kind, sofa)]
        for x in self.rng.uniform(-0.35, 0.35, self.rng.poisson(0.5 * w)):
            group += self._put("pillow", self._cushion(1) * 0.8, sofa[sofa[:, 2] < 0.52], np.array([x * w, 0]))
        if self.chance(0.1):  # A console table behind it.
            console = self.make("table", np.array([w * self.between(0.6, 1), 0.42, self.between(0.7, 0.95)]))
            group += [("table", console := shifted(console, y=-d / 2 - 0.23)), *self._things_on(console, 2)]
        if self.chance(0.65):
            front = "coffee_table" if self.chance(0.85) else "ottoman"
            table = self.make(front)
            table = shifted(table, self.between(0, 0.3), d / 2 - table[:, 1].min() + self.between(0.1, 0.55))
            group += [(front, table), *self._things_on(table, 0.8)]
            if extent(table)[0] < 0.8 and self.chance(0.3):
                group.append((front, shifted(table, -extent(table)[0] - self.between(0.02, 0.2))))
        for side in (-1, 1):
            if self.chance(0.25):
                small = np.array([self.between(0.4, 0.7), self.between(0.4, 0.7), self.between(0.4, 0.65)])
                group += self._beside(group, "coffee_table", side, self.make("coffee_table", small))
            elif self.chance(0.2):
                group += self._beside(group, "armchair", side)
        return group

    def _storage_group(self) -> Group:
        kinds = ["dresser", "dresser", "wardrobe", "bookshelf", "bookshelf"]
        kind = self.rng.choice(kinds)
        first = self.make(kind)
        group = [(kind, first), *self._things_on(first, 1.2)]
        if kind == "bookshelf" and self.chance(0.6):  # Loose things on its shelves.
            for height in self.rng.uniform(0.2, first[:, 2].max(), 4):
                group += self._things_on(first[first[:, 2] < height] if first[:, 2].min() < height else first, 0.7)
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            group += self._beside(group, self.rng.choice([*kinds, "bin", "box", "heap", "oddment"]), 1)
        return group

    def _stacks_group(self) -> Group:
        shelf = self.make("bookshelf", np.array([self.between(1.5, 4), self.between(0.3, 0.6), self.between(1.5, 2.3)]))
        return [("bookshelf", shelf)]

    def _boxes_group(self) -> Group:
        group = [("box", self.make("box"))]
        for _ in range(self.rng.integers(3)):
            group += self._put("box", turned(self.make("box"), self.rng.normal(0, 0.2)), group[-1][1], np.zeros(2))
        return group

    def _television_group(self) -> Group:
        w = self.between(0.7, 1.45)
        if self.chance(0.35):
            return [("monitor", self.box((w, 0.07, 0.6 * w), (0, 0, self.between(0.9, 1.5))))]
        kind = "dresser" if self.chance(0.75) else "table"
        stand = self.make(kind, np.array([self.between(0.9, 1.9), self.between(0.4, 0.55), self.between(0.45, 0.95)]))
        return [
            (kind, stand),
            *self._put("monitor", self.make("monitor", np.array([w, 0.2, 0.66 * w])), stand, np.zeros(2)),
        ]

    def _floor_lamp_group(self) -> Group:
        w, h = self.between(0.28, 0.5), self.between(1.3, 1.85)
        parts = [self.tube(w / 2, 0.28, (0, 0, h - 0.28), self.between(0.6, 1.2)), self.tube(0.018, h - 0.2)]
        return [("lamp", np.concatenate(parts) if self.chance(0.6) else self.make("lamp", np.array([w, w, h])))]

    def _wall_unit_group(self, w: float = 0) -> Group:
        w, lift = w or self.between(0.6, 2.2), self.between(1.1, 1.55)
        if self.chance(0.45):
            return [("dresser", self._hung(w, self.between(0.45, 0.9), lift + 0.1))]
        levels = lift + np.arange(self.rng.integers(2, 5)) * self.between(0.3, 0.4)
        boards = [self.box((w, 0.3, 0.03), (0, 0, level - 0.03)) for level in levels[:-1]]
        return [("bookshelf", np.concatenate(boards + self.contents(w, 0.3, levels)))]

    def _hung(self, w: float, h: float, lift: float, d: float = 0.34) -> np.ndarray:
        underside = self.sheet((-w / 2, -d / 2, lift), (w, 0, 0), (0, d, 0))
        return np.concatenate([self.box((w, d, h), (0, 0, lift), 0.01), underside])

    def _worktop(self, w: float, d: float, h: float, sink: bool) -> Group:
        """A cabinet under a counter, perhaps with a sink let in."""
        top = np.concatenate(
            [self.box((w, d + 0.03, 0.04), (0, 0.015, h - 0.04)), self.box((w, 0.02, 0.1), (0, -d / 2, h))]
        )
        body = self.box((w, d, h - 0.04))
        body = body[body[:, 2] < h - 0.045]
        body[(body[:, 2] < 0.1) & (body[:, 1] > 0.49 * d), 1] -= 0.07
        group = [("dresser", body), *self._things_on(top, 1.5 * w, ["clutter"])]
        if sink:
            wide, x = min(w - 0.1, self.between(0.42, 0.8)), self.between(-0.5, 0.5) * max(w - 0.9, 0)
            basin = np.concatenate(self._sink(wide, 0.45, 0.2))
            basin = basin[(basin[:, 2] > 0.17) | (np.abs(basin[:, :2] / (wide, 0.45)).max(1) < 0.45)]
            top = top[(np.abs(top[:, 0] - x) > wide / 2) | (np.abs(top[:, 1]) > 0.22)]
            group.append(("sink", shifted(basin, x, 0, h - 0.19)))
        return [*group, ("counter", top)]

    def _kitchen_group(self) -> Group:
        h, lift, tall = self.between(0.86, 0.95), self.between(1.33, 1.5), self.between(0.6, 1.0)
        plans = [
            "run",
            "run cold",
            "run stove run",
            "cold run stove",
            "run stove run cold",
            "tall run",
            "run cold tall",
        ]
        group, x, hung = [], 0.0, self.chance(0.85)
        uppers = []
        for index, part in enumerate(self.rng.choice(plans).split()):
            if part == "run":
                w = self.between(0.5, 1.2) if index else self.between(1, 2.4)
                things = self._worktop(w, 0.6, h, sink=w > 1 and self.chance(0.7))
                uppers.append(shifted(self._hung(w, tall, lift), x + w / 2, 0.17))
            else:
                kind = {"cold": "refrigerator", "stove": "appliance", "tall": "wardrobe"}[part]
                size = np.array([self.between(0.45, 0.9), 0.6, lift + tall]) if part == "tall" else self.size(kind)
                things, w = [(kind, self.make(kind, size))], size[0] + 0.03
                if part != "tall" and self.chance(0.7):
                    uppers.append(shifted(self._hung(w, max(lift + tall - 1.88, 0.25), 1.88), x + w / 2, 0.17))
            back = min(points[:, 1].min() for kind, points in things if kind != "clutter")
            group += [(kind, shifted(points, x + w / 2, -back)) for kind, points in things]
            x += w
        return group + ([("dresser", np.concatenate(uppers))] if hung else [])

    def _worktop_group(self) -> Group:
        return self._worktop(self.between(0.9, 2.6), self.between(0.55, 0.9), 0.9, sink=self.chance(0.2))

    def _basin_group(self) -> Group:
        if self.chance(0.5):
            return self._worktop(self.between(0.6, 1.7), 0.54, self.between(0.78, 0.9), sink=True)
        sink = self.make("sink")
        sink = shifted(sink, z=self.between(0.8, 0.95) - sink[:, 2].max())
        low = self.rng.choice([0, self.between(0.3, 0.55)])  # A pedestal, or a trap.
        sink = np.concatenate(
            [sink, self.tube(self.between(0.03, 0.1), sink[:, 2].min() + 0.02 - low, (0, -0.08, low))]
        )
        return [("sink", shifted(sink, place * 0.85)) for place in range(self.rng.choice([1, 1, 1, 2, 3]))]

    def _bath_group(self) -> Group:
        tub = self.make("bathtub")
        w, d, _ = extent(tub)
        curtain = shifted(self.curtain(w * self.between(0.25, 0.9), 0.25, 2), -w / 2, d / 2 + 0.04)
        return [("bathtub", tub), *([("curtain", curtain)] if self.chance(0.6) else [])]
