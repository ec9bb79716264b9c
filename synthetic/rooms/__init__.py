"""Furnished rooms as scanners leave them: chairs pushed under tables, furniture against ragged walls."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from pcstudio.scenes.boxes import upright_box
from synthetic.furniture import Models
from synthetic.rooms.catalogue import Catalogue
from synthetic.rooms.groups import Arranger, Group
from synthetic.rooms.scanner import from_tripod, misaligned, one_frame, walked, weathered
from synthetic.rooms.shell import shell
from synthetic.scanning import Known, assemble, fused, roughened, sampled, smoothed, waves
from synthetic.solids import Solids, extent, turned

STEP = 0.026
FURNITURE = {"chair", "armchair", "stool", "table", "desk", "coffee_table", "sofa", "bed", "night_stand", "dresser"}
FURNITURE |= {"wardrobe", "bookshelf", "toilet", "bathtub", "refrigerator", "bin"}
"""The kinds that count when generated rooms are scored."""

PLANS = {
    "meeting": (0.11, (3.5, 7), "conference? dining dining? row? storage? television? side_table? bin chair? chair?"),
    "office": (0.16, (3, 5.5), "desk desk desk? dining? storage storage? side_table? wall_unit? boxes? bin chair?"),
    "class": (0.05, (4.5, 7.5), "row? stacks? stacks? dining dining dining? desk? storage? bin?"),
    "bedroom": (0.18, (3.2, 5.2), "bed desk? bed? desk? storage storage? television? armchair? floor_lamp? bin? heap"),
    "lounge": (0.15, (3.5, 6.5), "sofa sofa sofa? television? dining? storage? row row? floor_lamp? plant? armchair?"),
    "flat": (0.07, (5, 7.5), "kitchen bed sofa desk? dining? television? storage storage? stool? bin oddment"),
    "kitchen": (0.09, (3, 5.2), "kitchen kitchen? worktop? dining? refrigerator? storage? bin bin? stool?"),
    "bathroom": (0.08, (2.1, 3.2), "bath toilet basin bin hanging hanging? wall_unit?"),
    "shower": (0.02, (2.1, 3.2), "shower toilet basin bin hanging hanging? wall_unit?"),
    "washroom": (0.04, (2.8, 5), "stall stall? basin basin? screen? bin hanging hanging"),
    "utility": (0.05, (2, 5), "appliance appliance? worktop? storage stacks? side_table? wall_unit? boxes bin bin?"),
}
"""How common each kind of room is, the range of its sides, and its groups; a question mark is an even chance."""
ONLY_ONE = {"bath", "shower", "toilet", "kitchen", "refrigerator", "television", "conference"}
EXTRAS = ["heap", "heap", "oddment", "oddment", "boxes", "bin", "hanging", "pillar", "pillar", "radiator", "plant"]
EXTRAS = 2 * EXTRAS + ["screen", "screen", "closet", "stairs"]
BY_WALL = {"dining": 0.3, "conference": 0.05, "row": 0.6, "chair": 0.4, "armchair": 0.5, "sofa": 0.7, "stool": 0.3}
BY_WALL |= {"heap": 0.6, "oddment": 0.7, "stacks": 0.6, "worktop": 0.6, "desk": 0.88, "bin": 0.85, "boxes": 0.85}
BY_WALL |= {"screen": 0.5}
"""How often a group stands against a wall. All others always do."""

Scanner = Callable[[Known, np.ndarray, Solids], Known]


def furnish(shop: Arranger, names: list[str], sides: np.ndarray, taken: list[np.ndarray]) -> Group:
    """Tries each group against the walls or on the open floor until it fits. `taken` holds occupied rectangles."""
    placed: Group = []
    missed: list[str] = []
    for name in chain(names, missed):
        group, mirror = shop.group(name), np.array([shop.rng.choice([-1, 1]), 1, 1])
        outline = np.concatenate([points[::9] for _, points in group]) * mirror
        by_wall = shop.chance(BY_WALL.get(name, 1))
        for _ in range(40):
            wall = shop.rng.integers(4)
            angle = wall * np.pi / 2 + shop.rng.normal(0, 0.01 if by_wall else shop.rng.choice([0.03, 0.6]))
            plan = turned(outline, angle)[:, :2]
            low, span = plan.min(0), extent(plan)
            share = np.clip(shop.rng.uniform(-0.2, 1.2, 2), 0, 1) if by_wall else shop.rng.uniform(0.1, 0.9, 2)
            if by_wall:
                share[1 - wall % 2] = wall in (1, 2)
            margin = shop.between(0, 0.02 if name in ("kitchen", "basin", "pillar", "wall_unit", "hanging") else 0.1)
            corner = margin + share * (sides - span - 2 * margin)
            slack = 0.06 if outline[:, 2].min() < 0.5 else 0.4  # What hangs on a wall may overhang furniture.
            clear = all(((corner > box[1] - slack) | (corner + span < box[0] + slack)).any() for box in taken)
            if clear and (span + 2 * margin < sides).all():
                taken.append(np.array([corner, corner + span]))
                offset = np.append(corner - low, 0)
                placed += [(kind, turned(points * mirror, angle) + offset) for kind, points in group]
                break
        else:
            missed += [name] * (len(missed) < 3)  # Another of its kind may be smaller.
    return placed


def furnished(shop: Arranger) -> tuple[Known, np.ndarray]:
    """Every surface of a room, and its two sides."""
    rng, plans = shop.rng, list(PLANS.values())
    _, limits, plan = plans[rng.choice(len(plans), p=[share for share, *_ in plans])]
    sides, height = rng.uniform(*limits, 2), shop.between(2.35, 3.1)
    shop.untidy = rng.choice([0.2, 0.8, 1.5, 2.5])
    fittings, taken = shell(shop, sides, height)
    names = [word.rstrip("?") for word in plan.split() if not word.endswith("?") or shop.chance(0.5)]
    names += list(rng.choice([name for name in names if name not in ONLY_ONE], rng.poisson(sides.prod() / 6)))
    names += list(rng.choice(EXTRAS, rng.poisson(sides.sum() / 3 * shop.untidy + 0.5)))
    parts = fittings + (furnish(shop, names, sides, taken) or furnish(shop, ["chair", "bin"], sides, []))
    objects = [(str(kind), weathered(shop, kind, points)) for kind, points in parts if kind != "wall" and len(points)]
    scene = assemble([points for kind, points in parts if kind == "wall"], objects)
    return scene.subset(scene.points[:, 2] < height + 0.01), sides


def room(
    seed: int,
    models: Models | None = None,
    points: int = 50_000,
    catalogue: Catalogue | None = None,
    scanner: Scanner | None = None,
) -> Known:
    """A scanned room, z up, in metres, with its floor at z = 0."""
    rng = np.random.default_rng(seed)
    shop = Arranger(rng, STEP, models or {}, catalogue or {})
    scene, sides = furnished(shop)
    scanner = scanner or [walked, from_tripod, one_frame, None][rng.choice(4, p=(0.87, 0.05, 0.04, 0.04))]
    if scanner:
        scene = scanner(scene, sides, shop)
    scene = fused(scene, shop.between(0.018, 0.034), rng)
    if scanner is walked:
        scene = misaligned(roughened(scene, STEP, rng), shop)
        if shop.chance(0.25):  # The scan stops short of one side of the room.
            towards = turned(scene.points - np.append(sides / 2, 0), rng.uniform(0, 6.3))[:, 0]
            scene = scene.subset(towards < sides.min() * (0.35 + 0.05 * waves(scene.points, 2, rng)[:, 0]))
        if shop.chance(0.6):  # A simplified mesh keeps fewer points on flat walls and floors.
            scene = scene.subset((scene.instances > 0) | (rng.random(len(scene.points)) < shop.between(0.35, 1)))
    else:
        scene = scene.moved(scene.points + rng.normal(0, shop.between(0.001, 0.008), scene.points.shape))
    share = shop.between(0.6, 1.3) if shop.chance(0.82) else np.exp(shop.between(-2.3, -0.5))
    scene = sampled(scene, min(points, max(int(len(scene.points) * share), 3000)), rng)
    if scanner is walked and share > 0.6 and shop.chance(0.45):
        scene = smoothed(scene)
    return scene.moved(turned(scene.points, rng.uniform(0, 6.3)))


def frame(seed: int, models: Models | None = None) -> Known:
    """One depth image of a room."""
    return room(seed, models, scanner=one_frame)


def building(scans: list[Known], rng: np.random.Generator) -> Known:
    """The rooms side by side and over one another, on one to three storeys, the lowest at z = 0."""
    storeys, pitch = min(rng.integers(1, 4), len(scans)), rng.uniform(3.15, 3.6)
    parts, instances, kinds, reached = [], [], [], np.zeros(storeys)
    for number, scan in enumerate(scans):
        points = turned(scan.points, -np.radians(upright_box(scan.points, np.array([0.0, 0, 1])).heading))
        storey = number % storeys
        parts.append(points + np.array([reached[storey], 0, storey * pitch]) - points.min(0) * (1, 1, 0))
        reached[storey] += extent(points)[0] + 0.1
        instances.append(np.where(scan.instances > 0, scan.instances + len(kinds), 0))
        kinds += scan.kinds
    return sampled(Known(np.concatenate(parts), np.concatenate(instances), kinds), 10**6, rng)
