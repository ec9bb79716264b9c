import csv
import errno
from pathlib import Path

import laspy
import numpy as np
import pytest
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList

from pcstudio.errors import PcstudioError, ReadError, UsageError
from pcstudio.formats import output, read
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.place import Place
from pcstudio.scenes.class_ids import CLASS_IDS, class_ids
from pcstudio.scenes.export import save, scene_names, write_labelled
from pcstudio.scenes.inventory import Inventory
from pcstudio.scenes.layout import Layout
from pcstudio.scenes.part_record import load_part, read_part, save_part
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import Analysis
from pcstudio.scenes.split_scene import SceneObject, SplitScene

UP = np.array([0.0, 0, 1])
POINTS = np.random.default_rng(0).random((300, 3)) * 20 + (630_000, 4_830_000, 50)
OBJECTS = [SceneObject(1, np.arange(100), "chair", 0.9, unsure=True), SceneObject(4, np.arange(200, 250), "=../car")]
CAR = class_ids(["=../car"])["=../car"]
WKT = 'PROJCS["WGS 84 / UTM zone 17N",GEOGCS["WGS 84"],UNIT["metre",1]]'


def split_of(path):
    scene = Scene(read(path))
    return SplitScene(path, scene, Analysis(Layout(UP, None, [], np.ones(len(scene.points), np.uint8)), []), OBJECTS)


def expected(first, second):
    return [first] * 100 + [0] * 100 + [second] * 50 + [0] * 50


def assert_is_a_copy(copy, source):
    for name in source.point_format.dimension_names:
        assert np.array_equal(copy[name], source[name]), name
    assert np.array_equal(copy.xyz, source.xyz)
    assert copy.header.global_encoding.value == source.header.global_encoding.value


@pytest.fixture
def las(tmp_path):
    header = laspy.LasHeader(version="1.4", point_format=7)
    header.offsets, header.scales = POINTS[0].round(), [0.001] * 3
    header.add_extra_dims([laspy.ExtraBytesParams("echo", "f4"), laspy.ExtraBytesParams("tilt", "3i2")])
    header.vlrs.append(WktCoordinateSystemVlr(WKT))
    header.global_encoding.wkt = True
    data = laspy.LasData(header)
    data.x, data.y, data.z = POINTS.T
    data.gps_time, data.classification, data.echo = np.arange(300) + 0.5, np.arange(300) % 7, np.arange(300) / 4
    data.red, data.tilt = np.arange(300) * 200, np.arange(900).reshape(-1, 3)
    data.evlrs = VLRList([laspy.VLR("survey", 7, "notes", b"kept")])
    data.write(path := tmp_path / "scan.las")
    return path


@pytest.fixture
def ply(tmp_path):
    colors = np.random.default_rng(1).integers(256, size=(300, 3), dtype=np.uint8)
    write_ply(path := tmp_path / "scan.ply", Cloud(POINTS, colors=colors, intensity=np.linspace(0, 1, 300, dtype="f4")))
    return path


@pytest.mark.parametrize("name", ["out.las", "out.LAZ"])
def test_las_keeps_its_coordinate_system_and_every_attribute(las, name):
    write_labelled(split_of(las), out := las.with_name(name))
    copy = laspy.read(out)
    assert_is_a_copy(copy, laspy.read(las))
    assert copy.header.vlrs.get("WktCoordinateSystemVlr")[0].string == WKT
    assert [record.record_data for record in copy.evlrs] == [b"kept"]
    assert copy.object_id.tolist() == expected(1, 4) and copy.class_id.tolist() == expected(9, CAR)
    assert copy.unsure.tolist() == expected(1, 0)
    assert copy.header.vlrs.get_by_id("pcstudio")[0].record_data == f"class_id 9 chair\nclass_id {CAR} =../car".encode()


def test_a_second_export_keeps_the_first_one_s_numbers(las):
    write_labelled(split_of(las), first := las.with_name("first.las"))
    write_labelled(split_of(first), second := las.with_name("second.las"))
    assert list(laspy.read(second).point_format.extra_dimension_names)[-3:] == ["object_id_2", "class_id_2", "unsure_2"]


@pytest.mark.parametrize("name", ["simple.laz", "test1_4.las", "simple.copc.laz", "epsg_4326.las", "laszip_1.2r0.laz"])
def test_public_las_files_are_copied_whole(shared, tmp_path, name):
    from pcstudio.formats.las import open_las

    write_labelled(split_of(source := shared / "formats" / name), out := tmp_path / "out.laz")
    with open_las(source) as reader:
        assert_is_a_copy(laspy.read(out), reader.read())
    assert np.array_equal(read(out).in_lengths().points, read(source).in_lengths().points)


def test_las_attributes_come_along_into_ply(las):
    write_labelled(split_of(las), out := las.with_name("out.ply"))
    header = out.read_bytes().partition(b"end_header")[0].decode()
    for line in ("double gps_time", "uchar classification", "short tilt_2", "int object_id", "class_id 9 chair"):
        assert line in header
    assert np.array_equal(read(out).points, read(las).points)


