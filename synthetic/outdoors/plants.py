"""Trees, shrubs, hedges and undergrowth."""

import numpy as np

from pcstudio.scenes.outdoors.classes import Cover
from synthetic.outdoors.triangles import Part, Thing, ellipsoid, flakes, log_uniform, sheet, tubes


def tree(rng: np.random.Generator, height: float | None = None, form: str | None = None, most: int = 5000) -> Thing:
    """A "round", "conifer", "column", "clipped" or "bare" tree, of at most about `most` leaves."""
    height = height or log_uniform(rng, 3.2, 26)
    form = form or rng.choice(["round", "conifer", "column", "clipped", "bare"], p=[0.45, 0.2, 0.1, 0.1, 0.15])
    slenderness = {"conifer": (0.13, 0.32), "column": (0.09, 0.2)}.get(form, (0.22, 0.65))
    radius = min(height * rng.uniform(*slenderness), rng.uniform(5, 9))
    base = height * rng.uniform(0.05 if form in ("conifer", "column") else 0.17, 0.55)
    girth, lean = (0.03 + height * rng.uniform(0.005, 0.02)), np.r_[rng.normal(0, 0.03, 2), 1]

    count = int(rng.uniform(25, 90))
    level, around = rng.random(count) ** rng.uniform(0.7, 1.2), rng.uniform(0, 2 * np.pi, count)
    outline = 1.03 - level if form == "conifer" else np.sqrt(1 - (2 * level ** rng.uniform(0.6, 1.2) - 1) ** 2)
    lopsided = 1 + rng.uniform(0, 0.3) * np.cos(rng.integers(1, 4) * around + rng.uniform(0, 6))
    reach = radius * outline * lopsided * rng.uniform(0.2, 1, count) ** 0.35
    z = base + level * (height - base) * 0.95
    tips = np.column_stack([reach * np.cos(around), reach * np.sin(around), 0 * z]) + z[:, None] * lean
    forks = np.maximum(z - reach * (0 if form == "conifer" else rng.uniform(0.5, 1.5)), 0.9 * base)[:, None] * lean
    bole = base * lean
    wood = [tubes(bole, 0.85 * height * lean, 0.8 * girth, 0.02), tubes(forks, tips, 0.25 * girth, 0.01, 3)]

    spread = radius * rng.uniform(0.08, 0.2) * (0.6 if form == "conifer" else 1)
    area = radius * (radius + height - base) * (rng.uniform(0.1, 0.5) if form == "bare" else log_uniform(rng, 0.8, 5))
    leaves = int(np.clip(area * 60, 150, most))
    centres = tips[rng.integers(count, size=leaves)] + rng.normal(0, spread, (leaves, 3)) * (1, 1, 0.7)
    if form == "clipped":
        directions = rng.normal(size=(leaves, 3))
        depth = rng.uniform(rng.choice([0, 0.8]), 1, (leaves, 1)) ** (1 / 3)
        centres = directions / np.linalg.norm(directions, axis=1, keepdims=True) * depth
        centres = centres * (radius, radius, (height - base) / 2) + (base + height) / 2 * lean
    foliage = np.vstack([*wood, flakes(centres, np.sqrt(6 * area / leaves), rng)])
    if form == "clipped" and rng.random() < 0.5:
        core = 0.85 * np.array([radius, radius, (height - base) / 2])
        foliage = np.vstack([foliage, ellipsoid((base + height) / 2 * lean, core)])
    trunk = tubes((0, 0, -0.4), bole, girth, 0.8 * girth, 7)
    return Thing("tree", [Part(Cover.TRUNK, trunk), Part(Cover.FOLIAGE, foliage, porous=rng.uniform(0.45, 0.9))])


def shrub(rng: np.random.Generator) -> Thing:
    """A bush or a clipped hedge. Many are so dense that a scan shows only a rough skin."""
    height, dense = rng.uniform(0.5, 2.6), rng.random() < 0.6
    if rng.random() < 0.4:
        radii, squareness = np.array([log_uniform(rng, 1, 10), rng.uniform(0.35, 1), height]), rng.uniform(0.2, 0.6)
    else:
        radii, squareness = height * np.r_[rng.uniform(0.4, 1.2, 2), 1], rng.uniform(0.6, 1)
    rise, around = np.meshgrid(np.linspace(-0.15, np.pi / 2, 9), np.linspace(0, 2 * np.pi, 33))
    skin = np.stack([np.cos(rise) * np.cos(around), np.cos(rise) * np.sin(around), np.sin(rise)], -1)
    skin = np.sign(skin) * np.abs(skin) ** squareness * radii
    lumps = np.sin(skin @ rng.normal(0, 2.5, (3, 6)) + rng.uniform(0, 6.3, 6)) @ rng.normal(0, 0.4, (6, 3))
    skin = sheet(skin + lumps * height * squareness * rng.uniform(0.03, 0.2))
    areas = np.linalg.norm(np.cross(*np.diff(skin, axis=1).swapaxes(0, 1)), axis=1)
    leaves = int(np.clip(areas.sum() * 45, 300, 3000))
    centres = (rng.dirichlet((1, 1, 1), leaves)[..., None] * rng.choice(skin, leaves, p=areas / areas.sum())).sum(1)
    if dense:
        centres += rng.normal(0, rng.uniform(0.02, 0.09), centres.shape)
        triangles = np.vstack([skin * (0.97, 0.92, 0.95), flakes(centres, rng.uniform(0.06, 0.16), rng)])
    else:
        triangles = flakes(centres * rng.uniform(0.1, 1.1, (leaves, 1)) ** 0.4, rng.uniform(0.1, 0.24), rng)
    return Thing("shrub", [Part(Cover.FOLIAGE, triangles, rng.uniform(0, 0.3 if dense else 0.7))])


def undergrowth(rng: np.random.Generator) -> Thing:
    """A patch of weeds, which is no object."""
    radius, height = rng.uniform(1.5, 5), rng.uniform(0.3, 0.9)
    centres = rng.normal(0, radius / 2, (int(radius**2 * rng.uniform(20, 80)), 3))
    centres[:, 2] = 0.15 + rng.random(len(centres)) * height
    return Thing("", [Part(Cover.FOLIAGE, flakes(centres, 0.16, rng), porous=0.2)])
