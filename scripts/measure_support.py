"""The figures of docs/formats.md for objects on a patch of floor, and for clean objects that must lose nothing."""

import argparse
from collections import Counter
from pathlib import Path

import h5py
import numpy as np

import pcstudio
from pcstudio.formats import find_files
from pcstudio.geometry.prepare import prepare, support_mask
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import surface_points
from synthetic.supports import KINDS, support_under

POINTS, NOISE = 4000, 0.005


def on_supports(model: pcstudio.Model, data: Path) -> None:
    """Prints how many meshes are named rightly alone, and on each kind and size of support."""
    paths, rng = find_files([data / "meshes"]).files, np.random.default_rng(0)
    alone = [surface_points(pcstudio.read(path), POINTS)[0] for path in paths]
    for kind, radii in [("", 0), *((kind, 2) for kind in KINDS), ("disc", 1.3), ("disc", 4)]:
        clouds = []
        for points in alone:
            radius = np.linalg.norm(points - (points.min(0) + points.max(0)) / 2, axis=1).max()
            support = support_under(points, rng, kind, POINTS, radii, NOISE) if kind else points[:0]
            clouds.append(np.r_[points + rng.normal(0, NOISE * radius, points.shape), support] @ random_rotation(rng))
        right = sum(one.label == path.parent.name for one, path in zip(model.predict(clouds), paths, strict=True))
        print(f"{kind or 'alone'}, {radii} radii: {right} of {len(paths)}")


def clean(model: pcstudio.Model, name: str, clouds: list[np.ndarray]) -> None:
    """Prints the answers before and after for the clouds that lose points."""
    losing = [points for points in clouds if support_mask(points).any()]
    pairs = (model.predict([prepare(points, keep_support=True), points]) for points in losing)
    print(f"{name}: {len(losing)} of {len(clouds)} lose points", Counter(f"{a.label} > {b.label}" for a, b in pairs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds meshes, modelnet40, ycb and kitti")
    data, moment = parser.parse_args().data, pcstudio.load_model("moment")
    on_supports(moment, data)
    for split in ("train", "test"):
        files = sorted(data.glob(f"modelnet40/ply_data_{split}*.h5"))
        clean(moment, f"ModelNet40 {split}", [points for file in files for points in h5py.File(file)["data"][:, :1024]])
    for name, pattern in (("YCB", "ycb/**/*.ply"), ("KITTI train", "kitti/*/train/*.npy")):
        clean(moment, name, [pcstudio.read(path).points for path in data.glob(pattern)])