def test_other_formats_become_las_without_losing_precision(ply):
    write_labelled(split_of(ply), out := ply.with_name("out.las"))
    copy = laspy.read(out)
    assert np.abs(copy.xyz - POINTS).max() < 1e-7
    assert np.array_equal(read(out).colors, read(ply).colors)
    assert np.array_equal(copy.exact_intensity, read(ply).intensity)
    assert copy.object_id.tolist() == expected(1, 4) and copy.header.global_encoding.wkt


def test_object_files_and_inventory(ply, tmp_path):
    save(split_of(ply), folder := tmp_path / "objects")
    assert {path.name for path in folder.iterdir()} == {
        "001_chair.ply",
        "004_=.._car.ply",
        "instances.npy",
        "inventory.csv",
        "report.html",
        "counts.csv",
    }
    assert np.array_equal(read(folder / "001_chair.ply").points, POINTS[:100])
    chair, car = csv.DictReader((folder / "inventory.csv").read_text().splitlines())
    assert (chair["class"], chair["confidence"], chair["points"]) == ("chair", "0.900", "100")
    assert float(chair["y"]) == pytest.approx(4_830_010, abs=1)
    assert float(chair["height"]) == pytest.approx(np.ptp(POINTS[:100, 2]), abs=0.05)
    assert (car["class"], car["confidence"]) == ("'=../car", "")
    assert (chair["unit"], chair["storey"], chair["scene"], len(chair["x"].partition(".")[2])) == (
        "unknown",
        "1",
        "scan",
        1,
    )
    assert (folder / "counts.csv").read_text().splitlines()[1:] == [f"'=../car,{CAR},1,0", "chair,9,1,1"]
    assert b"class chair, unsure" in (folder / "001_chair.ply").read_bytes()


def test_an_inventory_of_a_scene_in_degrees_has_positions_in_degrees_and_sizes_in_metres(shared, tmp_path):
    Inventory(whole := split_of(shared / "formats/epsg_4326.las")).write(out := tmp_path / "list.csv")
    first = next(csv.DictReader(out.read_text().splitlines()))
    assert [float(first[axis]) for axis in "xy"] == pytest.approx(
        whole.scene.original.points[:100, :2].mean(0), abs=0.01
    )
    assert float(first["length"]) > 1


def test_nothing_is_overwritten(ply, tmp_path):
    (tmp_path / "001_chair.ply").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UsageError, match=r"already holds 001_chair\.ply"):
        save(split_of(ply), tmp_path)
    with pytest.raises(UsageError, match="the scene itself"):
        write_labelled(split_of(ply), ply)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_record_is_refused_once_damaged_or_for_other_points(tmp_path):
    path = save_part(tmp_path, scene := Scene(Cloud(POINTS)), np.array([5, 3]), UP)
    assert read_part(path, scene).tolist() == [3, 5]
    with pytest.raises(ReadError, match="has changed"):
        read_part(path, Scene(Cloud(POINTS[::-1])))
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(ReadError, match="lost or damaged"):
        read_part(path, scene)


def fields_of(path):
    if path.suffix == ".ply":
        return read(path).with_invalid().fields
    return laspy.read(path)


def write_with_fields(path):
    """Beside the points, `Label` is each one's index modulo 5, and `gps_time` its index plus a half."""
    label, time = np.arange(300) % 5, np.arange(300) + 0.5
    records = np.rec.fromarrays([*POINTS.T, label.astype("<i4"), time], names="x,y,z,Label,gps_time")
    text = "".join(" ".join(map(str, row)) + "\n" for row in records.tolist())
    pcd = "FIELDS x y z Label gps_time\nSIZE 8 8 8 4 8\nTYPE F F F I F\nPOINTS 300\nDATA "
    if path.suffix == ".ply":
        write_ply(path, Cloud(POINTS, fields={"Label": label, "gps_time": time}))
    elif path.suffix == ".pcd":
        path.write_bytes(
            f"{pcd}ascii\n{text}".encode() if "text" in path.name else f"{pcd}binary\n".encode() + records.tobytes()
        )
    elif path.suffix == ".csv":
        path.write_text("x,y,z,Label,gps_time\n" + text.replace(" ", ","))
    elif path.suffix == ".npy":
        np.save(path, records)
    elif path.suffix == ".npz":
        np.savez(path, points=POINTS, Label=label, gps_time=time[:, None])
    else:
        import pyvista

        (dots := pyvista.PolyData(POINTS)).point_data.update({"Label": label, "gps_time": time})
        dots.save(path)


@pytest.mark.parametrize("suffix", [".ply", ".laz"])
@pytest.mark.parametrize("name", ["a.ply", "a.pcd", "text.pcd", "a.csv", "a.npy", "a.npz", "a.vtp"])
def test_every_field_survives(tmp_path, name, suffix):
    write_with_fields(source := tmp_path / name)
    save(split_of(source), tmp_path / "objects", out := tmp_path / f"out{suffix}")
    assert np.array_equal(fields_of(out)["Label"], np.arange(300) % 5)
    assert np.array_equal(fields_of(out)["gps_time"], np.arange(300) + 0.5)
    assert np.array_equal(read(tmp_path / "objects/001_chair.ply").fields["Label"], np.arange(100) % 5)


