"""A room's floor, walls and ceiling, with its doors and windows."""

import numpy as np

from synthetic.rooms.fittings import Group, shifted
from synthetic.rooms.groups import Arranger
from synthetic.solids import turned


def shell(shop: Arranger, sides: np.ndarray, height: float) -> tuple[Group, list[np.ndarray]]:
    """The structure and its fittings, and the rectangles of floor that must stay free of furniture."""
    (w, d), taken = sides, []
    corners = [(0, 0), (w, 0), (w, d), (0, d)]
    floor = shop.sheet((0, 0, 0), (w, 0, 0), (0, d, 0))
    if sides.min() > 2.6 and shop.chance(0.45):
        x, y = sides * shop.rng.uniform(0.6, 0.93, 2)
        corners[2:3] = [(w, y), (x, y), (x, d)]
        floor = floor[(floor[:, 0] < x) | (floor[:, 1] < y)]
        taken.append(np.array([(x, y), (w, d)]))
    lights = [(*sides * shop.rng.uniform(0.2, 0.8, 2), height - 0.15) for _ in range(shop.rng.integers(3))]
    parts = [("wall", floor), ("wall", shifted(floor, z=height))]
    parts += [("wall", shop.box((1.2, 0.25, 0.1), place)) for place in lights]
    runs = list(zip(corners, corners[1:] + corners[:1], strict=True))
    if w > 4.5 and shop.chance(0.3):
        x, y = sides * shop.rng.uniform(0.3, 0.5, 2)
        runs += [((x, 0), (x, y)), ((x + 0.12, y), (x + 0.12, 0))]
        taken.append(np.array([(x, 0), (x + 0.12, y)]))
    for start, end in runs:
        run = np.subtract(end, start)
        angle, origin = np.arctan2(run[1], run[0]), np.append(start, 0)
        for kind, points in _wall(shop, float(np.linalg.norm(run)), height):
            parts.append((kind, turned(points, angle) + origin))
            if kind == "door":
                taken.append(np.array([parts[-1][1].min(0)[:2] - 0.05, parts[-1][1].max(0)[:2] + 0.05]))
    return parts, taken


def _wall(shop: Arranger, length: float, height: float) -> Group:
    """Runs along x, with the room towards +y."""
    wall, fittings = shop.sheet((0, 0, 0), (length, 0, 0), (0, 0, height)), []
    if shop.chance(0.3):  # A skirting board.
        wall[wall[:, 2] < 0.12, 1] += 0.02
    if shop.chance(0.15):  # A bulkhead, or a ledge.
        low = height - 0.35 if shop.chance(0.6) else 0
        size = (length, shop.between(0.08, 0.35), 0.35 if low else shop.between(0.15, 1))
        fittings.append(("wall", shop.box(size, (length / 2, size[1] / 2, low))))
    bays = int(length / 2.4 + shop.between(0, 0.8))
    for bay in range(bays):
        choice = shop.rng.choice(4, p=(0.22, 0.18, 0.2, 0.4))
        span = length / bays
        w = min(
            [
                shop.between(0.65, 1.05) * shop.rng.choice([1] * 6 + [1.8]),
                shop.between(0.7, 2.6),
                shop.between(0.4, 2.2),
                0,
            ][choice],
            span - 0.2,
        )
        x = bay * span + shop.between(0.1, span - w - 0.1)
        if choice < 3:
            bottom, top, things = (_door, _window, _picture)[choice](shop, w, height)
            wall = wall[(wall[:, 0] < x) | (wall[:, 0] > x + w) | (wall[:, 2] < bottom) | (wall[:, 2] > top)]
            fittings += [(kind, shifted(points, x)) for kind, points in things]
    return [("wall", wall), *fittings]


def _frame(shop: Arranger, w: float, bottom: float, top: float, depth: float) -> list[np.ndarray]:
    proud = shop.between(0.005, 0.06)
    y, deep = (proud - depth) / 2, depth + proud
    jambs = [shop.box((0.07, deep, top - bottom), (x, y, bottom)) for x in (0, w)]
    return [*jambs, shop.box((w, deep, 0.07), (w / 2, y, top))]


def _door(shop: Arranger, w: float, height: float) -> tuple[float, float, Group]:
    top, depth = shop.between(1.98, 2.15), shop.between(0.02, 0.16)
    frame = _frame(shop, w, 0, top, depth)
    handle = shop.box((0.12, 0.06, 0.05), (w - 0.1, 0.05, 0.98))
    leaf = np.concatenate([shop.box((w, 0.03, top), (w / 2, 0, 0)), handle])
    if shop.chance(0.55):
        return 0, top, [("door", np.concatenate([*frame, shifted(leaf, y=-depth)]))]
    beyond = shop.between(0.4, 2)
    glimpse = [shop.sheet((-0.7, 0, 0), (w + 1.4, 0, 0), (0, -beyond, 0))]
    glimpse += [shop.sheet((-0.7, -beyond, 0), (w + 1.4, 0, 0), (0, 0, height))] if beyond > 1.1 else []
    leaves = [("door", turned(leaf, shop.between(0.6, 2.9)))] * shop.chance(0.7)
    return 0, top, [("wall", np.concatenate(glimpse)), ("wall" if leaves else "door", np.concatenate(frame)), *leaves]


def _window(shop: Arranger, w: float, height: float) -> tuple[float, float, Group]:
    bottom, depth = shop.between(0.6, 1.25), shop.between(0.05, 0.3)
    top = min(bottom + shop.between(0.8, 1.6), height - 0.15)
    parts = [*_frame(shop, w, bottom, top, depth), shop.box((w, depth + 0.08, 0.03), (w / 2, 0.04 - depth / 2, bottom))]
    parts += [shop.box((0.06, 0.04, top - bottom), (x, -depth, bottom)) for x in np.linspace(0, w, int(w / 0.6) + 2)]
    blind = shop.rng.choice([0.1, 1, shop.rng.random()]) * (top - bottom)  # Glass itself returns nothing.
    pane = shop.sheet((0, -depth * shop.between(0.3, 1), top - blind), (w, 0, 0), (0, 0, blind))
    things = [("window", np.concatenate([*parts, shop.lumpy(pane, shop.between(0, 0.015), 0.3)]))]
    if shop.chance(0.35):
        hem, share = shop.rng.choice([0.05, bottom - 0.1]), shop.rng.choice([1, shop.between(0.2, 0.45)])
        for x in {-0.2, (w + 0.4) * (1 - share) - 0.2}:
            things.append(("curtain", shifted(shop.curtain((w + 0.4) * share, hem, top + 0.12), x, 0.13)))
    elif shop.chance(0.3):
        things.append(("radiator", shop.box((w, 0.16, bottom - 0.2), (w / 2, 0.1, 0.08))))
    return bottom, top, things


def _picture(shop: Arranger, w: float, height: float) -> tuple[float, float, Group]:
    """A picture, a whiteboard or a mirror, which are all part of the wall. A mirror leaves a hole."""
    bottom, tall, thick = shop.between(0.8, 1.4), shop.between(0.4, 1.2), shop.between(0.015, 0.05)
    return bottom, bottom + tall, [("wall", shop.box((w, thick, tall), (w / 2, thick / 2, bottom)))] * shop.chance(0.85)
