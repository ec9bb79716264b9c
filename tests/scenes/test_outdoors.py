"""Tiles, woods and streets."""

import csv
from dataclasses import replace

import laspy
import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyogrio.raw import read as read_layer

import pcstudio
from benchmarks import outdoors
from benchmarks.outdoors import found, overlap
from pcstudio.cli import run
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import stand_upright
from pcstudio.scenes import looks_like_scene
from pcstudio.scenes.outdoors import tiling
from pcstudio.scenes.outdoors.detect import outdoor_up
from pcstudio.scenes.outdoors.terrain import find_terrain
from synthetic import fixed_scenes
from synthetic.outdoors import cut_outs
from synthetic.outdoors.fixed_scenes import HALL_HEIGHT, ORIGIN, yard


def write_las(path, points, classification=0, system=32632):
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales, header.offsets = np.full(3, 0.001), np.floor(points[0])
    header.add_crs(pyproj.CRS(system))
    data = laspy.LasData(header)
    data.xyz = points
    data.classification[:] = classification
    data.write(path)
    return path


def rows_of(folder):
    return list(csv.DictReader((folder / "inventory.csv").read_text().splitlines()))


@pytest.fixture(scope="module")
def airborne():
    return yard("air")


@pytest.mark.parametrize("scanner", ["air", "mobile"])
def test_every_object_is_found_and_named_with_no_option_given(scanner):
    scan, kinds = yard(scanner)
    assert looks_like_scene(Cloud(scan.points))
    split = pcstudio.split(scan.points + ORIGIN * (scanner == "mobile"))
    assert (split.model, split.unit) == ("outdoor", "m")
    hits, total = found(scan.instances, split.instances, 40)
    assert hits == total >= 7
    for number in np.flatnonzero(np.bincount(scan.instances) >= 40)[1:]:
        own = np.bincount(split.instances[scan.instances == number]).argmax()
        assert split.objects[own - 1].label == kinds[number - 1]
    assert split.classes.all() and overlap(split.classes == split.class_ids["ground"], scan.covers == 0) > 0.96


def test_the_exports(airborne, tmp_path):
    scan, _ = airborne
    had = np.where(np.arange(len(scan.points)) % 50, 1, 17)
    source = write_las(tmp_path / "yard.laz", scan.points + ORIGIN, had)
    assert run(["split", str(source), "--out", str(tmp_path / "out"), "--labelled", str(tmp_path / "kept.las")]) == 0
    hall = rows_of(tmp_path / "out")[0]
    assert hall["class"] == "building" and float(hall["height"]) == pytest.approx(HALL_HEIGHT, abs=0.4)

    about, _, polygons, columns = read_layer(tmp_path / "out/inventory.gpkg")
    assert about["crs"] == "EPSG:32632" and columns[1].tolist() == [row["class"] for row in rows_of(tmp_path / "out")]
    assert shapely.from_wkb(polygons[0]).area == pytest.approx(24 * 12, rel=0.06)
    assert shapely.contains_xy(shapely.from_wkb(polygons[0]), float(hall["x"]), float(hall["y"]))

    options = "--labelled", str(tmp_path / "new.laz"), "--reclassify", "--no-object-files"
    assert run(["split", str(source), "--out", str(tmp_path / "again"), *options]) == 0
    assert not list((tmp_path / "again").glob("*.ply"))
    kept, new = (np.array(laspy.read(tmp_path / name).classification) for name in ("kept.las", "new.laz"))
    np.testing.assert_array_equal(kept, np.where(had == 1, new, had))
    for code, cover in ((2, 0), (6, 1), (5, 2)):
        assert overlap(new == code, scan.covers == cover) > 0.9


def test_a_files_own_ground_and_buildings_are_believed(airborne, tmp_path):
    scan, kinds = airborne
    truck = scan.instances == kinds.index("truck") + 1
    codes = np.select([scan.covers == 0, truck], [2, 6], 1)
    split = pcstudio.split(write_las(tmp_path / "yard.las", scan.points + ORIGIN, codes))
    assert (split.classes[codes == 2] == split.class_ids["ground"]).all()
    assert (split.classes[truck] == split.class_ids["building"]).mean() > 0.95


def test_neither_tiles_nor_feet_nor_the_up_axis_nor_strays_change_the_objects(airborne, monkeypatch):
    points = airborne[0].points
    whole = pcstudio.split(points)
    astray = np.vstack([points + ORIGIN, np.zeros((200, 3))])
    clouds = [Cloud(points / 0.3048, unit="ft"), Cloud(points @ stand_upright("y")), astray]
    splits = [pcstudio.split(cloud) for cloud in clouds]
    monkeypatch.setattr(tiling, "MOST_BLOCKS", 1)
    for other in (*splits, pcstudio.split(points)):
        assert other.counts == whole.counts
        assert found(whole.instances, other.instances[: len(points)]) == (len(whole.objects),) * 2


def test_a_roof_of_any_width_is_no_ground_and_a_hill_is():
    x, y = np.random.default_rng(0).uniform(0, 220, (2, 100_000))
    roof = (np.abs(x - 70) < 55) & (np.abs(y - 110) < 70)
    hill = 14 * np.exp(-(np.hypot(x - 175, y - 110) ** 2) / 500) + 0.05 * y
    points = np.column_stack([x, y, np.where(roof, 18, hill)])
    heights = find_terrain(points).heights(points)
    assert (heights[roof] > 5).all() and (np.abs(heights[~roof]) < 0.15).mean() > 0.99


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([100, 3000]), st.tuples(*[st.sampled_from([0, 0.5, 30, 1e5])] * 3))
def test_any_cloud_that_is_said_to_be_outdoors_gets_a_class_for_each_point(seed, count, size):
    points = np.random.default_rng(seed).random((count // (1 + 9 * (max(size) > 100)) + 90, 3)) * size
    assert pcstudio.split(Cloud(points, unit="m", axes="lengths"), "outdoor").classes.all()


def test_rooms_and_single_objects_are_not_outdoors():
    rng, room = np.random.default_rng(0), fixed_scenes.dining_room().points
    clouds = [room, room / 0.3048, room * 100, *(cut_outs.cut_out(kind, rng, {}) for kind in ["building", "tree"] * 10)]
    assert [outdoor_up(Cloud(points)) is None for points in clouds] == [True] * len(clouds)
    assert sum(outdoor_up(Cloud(points + ORIGIN, unit="m")) is not None for points in clouds[3:]) <= 1


@pytest.mark.parametrize("name", ["street_with_trees.laz", "yard_with_tree.ply"])
def test_the_cases(shared, name):
    path = shared / "cases/scenes" / name
    truth = np.load(path.with_suffix(".truth.npy"))
    assert found(truth, pcstudio.split(path).instances) == (truth.max(),) * 2


def test_real_objects_and_tiles(shared):
    airborne, _, kitti = (value for _, value, _ in outdoors.objects())
    assert airborne >= 92 and kitti >= 85
    cloud = pcstudio.read(shared / "data/tiles/ahn_2386_9702.laz")
    split = pcstudio.split(replace(cloud, fields={}))
    for name, code in (("ground", 2), ("building", 6)):
        assert overlap(split.classes == split.class_ids[name], cloud.fields["classification"] == code) > 0.95