@pytest.mark.parametrize("suffix", [".ply", ".las"])
def test_text_and_clashing_names_survive(tmp_path, suffix):
    rows = (f"{x},{y},{z},{'old oak' if at % 2 else 'elm'},{at},{at + 0.5}\n" for at, (x, y, z) in enumerate(POINTS))
    (source := tmp_path / "a.csv").write_text("x,y,z,tree kind,object_id,classification\n" + "".join(rows))
    write_labelled(split_of(source), out := tmp_path / f"out{suffix}")
    fields = fields_of(out)
    assert fields["tree_kind"].tolist() == [1, 2] * 150 and b"tree_kind 2 old oak" in out.read_bytes()
    assert fields["source_object_id"].tolist() == list(range(300)) and fields["object_id"].tolist() == expected(1, 4)
    assert fields["classification" if suffix == ".ply" else "source_classification"][3] == 3.5


@pytest.mark.parametrize("suffix", [".ply", ".laz"])
def test_invalid_points_stay_in_place(las, suffix):
    data = laspy.read(las)
    data.withheld[:10], data.classification[10:20] = [1] * 10, 18
    data.write(las)
    save(split_of(las), las.parent / "objects", out := las.with_name(f"out{suffix}"))
    numbers = [0] * 20 + expected(1, 4)[:280]
    assert np.load(las.parent / "objects/instances.npy").tolist() == fields_of(out)["object_id"].tolist() == numbers
    assert np.array_equal(read(out).with_invalid().points, data.xyz) and read(out).invalid == 20


def test_a_copy_of_las_1_4_gains_the_wkt_bit(las):
    data = laspy.read(las)
    data.header.global_encoding.wkt = False
    data.write(las)
    write_labelled(split_of(las), out := las.with_name("out.las"))
    assert laspy.read(out).header.global_encoding.wkt


@pytest.mark.parametrize("header", ["x (ft),y (ft),z (ft)", "x (mm),y (mm),z (ft)"])
def test_exports_keep_their_unit(tmp_path, header):
    np.savetxt(source := tmp_path / "a.csv", POINTS, delimiter=",", header=header, comments="")
    save(split_of(source), tmp_path / "objects", out := tmp_path / "out.las")
    for export in (out, tmp_path / "objects/001_chair.ply"):
        np.testing.assert_allclose(read(export).in_lengths().points[:100], read(source).in_lengths().points[:100])


@pytest.mark.parametrize("failing", ["004_=.._car.ply", "inventory.csv", "instances.npy", "out.laz"])
def test_a_full_disk_leaves_nothing_and_is_named(ply, tmp_path, monkeypatch, failing):
    replace = output.Path.replace

    def replace_unless_full(draft, target):
        if target.name == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(output.Path, "replace", replace_unless_full)
    with pytest.raises(PcstudioError, match=f"{failing} could not be written: No space"):
        save(split_of(ply), tmp_path / "new/objects", tmp_path / "out.laz")
    assert list(tmp_path.iterdir()) == [ply]


def test_a_record_from_before_invalid_points_were_left_out_still_opens(las, tmp_path):
    data = laspy.read(las)
    data.classification[:10] = 7
    data.write(las)
    scene = Scene(read(las))
    path = save_part(tmp_path, Scene(Cloud(scene.original.with_invalid().points)), np.array([3, 10, 25]), UP)
    assert read_part(path, scene).tolist() == [0, 15]


def test_a_record_keeps_its_place_and_one_of_version_1_has_none(tmp_path):
    scene, place = Scene(Cloud(POINTS)), Place(0.001, 0.75, 0.9, (-1.0, -2.0))
    path = save_part(tmp_path, scene, np.arange(40), UP, place)
    assert load_part(path, scene).place == place
    with np.load(path) as stored:
        old = {"version": 1, "scene": stored["scene"], "indices": stored["indices"]}
    np.savez(path, **old)
    part = load_part(path, scene)
    assert part.place is None and np.array_equal(part.points, POINTS[:40])


def test_a_class_has_one_id_whatever_it_is_found_with():
    assert [CLASS_IDS[name] for name in ("floor", "chair", "other", "airplane", "xbox")] == [1, 9, 26, 27, 52]
    assert class_ids(["valve", "chair"]).items() <= class_ids(["bed", "chair", "pump", "valve"]).items()
    many = class_ids(f"part {number}" for number in range(2000))
    assert len(set(many.values())) == 2000 and max(many.values()) < 2**16


def test_every_scene_gets_a_folder_of_its_own():
    paths = ["a/room.ply", "b/Room.ply", "b/room.las", "hall.ply", "inventory.csv.ply"]
    assert scene_names(list(map(Path, paths))) == ["a_room", "b_Room", "b_room_2", "hall", "inventory.csv_2"]
