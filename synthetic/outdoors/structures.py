"""Buildings, fences and poles."""

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover
from synthetic.outdoors.triangles import Part, Thing, box, ellipsoid, log_uniform, moved, quads, tubes


def building(rng: np.random.Generator, length: float | None = None, height: float | None = None) -> Thing:
    """One to four wings, under flat, shed, gabled or hipped roofs."""
    length = length or log_uniform(rng, 3.5, 32)
    width = min(length * rng.uniform(0.4, 1), rng.choice([11, 14, 40]))
    height = height or rng.uniform(2.2, 3 + min(length, 20) * rng.choice([0.1, 0.3, 0.9]))
    pitch = rng.choice([0, rng.uniform(0.15, 0.5), rng.uniform(0.4, 1.2)]) * (width < 18)
    wing, pane = _wing(rng, length, width, height, pitch)
    solids, panes = [wing], [pane]
    for _ in range(rng.integers(4) * (length > 6)):
        own_height = max(height * rng.choice([1, rng.uniform(0.3, 1.2)]), 2.3)
        size = max(length * rng.uniform(0.3, 0.8), 2.5), max(width * rng.uniform(0.4, 0.9), 2.2)
        wing, pane = _wing(rng, *size, own_height, pitch * (rng.random() < 0.7))
        at = (length * rng.uniform(-0.5, 0.5), width * rng.choice([-0.5, 0.5]) * rng.uniform(0.5, 1.1), 0)
        heading = rng.choice([0, np.pi / 2, np.pi / 2, rng.uniform(0, 3)])
        solids.append(moved(wing, at, heading))
        panes.append(moved(pane, at, heading))
    parts = [Part(Cover.BUILDING, np.vstack(solids), 0.01), Part(Cover.BUILDING, np.vstack(panes), dark=rng.random())]
    return Thing("building", parts)


def _wing(rng: np.random.Generator, length: float, width: float, height: float, pitch: float) -> tuple[np.ndarray, ...]:
    """Its solid parts, and its windows."""
    x, y, sunk = length / 2, width / 2, 3.0
    solids, ridge = [box((0, 0, -sunk), (length, width, height + sunk))], height + pitch * y
    if pitch:
        eaves, hip = rng.uniform(0, 0.7), min(y, 0.95 * x) * (rng.random() < 0.4)
        crest = y * rng.choice([0, 0, 0, rng.uniform(-0.5, 0.5), 0.98])
        a, b, low = x + eaves, y + eaves, height - eaves * pitch * 0.5
        top = [(-a + hip, crest, ridge), (a - hip, crest, ridge)]
        solids += [quads([(a, side * b, low), (-a, side * b, low), *top]) for side in (-1, 1)]
        for side, end in zip((-1, 1), top, strict=True):
            edge, end = (a, end) if hip else (x, (side * x, crest, ridge))
            solids.append(np.array([[(side * edge, -b, low), (side * edge, b, low), end]]))
    elif rng.random() < 0.6:
        rim = rng.uniform(0.1, 1.1)
        solids += [box((0, side * y, height), (length, 0.3, rim)) for side in (-1, 1)]
        solids += [box((side * x, 0, height), (0.3, width, rim)) for side in (-1, 1)]
    for _ in range(rng.poisson(length * width / 60) if length > 6 else 0):  # Chimneys, dormers and plant.
        px, py = rng.uniform(-0.8, 0.8, 2) * (x, y)
        rise = pitch * (y - abs(py)) + rng.uniform(0.3, 1.8)
        solids.append(box((px, py, height), (log_uniform(rng, 0.4, 3), log_uniform(rng, 0.4, 2.5), rise)))
    panes, step, balconies = [np.empty((0, 3, 3))], rng.uniform(2.2, 4), rng.choice([0, 0, 0.4])
    for side in (-1, 1):
        for z in np.arange(0.9, height - 1.3, 3):
            for px in np.arange(-x + step / 2, x - 1, step):
                pane = np.array([(-0.6, 0, 0), (0.6, 0, 0), (0.6, 0, 1.3), (-0.6, 0, 1.3)]) + np.array(
                    [px, side * (y + 0.02), z]
                )
                panes.append(quads(pane))
                if z > 2 and rng.random() < balconies:
                    solids.append(box((px, side * (y + 0.6), z - 1), (2.2, 1.2, rng.choice([0.2, 1]))))
    return np.vstack(solids), np.vstack(panes)


