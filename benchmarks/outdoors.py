"""Outdoors: how well real objects, tiles and a street are named, and how fast a large tile is split."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import laspy
import numpy as np

import pcstudio
from benchmarks.tools import SHARED, best_seconds, command
from pcstudio.scenes import looks_like_scene
from pcstudio.scenes.class_ids import CLASS_IDS
from synthetic.outdoors.fixed_scenes import plantation

Rows = Iterator[tuple[str, float, str]]
DATA = SHARED / "data"
UNSEEN = ("ign_77055_627755", "ign_77060_627760", "ahn_2386_9702")
"""No fitting saw these tiles."""
NAMES = {"ground": ["ground"], "buildings": ["building"], "vegetation": ["tree", "shrub"]}
ASPRS = {"ground": [2], "buildings": [6], "vegetation": [3, 4, 5]}
STREET = {"ground": [40, 44, 48, 49, 60, 72], "buildings": [50], "vegetation": [70, 71]}
KITTI = {"car": {"car"}, "van": {"car", "truck"}, "truck": {"truck"}, "pedestrian": {"person"}, "cyclist": {"cyclist"}}
PDAL = ["filters.smrf", "filters.hag_nn", "filters.approximatecoplanar"]


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float((first & second).sum() / (first | second).sum())


def found(truth: np.ndarray, instances: np.ndarray, least: int = 1) -> tuple[int, int]:
    """How many true objects of at least so many points some object overlaps by half, and how many there are."""
    width, sizes, true_sizes = instances.max() + 1, np.bincount(instances), np.bincount(truth)
    pairs, shared = np.unique(truth.astype(np.int64) * width + instances, return_counts=True)
    true, own = np.divmod(pairs, width)
    hits = (true > 0) & (own > 0) & (true_sizes[true] >= least) & (3 * shared > true_sizes[true] + sizes[own])
    return int(hits.sum()), int((true_sizes[1:] >= least).sum())


def repeated(source: Path, path: Path, times: int) -> Path:
    """A tile mirrored `times` by `times`, so that the copies meet, without its classes."""
    tile = laspy.read(source)
    tile.classification[:] = 0
    x, y = (np.array(tile[axis]) for axis in "XY")
    with laspy.open(path, "w", header=tile.header) as writer:
        for steps in np.ndindex(times, times):
            for axis, own, step in zip("XY", (x, y), steps, strict=True):
                tile[axis] = (own.max() + own.min() - own if step % 2 else own) + step * (np.ptp(own) + 1)
            writer.write_points(tile.points)
    return path


def _split(cloud: pcstudio.Cloud) -> pcstudio.Split:
    """Without the file's own classes."""
    fields = {name: cloud.fields[name] for name in ("return_number", "number_of_returns") if name in cloud.fields}
    return pcstudio.split(replace(cloud, fields=fields), progress=False)


def _is(classes: np.ndarray, title: str) -> np.ndarray:
    return np.isin(classes, [CLASS_IDS[name] for name in NAMES[title]])


def objects() -> Rows:
    results = pcstudio.classify(DATA / "airborne", "outdoor", progress=False)
    right = np.array([one.label == Path(one.file).parent.name for one in results])
    sure = np.array([not one.unsure for one in results])
    yield f"{len(right)} airborne objects", 100 * right.mean(), "% right"
    yield f"  the {sure.sum()} that are sure", 100 * right[sure].mean(), "% right"
    shares = [
        np.mean([one.label in names for one in pcstudio.classify(DATA / "kitti" / kind / "test", "outdoor")])
        for kind, names in KITTI.items()
    ]
    yield "KITTI's test objects, class mean", 100 * np.mean(shares), "% right"


def scenes() -> Rows:
    for maker in ("ign", "ahn"):
        clouds = [pcstudio.read(DATA / "tiles" / f"{name}.laz") for name in UNSEEN if name.startswith(maker)]
        codes = np.concatenate([cloud.fields["classification"] for cloud in clouds])
        classes = np.concatenate([_split(cloud).whole.classes() for cloud in clouds])
        for title, wanted in ASPRS.items():
            if (truth := np.isin(codes, wanted)).any():
                yield f"unseen {maker} tiles: {title}", 100 * overlap(truth, _is(classes, title)), "% IoU"
    street = _split(cloud := pcstudio.read(DATA / "streets/semantickitti_000000.ply"))
    labels = cloud.fields["label"]
    for title, wanted in STREET.items():
        yield (
            f"street: {title}",
            100 * overlap(np.isin(labels, wanted), _is(street.classes, title) & (labels > 1)),
            "% IoU",
        )
    hits, total = found(np.where(labels == 10, cloud.fields["instance"], 0), street.instances, 50)
    yield f"street: of {total} cars", hits, "found"
    cloud = pcstudio.read(DATA / "tiles/lidr_mixedconifer.laz")
    crowns = (cloud.fields["treeID"] < 1e6) & (cloud.points[:, 2] > 2)
    hits, total = found(np.where(crowns, cloud.fields["treeID"], 0).astype(int), _split(cloud).instances * crowns, 32)
    yield f"wood from the air: of {total} model-labelled trees", hits, "found"
    scans = [plantation(seed) for seed in range(9)]
    counts = [found(scan.instances, pcstudio.split(scan.points, "outdoor", progress=False).instances) for scan in scans]
    hits, total = np.sum(counts, 0)
    yield f"generated plantations from tripods: of {total} trees", hits, "found"


def street_with_trees() -> Rows:
    source = SHARED / "cases/scenes/street_with_trees.laz"
    truth = np.load(source.with_suffix(".truth.npy")).astype(int)
    with tempfile.TemporaryDirectory() as name:
        for times in (1, 8):
            copies = np.concatenate([(truth + copy * truth.max()) * (truth > 0) for copy in range(times**2)])
            split = pcstudio.split(repeated(source, Path(name, f"{times}.laz"), times), progress=False)
            hits, total = found(copies, split.instances)
            yield f"a generated street, {times} by {times}: of {total} objects", hits, "found"


def detection() -> Rows:
    groups = {
        "outdoor scenes": [*DATA.glob("tiles/*"), *DATA.glob("streets/*")],
        "single objects": [*DATA.glob("airborne/*/*"), *DATA.glob("kitti/*/train/*"), *DATA.glob("ycb/*.ply")],
    }
    for title, files in groups.items():
        yield f"of {len(files)} {title}", sum(looks_like_scene(pcstudio.read(file)) for file in files), "are scenes"


def speed() -> Rows:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tile = repeated(DATA / "tiles/ign_77060_627760.laz", folder / "tile.laz", 9)
        arguments = "split", tile, "--out", folder / "out", "--labelled", folder / "labelled.las"
        seconds = best_seconds(lambda: command(*arguments), 1)
        rows = len((folder / "out/inventory.csv").read_text().splitlines()) - 1
        yield f"split, 4.8M points to {rows:,} named objects and a labelled LAS", seconds, "s"
        if shutil.which("pdal"):
            cluster = {"type": "filters.cluster", "where": "Classification != 2", "tolerance": 0.5, "min_points": 32}
            stages = [str(tile), *({"type": kind} for kind in PDAL), cluster, str(folder / "pdal.las")]
            pipeline = partial(
                subprocess.run, ["pdal", "pipeline", "-s"], input=json.dumps(stages).encode(), check=True
            )
            yield (
                "  against PDAL's smrf, hag_nn, approximatecoplanar and cluster",
                best_seconds(pipeline, 1) / seconds,
                "x",
            )


def measure() -> Rows:
    if SHARED.is_dir():
        for part in (objects, scenes, street_with_trees, detection, speed):
            yield from part()
