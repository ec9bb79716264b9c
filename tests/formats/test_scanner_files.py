"""PTX, COLMAP, Esri grids, and the generated cases that users of other tools have met."""

import struct

import numpy as np
import pyproj
import pytest

import pcstudio
from pcstudio.formats import companions, find_files, read


def test_ptx_scans_are_moved_by_their_poses(load, refusal):
    axes = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n"
    first = f"2\n1\n{axes}1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.25\n0 0 0 0.5\n"
    second = f"1\n2\n{axes}0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 0 0 1\n0 0 0 0.5 0 0 0\n1 2 3 0.5 9 8 7\n"
    cloud = load("a.ptx", first + second)
    assert (cloud.points.tolist(), cloud.dropped) == ([[1, 2, 3], [8, 1, 3]], 2)
    assert (cloud.intensity.tolist(), cloud.colors[1].tolist()) == ([0.25, 0.5], [9, 8, 7])
    assert "cut short" in refusal("a.ptx", first.removesuffix("0 0 0 0.5\n"))


def test_colmap(tmp_path, load, refusal, points):
    binary, text = struct.pack("<Q", 60), "# 3D point list\n#   POINT3D_ID, X, Y, Z, R, G, B\n# Number of points: 60\n"
    for at, point in enumerate(points):
        binary += struct.pack("<Q3d3BdQ", at + 1, *point, 9, 8, 7, 0.5, at % 4) + bytes(8 * (at % 4))
        text += f"{at + 1} {' '.join(map(str, point))} 9 8 7 0.5{' 1 2' * (at % 4)}\n"
    for name, content in {"points3D.bin": binary, "a.bin": binary, "points3D.txt": text}.items():
        cloud = load(name, content)
        assert np.array_equal(cloud.points, points) and cloud.colors[0].tolist() == [9, 8, 7]
        assert cloud.fields["track_length"][:5].tolist() == [0, 1, 2, 3, 0]
        assert "cut short" in refusal(name, content[:-200])
    (tmp_path / "images.txt").write_text("1 0.5 0.5 0.5 0.5 1 2 3 1 a.jpg\n1.5 2.5 7 3.5 4.5 -1\n")
    assert "images.txt" not in [path.name for path in find_files([tmp_path]).files]


def test_an_esri_grid_with_its_projection(tmp_path, load, refusal):
    grid = "NCOLS 2\nNROWS 2\nXLLCORNER 1000000\nYLLCORNER 200000\nCELLSIZE 10\nNODATA_value -1\n5 6\n-1\n8\n"
    (tmp_path / "a.prj").write_text(pyproj.CRS(2263).to_wkt("WKT1_ESRI"))
    cloud = load("a.asc", grid)
    assert (cloud.points - [1e6, 2e5, 0]).tolist() == [[5, 15, 5], [15, 15, 6], [15, 5, 8]]
    assert (cloud.unit, cloud.up, companions(tmp_path / "a.asc")) == ("us-ft", "z", [tmp_path / "a.prj"])
    assert "cut short" in refusal("a.asc", grid[:-2])


CHAIRS = (
    "chair.ply.gz chair.zip chair_with_camera.glb draco.glb extra_lists.ply points3D.bin points3D.txt two_scans.ptx"
)


def test_the_cases_are_named_rightly(shared):
    cases = shared / "cases"
    paths = [cases / "files" / name for name in CHAIRS.split()]
    paths += [*cases.glob("invalid_points/chair*"), *cases.glob("on_floor/*")]
    answers = pcstudio.load_model("moment").predict([read(path) for path in paths])
    assert [one.label for one in answers] == [path.stem if "floor" in path.parent.name else "chair" for path in paths]


@pytest.mark.parametrize("name", ["yard_web_mercator", "yard_height_in_feet"])
def test_the_yards_come_out_in_metres(shared, name):
    points = read(shared / f"cases/units/{name}.laz").in_lengths().points
    assert np.ptp(points, axis=0) == pytest.approx([12, 10, 1.57], rel=0.02)