def fence(rng: np.random.Generator) -> Thing:
    """A wall, boards, pickets or rails, in one run or several that meet."""
    height, style = rng.uniform(0.8, 2.3), rng.choice(["wall", "boards", "pickets", "rails"], p=[0.25, 0.4, 0.2, 0.15])
    thickness, gap = rng.uniform(0.15, 0.45) if style == "wall" else rng.uniform(0.04, 0.12), rng.uniform(0.12, 0.3)
    runs, start, heading, fall = [], np.zeros(3), 0.0, rng.normal(0, 0.012)
    for _ in range(rng.choice([1, 1, 2, 2, 3, 4, 5])):
        length = log_uniform(rng, 3, 32)
        posts = np.arange(0, length, gap if style == "pickets" else 2.4)[:, None] * (1, 0, 0)
        run = [
            tubes(posts - (0, 0, 0.6), posts + np.array([0, 0, height]), 0.035 if style == "pickets" else 0.06, sides=3)
        ]
        if style in ("wall", "boards"):
            run.append(box((length / 2, 0, -0.6), (length, thickness, height + 0.6)))
        else:
            run += [box((length / 2, 0, height * share), (length, 0.06, 0.1)) for share in (0.3, 0.6, 0.92)]
        runs.append(moved(np.vstack(run), start, heading))
        start = moved(np.array([length * rng.choice([1, 1, rng.random()]), 0, 0]), start, heading)
        heading += rng.choice([-1, 1]) * np.pi / 2 + rng.normal(0, 0.2)
    triangles = np.vstack(runs)
    triangles[..., :2] -= triangles[..., :2].mean((0, 1))
    triangles[..., 2] += fall * triangles[..., 0]
    return Thing("fence", [Part(Cover.FENCE, triangles, porous=0.1 if style == "wall" else 0.4)])


def pole(rng: np.random.Generator, wires: Cover = Cover.OTHER, span: float = 30) -> Thing:
    """A street lamp, a sign, traffic lights, or a utility pole with `span` metres of wire at most."""
    style = rng.choice(["lamp", "sign", "lights", "utility", "bare"], p=[0.3, 0.15, 0.15, 0.33, 0.07])
    low, high = {"lamp": (3.5, 13), "sign": (2, 4), "lights": (3, 9), "utility": (7, 17), "bare": (2, 12)}[style]
    height = rng.uniform(low, high)
    top, girth = np.array([0, 0, height]), 0.025 + height * rng.uniform(0.005, 0.012)
    solids, parts = [tubes((0, 0, -0.4), top, girth, 0.7 * girth)], []
    if style == "lamp" or (style in ("utility", "lights") and rng.random() < 0.4):
        z, reach = height * (0.93 if style != "utility" else rng.uniform(0.6, 0.8)), height * rng.uniform(0, 0.35)
        for side in (1, -1)[: rng.choice([1, 1, 2])]:
            head = np.array([side * reach, 0, z + 0.07 * height])
            solids += [tubes((0, 0, z), head, 0.05), ellipsoid(head, rng.uniform((0.25, 0.15, 0.08), (0.5, 0.3, 0.3)))]
    if style == "sign":
        plate = rng.uniform(0.4, 1)
        solids.append(box((0, 0, height - plate), (0.05, rng.uniform(0.4, 1.2), plate)))
    if style == "lights":
        z, reach = min(height, 6.0), rng.uniform(3, 13) * (height > 5)
        solids.append(tubes((0, 0, z), (reach, 0, z + 0.1 * reach), 0.09, 0.05))
        solids += [
            box((x, 0, z - 0.8 + 0.1 * x), (0.35, 0.35, 1.1)) for x in np.linspace(0.2, reach, rng.integers(2, 5))
        ]
    if style == "utility":
        ends = []
        for z in height - np.cumsum(np.r_[0.2, rng.uniform(0.7, 2.2, rng.integers(4))]):
            arm = rng.uniform(0.6, 1.9)
            solids.append(box((0, 0, z), (2 * arm, 0.14, 0.14)))
            ends += [(x, 0, z + 0.2) for x in (-arm, arm)]
        if rng.random() < 0.4:
            solids.append(ellipsoid((0.4, 0, 0.7 * height), (0.35, 0.35, 0.6)))
        reach = span * rng.random() * np.array([rng.normal(0, 0.2), 1, -0.02])
        parts.append(Part(wires, tubes(np.array(ends) - reach * (1, 1, -1), np.array(ends) + reach, 0.015, sides=3), 1))
    return Thing("pole", [Part(Cover.POLE, np.vstack(solids), porous=0.7), *parts])
