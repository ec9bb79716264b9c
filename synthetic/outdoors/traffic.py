"""Vehicles, people, and the odds and ends of streets and gardens, partly from the catalogue's meshes."""

from pathlib import Path

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover
from synthetic.catalogue import named_meshes
from synthetic.outdoors.triangles import Part, Thing, box, ellipsoid, log_uniform, sheet, tubes

NAMES = {
    "car": r"ford focus|sedan|beetle|seat leon|peugeot|renault|^suv|chevrolet|car$|station wagon|pickup|^4x4|minivan"
    r"|convertible",
    "truck": r"^truck$|bus$|^van$|^caravan|tramway",
    "person": r"^(holding |mannequin )?(female|male|boy|girl)$",
    "other": r"mailbox|umbrella|bench|child swing|fountain|barbecue|wheelie|trashcan|hydrant|^cafe |deck chair|goal"
    r"|^rock|dog house|barnum|tent$|^teck|trampoline|wheelbarrow|^trailer|^bicycle|^scooter|sofa$|^table$",
}
Meshes = dict[str, list[np.ndarray]]


def read_meshes(folder: Path) -> Meshes:
    """The catalogue's meshes of each kind in NAMES, with their length along x."""

    def mesh(corners: np.ndarray, size: np.ndarray) -> np.ndarray:
        return ((corners - (0.5, 0.5, 0)) * size)[..., [1, 0, 2] if size[1] > size[0] else [0, 1, 2]]

    return {kind: [mesh(*one) for one in found] for kind, found in named_meshes(folder, NAMES).items()}


def car(rng: np.random.Generator, meshes: Meshes) -> Thing:
    """Its windows give few points."""
    size = np.array([rng.uniform(3.4, 5.3), rng.uniform(1.6, 1.95), rng.triangular(1.3, 1.45, 1.95)])
    body = _drawn(rng, meshes, "car", size) if rng.random() < 0.7 else None
    if body is None:
        bonnet, boot = rng.uniform(0.15, 0.3), rng.choice([0.02, rng.uniform(0.1, 0.35)])
        waist = rng.uniform(0.55, 0.68)
        along = [0, 0.03, bonnet, bonnet + 0.13, 0.9 - boot, 1 - boot, 0.99, 1]
        body = _hull(size, along, [0.2, waist - 0.08, waist, 1, 0.98, waist + 0.04, waist, 0.2], rng.uniform(0.7, 0.9))
    rise = body[..., 2].mean(1) / size[2]
    glass = (rise > 0.64) & (rise < 0.92)
    parts = [Part(Cover.VEHICLE, body[~glass], dark=rng.uniform(0, 0.3))]
    return Thing("car", [*parts, Part(Cover.VEHICLE, body[glass], rng.uniform(0.3, 1), rng.uniform(0.3, 0.95))])


def truck(rng: np.random.Generator, meshes: Meshes) -> Thing:
    """A van, a bus, or a cab before a box."""
    if van := rng.random() < 0.35:
        size = rng.uniform((4.8, 1.85, 1.98), (7, 2.1, 2.8))
    else:
        size = rng.uniform((5.5, 2.1, 2.6), (14, 2.6, 4))
    body = _drawn(rng, meshes, "truck", size) if rng.random() < 0.3 else None
    if body is None and (van or rng.random() < 0.25):
        nose = rng.uniform(0.12, 0.25) if van else 0.03
        body = _hull(size, [0, 0.01, nose / 2, nose, 0.99, 1], [0.15, 0.42, 0.55, 1, 1, 0.15], rng.uniform(0.85, 0.97))
    elif body is None:
        (length, width, height), deck = size, rng.uniform(0.7, 1.2)
        cab = box((1 - length / 2, 0, 0.4), (2, 0.92 * width, height * rng.uniform(0.55, 0.85)))
        load = box((1.1, 0, deck), (length - 2.2, width, (height - deck) * rng.choice([1, 1, 1, 0.5])))
        body = np.vstack([cab, load, box((0, 0, 0.45), (length - 0.3, 0.8 * width, 0.5)), _wheels(size, 0.48)])
    return Thing("truck", [Part(Cover.VEHICLE, body, dark=rng.uniform(0, 0.15))])


def person(rng: np.random.Generator, meshes: Meshes) -> Thing:
    """Standing or walking."""
    height = rng.triangular(1.15, 1.72, 2)
    if meshes and rng.random() < 0.25:
        body = meshes["person"][rng.integers(len(meshes["person"]))]
        return Thing("person", [Part(Cover.PERSON, body * height / body[..., 2].max())])
    stride = rng.uniform(0, 0.45)
    feet, hands = (
        [(stride, 0.1, 0), (-stride, -0.1, 0)],
        rng.normal([(-stride / 2, 0.26, 0.85), (stride / 2, -0.26, 0.85)], 0.08),
    )
    return Thing(
        "person", [Part(Cover.PERSON, _figure(rng, (0, 0, 0.9), (0.04, 0, 1.45), feet, hands) * height / 1.75)]
    )


