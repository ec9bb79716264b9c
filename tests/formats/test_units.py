"""What a file says of its unit, coordinate system, up axis and invalid points."""

import pickle

import laspy
import numpy as np
import pyproj
import pytest

from pcstudio.errors import ReadError, UsageError
from pcstudio.formats import read
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import prepare

TABLE = np.random.default_rng(0).uniform(-0.5, 0.5, (200, 3)) * [1.5, 0.8, 0.75]


def write_las(path, points, crs=None, point_format=6, **attributes):
    header = laspy.LasHeader(point_format=point_format)
    header.offsets, header.scales = points[0].round(), [1e-5] * 3
    if crs:
        header.add_crs(pyproj.CRS(crs))
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    for name, values in attributes.items():
        data[name] = values
    data.write(path)
    return path


def distances(points):
    return np.linalg.norm(points - points[0], axis=1)


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude", "height_unit", "metres_per_unit"),
    [
        ("EPSG:3857", 25, 60, 1, 0.5),
        ("EPSG:3857", -58, -35, 1, 0.817),
        ("EPSG:4087", 10, 60, 1, 0.708),
        ("EPSG:3413", -45, 60, 1, 0.962),
        ("EPSG:2263", -74, 40.7, 0.3048, 0.3048),
        ("EPSG:26918+6360", -74, 40.7, 0.3048, 1),
    ],
)
def test_map_coordinates_become_true_metres(tmp_path, crs, longitude, latitude, height_unit, metres_per_unit):
    local = pyproj.CRS(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    x, y = pyproj.Transformer.from_crs(local, pyproj.CRS(crs).to_2d(), always_xy=True).transform(*TABLE.T[:2])
    cloud = read(write_las(tmp_path / "a.las", np.c_[x, y, TABLE[:, 2] / height_unit], crs), units="mm")
    write_ply(tmp_path / "a.ply", cloud)
    for each in (cloud, read(tmp_path / "a.ply")):
        assert (each.crs, each.up, each.in_lengths().unit, each.in_lengths().up) == (
            pyproj.CRS(crs).name,
            "z",
            "m",
            "z",
        )
        np.testing.assert_allclose(distances(each.in_lengths().points), distances(TABLE), rtol=1e-3, atol=1e-4)
        for holder in (each, each.in_lengths(), prepare(each), prepare(each.in_lengths())):
            assert holder.metres_per_file_unit == pytest.approx(metres_per_unit, rel=3e-3)


def test_units_serve_a_file_that_states_none(tmp_path):
    np.save(path := tmp_path / "a.npy", TABLE * 1000)
    assert (read(path).unit, read(path).up, read(path).crs, read(path).in_lengths().unit) == (None, None, "", None)
    np.testing.assert_allclose(read(path, units="mm").in_lengths().points, TABLE)
    with pytest.raises(UsageError, match="'yards' is not one of"):
        Cloud(TABLE).with_unit("yards")


@pytest.mark.parametrize(
    ("comments", "unit", "up"),
    [
        ("Units: Millimeters", "mm", None),
        ("Vertical Axis: Y", None, "y"),
        ("up -y", None, "-y"),
        ("unit test", None, None),
    ],
)
def test_ply_comments(tmp_path, comments, unit, up):
    write_ply(tmp_path / "a.ply", Cloud(TABLE), comments=[comments])
    assert (read(tmp_path / "a.ply").unit, read(tmp_path / "a.ply").up) == (unit, up)


@pytest.mark.parametrize(
    ("header", "unit", "up"),
    [("Easting (ft),Northing (ft),Z (ft)", "ft", "z"), ("x,y,elevation", None, "z"), ("x_mm,y_mm,depth", "mm", None)],
)
def test_column_names(load, header, unit, up):
    cloud = load("a.csv", header + "\n1,2,3\n4,5,6\n")
    assert (cloud.unit, cloud.up) == (unit, up)


@pytest.mark.parametrize("point_format", [1, 6])
def test_withheld_and_noise_points_are_left_out(tmp_path, point_format):
    classes, withheld = np.resize([1, 7, 18, 2], 200), np.resize([0, 0, 0, 1], 200)
    cloud = read(write_las(tmp_path / "a.laz", TABLE, None, point_format, classification=classes, withheld=withheld))
    np.testing.assert_allclose(cloud.points, TABLE[::4], atol=1e-5)
    assert (cloud.invalid, cloud.dropped, set(cloud.fields["classification"])) == (150, 0, {1})
    assert np.array_equal(cloud.with_invalid().fields["classification"], classes)
    assert len(read(write_las(tmp_path / "b.las", TABLE, classification=[7] * 200)).points) == 200
    with pytest.raises(ReadError, match="marks all its 200 points"):
        read(write_las(tmp_path / "c.las", TABLE, withheld=[1] * 200))


@pytest.mark.parametrize(("opacity", "kept"), [([3.0, -6.0], 100), ([0.9, 0.001], 100), ([0.5, -1.0], 200)])
def test_transparent_splats_are_left_out(tmp_path, opacity, kept):
    write_ply(tmp_path / "a.ply", Cloud(TABLE, fields={"opacity": np.resize(opacity, 200), "scale_0": TABLE[:, 0]}))
    assert len(read(tmp_path / "a.ply").points) == kept


def test_fields_that_are_read_later_never_come_from_another_file(tmp_path):
    write_ply(path := tmp_path / "a.ply", Cloud(TABLE, fields={"label": np.arange(200)}))
    early, late = read(path), read(path)
    assert pickle.loads(pickle.dumps(early)).fields["label"][7] == 7
    write_ply(path, Cloud(TABLE[:100], fields={"label": np.zeros(100)}))
    with pytest.raises(ReadError, match=r"a\.ply: it was changed"):
        late.fields["label"]