def cyclist(rng: np.random.Generator) -> Thing:
    """A rider on a bicycle."""
    angles = np.linspace(0, 2 * np.pi, 11)
    rim = 0.34 * np.column_stack([np.cos(angles), 0 * angles, 1 + np.sin(angles)])
    wheels = [
        tubes(rim[:-1] + hub, rim[1:] + hub, rng.uniform(0.02, 0.04), sides=3)
        for hub in np.outer((-1, 1), (0.54, 0, 0))
    ]
    joints = np.array(
        [(-0.54, 0, 0.34), (-0.25, 0, 0.9), (-0.08, 0, 0.3), (0.36, 0, 0.95), (0.54, 0, 0.34), (-0.75, 0, 0.72)]
    )
    frame = tubes(joints[[0, 0, 1, 2, 1, 3, 1]], joints[[1, 2, 2, 3, 3, 4, 5]], 0.03, sides=3)
    bend, crank = rng.uniform(0.1, 0.85), rng.uniform(0, 6.3)
    hip, pedal = np.array([-0.25, 0, rng.uniform(0.88, 1.02)]), 0.17 * np.array([np.cos(crank), 0.9, np.sin(crank)])
    neck = hip + 0.55 * np.array([np.sin(bend), 0, np.cos(bend)])
    rider = _figure(
        rng, hip, neck, [joints[2] + pedal, joints[2] - pedal], [(0.36, 0.27, 1), (0.36, -0.27, 1)], knee=0.2
    )
    basket = [box((rng.choice([-0.62, 0.6]), 0, 0.55), rng.uniform(0.25, 0.42, 3))] * (rng.random() < 0.4)
    return Thing("cyclist", [Part(Cover.PERSON, np.vstack([*wheels, frame, rider, *basket]) * rng.uniform(0.88, 1.06))])


def oddment(rng: np.random.Generator, meshes: Meshes) -> Thing:
    """Street or garden furniture, a crate or a boulder."""
    if meshes and rng.random() < 0.65:
        body = meshes["other"][rng.integers(len(meshes["other"]))] * rng.uniform(0.85, 1.2, 3)
    else:
        size = np.array([log_uniform(rng, 0.4, 2.5), log_uniform(rng, 0.4, 1.3), rng.uniform(0.4, 1.3)])
        body = box((0, 0, 0), size) if rng.random() < 0.7 else ellipsoid((0, 0, 0), size * (0.6, 0.6, 1))
    return Thing("other", [Part(Cover.OTHER, body)])


def _drawn(rng: np.random.Generator, meshes: Meshes, kind: str, size: np.ndarray) -> np.ndarray | None:
    if not meshes:
        return None
    mesh = meshes[kind][rng.integers(len(meshes[kind]))]
    return mesh * size / np.ptp(mesh, axis=(0, 1))


def _hull(size: np.ndarray, along: list[float], tops: list[float], roof: float) -> np.ndarray:
    """A body through its side profile, narrowing to `roof` of its width, on wheels."""
    sections = []
    for x, top in zip(along, tops, strict=True):
        narrow, shoulder = (roof, 0.6) if top > 0.75 else (0.9, max(top - 0.08, 0.15))
        half = [(0.5, 0.14), (0.5, shoulder), (narrow / 2, top - 0.03), (narrow / 3, top)]
        ends = 0.85 if x in (0, 1) else 1
        sections.append([(x - 0.5, ends * y, z) for y, z in (*half, *((-y, z) for y, z in reversed(half)))])
    return np.vstack([sheet(np.array(sections) * size), _wheels(size, 0.32)])


def _wheels(size: np.ndarray, radius: float) -> np.ndarray:
    hubs = [(x * size[0], y * (size[1] - 0.2), radius) for x in (-0.31, 0.3) for y in (-0.5, 0.5)]
    return np.vstack([ellipsoid(hub, (radius, 0.14, radius)) for hub in hubs])


def _figure(rng: np.random.Generator, hip, neck, feet, hands, knee: float = 0.04) -> np.ndarray:
    hip, neck, build = np.array(hip), np.array(neck), rng.uniform(0.85, 1.3)
    sides = np.outer((1, -1), (0, 1, 0))
    knees = (hip + 0.1 * sides + feet) / 2 + (knee, 0, 0)
    solids = [tubes(hip + 0.08 * side, neck + 0.09 * side, 0.12 * build) for side in sides]
    solids += [tubes(hip + 0.09 * sides, knees, 0.1 * build, 0.07), tubes(knees, feet, 0.07, 0.05)]
    solids += [tubes(neck + 0.2 * sides, hands, 0.06, 0.04), ellipsoid(neck, (0.12, 0.23, 0.08))]
    solids.append(ellipsoid(neck + np.array([0.03, 0, 0.18]), (0.1, 0.09, 0.12)))
    if rng.random() < 0.35:
        solids.append(ellipsoid(hip + rng.uniform((-0.25, -0.3, -0.3), (-0.1, 0.3, 0.4)), rng.uniform(0.1, 0.22, 3)))
    return np.vstack(solids)
