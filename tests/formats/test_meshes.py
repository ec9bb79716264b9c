"""PLY, OFF, OBJ and STL."""

import struct

import numpy as np
import pytest

from pcstudio.formats import read
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud

CORNERS = [(0, 0, 0), (1.5, 0, 0), (1.5, 1, 0), (0, 1, 0), (0, 0, 2)]
TRIANGLES = [[0, 1, 2], [0, 1, 4], [0, 2, 3]]
VERTICES = "".join(f"{x} {y} {z}\n" for x, y, z in CORNERS)


def ply(form, *declarations):
    return "\n".join(["ply", f"format {form} 1.0", *declarations, "end_header\n"]).encode()


def vertex(count, names="x y z", kind="float"):
    return "\n".join([f"element vertex {count}", *(f"property {kind} {name}" for name in names.split())])


FACES = (
    "element face 2\nproperty uchar flag\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord"
)
MESHES = {
    "text.ply": ply("ascii", vertex(5), FACES) + (VERTICES + "9 4 0 1 2 3 0\n\n9 3 0 1 4 1 0.5\n").encode(),
    "big.ply": ply("binary_big_endian", vertex(5, kind="double"), FACES)
    + struct.pack(">15d", *np.ravel(CORNERS))
    + struct.pack(">BB4iB BB3iBf", 9, 4, 0, 1, 2, 3, 0, 9, 3, 0, 1, 4, 1, 0.5)
    + b"\n",
    "strips.ply": ply("ascii", vertex(5), "element tristrips 1\nproperty list int int vertex_indices")
    + (VERTICES + "8 1 0 2 3 -1 0 1 4\n").encode(),
    "plain.off": "# made by hand\nOFF\n5 2 0\n" + VERTICES + "4 0 1 2 3\n3 0 1 4 255\n",
    "glued.off": "\ufeffOFF5 2 0\r\n" + VERTICES.replace(".", ",") + "4 0 1 2 3\n3 0 1 4",
    "plain.obj": "".join(f"v {line}\n" for line in VERTICES.splitlines())
    + "f 1/1 2/2 3/3 4/4\n f 1//1 2//1 \\\n5//1 # x",
    "relative.obj": "v 0 0 0\nv 1,5 0 0\nv 1,5 1 0\nv 0 1 0\nf -4 -3 -2 -1\nv 0 0 2\nf -5 -4 -1\n",
}


@pytest.mark.parametrize("name", MESHES)
def test_mixed_polygons_become_triangles(load, name):
    cloud = load(name, MESHES[name])
    np.testing.assert_array_equal(cloud.points, CORNERS)
    assert sorted(np.sort(cloud.faces).tolist()) == TRIANGLES


def test_a_vertex_that_is_not_finite_takes_its_faces_along(load):
    cloud = load("a.off", MESHES["plain.off"].replace("1.5 1 0", "nan 1 0"))
    assert cloud.dropped == 1
    np.testing.assert_array_equal(cloud.points[cloud.faces], np.array(CORNERS)[[[0, 1, 4]]])


def test_obj_colours_and_normals(load):
    cloud = load("a.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nvn 1 0 0\nvn 0 0 1\nf 1//2 2//2 3//2\n")
    np.testing.assert_array_equal(cloud.colors, 255 * np.eye(3))
    np.testing.assert_array_equal(cloud.normals, [[0, 0, 1]] * 3)


def binary_stl(count):
    facets = (struct.pack("<12fH", 0, 0, 0, *np.array(CORNERS)[face].ravel(), 0) for face in TRIANGLES)
    return b"solid, says this binary header".ljust(80) + struct.pack("<I", count) + b"".join(facets)


TEXT_STL = "SOLID a\n{}ENDSOLID a\n".format(
    "".join(
        "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n".format(
            "".join("\tVERTEX {} {} {}\n".format(*CORNERS[at]) for at in face)
        )
        for face in TRIANGLES
    )
)


@pytest.mark.parametrize("content", [binary_stl(3), binary_stl(3) + b"\n", binary_stl(0), TEXT_STL], ids=range(4))
def test_stl(load, content):
    cloud = load("a.STL", content)
    np.testing.assert_array_equal(cloud.points[cloud.faces], np.array(CORNERS)[TRIANGLES])


def test_gaussian_splats_take_their_base_colour(load):
    header = ply("binary_little_endian", vertex(1, "x y z nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity"))
    cloud = load("a.ply", header + struct.pack("<10f", 1, 2, 3, 0, 0, 0, 0, 9, -9, 1))
    assert cloud.colors.tolist() == [[128, 255, 0]]
    assert cloud.normals is None


def test_compressed_gaussian_splats(load):
    chunk = vertex(1, "min_x min_y min_z max_x max_y max_z").replace("vertex", "chunk")
    header = ply("binary_little_endian", chunk, vertex(2, "packed_position packed_color", "uint"))
    cloud = load("a.ply", header + struct.pack("<6f4I", 1, 2, 3, 4, 5, 6, 2047 << 21, 255 << 24, 1023 << 11, 255 << 8))
    assert cloud.points.tolist() == [[4, 2, 3], [1, 5, 3]]
    assert cloud.colors.tolist() == [[255, 0, 0], [0, 0, 255]]


def test_written_ply_keeps_survey_precision_and_extras(tmp_path, points):
    cloud = Cloud(points + np.array([665187.522077, 5648349.895035, 0]))
    write_ply(
        tmp_path / "a.ply", cloud, {"object id": np.arange(60), "intensity": np.arange(60) > 0}, ["a\nend_header\nü"]
    )
    back = read(tmp_path / "a.ply")
    np.testing.assert_array_equal(back.points, cloud.points)
    assert back.intensity.sum() == 59
    assert b"property int object_id\n" in (tmp_path / "a.ply").read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.ply",
            ply("binary_little_endian", vertex(4_000_000_000)) + bytes(36),
            "claims 4,000,000,000 points but it holds 3",
        ),
        ("a.ply", ply("ascii", vertex(6)) + VERTICES.encode(), "claims 6 points but it holds 5"),
        ("a.ply", ply("ascii", vertex(4)) + VERTICES.encode(), "more data"),
        ("a.ply", ply("binary_little_endian", vertex(1)) + b"\n" + struct.pack("<3f", 1, 2, 3), "more data"),
        ("a.ply", ply("ascii", vertex(0)), "no points"),
        ("a.ply", ply("ascii", vertex(1, "u v")) + b"1 2", "no x, y and z"),
        ("a.ply", MESHES["big.ply"][:-4], "cut short"),
        ("a.ply", MESHES["big.ply"][:40], "cut short"),
        ("a.ply", VERTICES, "not a PLY file"),
        ("a.off", "OFF\n900000000000 0 0\n" + VERTICES, "limit"),
        ("a.off", "OFF\n5 1 0\n" + VERTICES + "3 0 1 5\n", "not among its 5"),
        ("a.off", "OFF\n5 1 0\n" + VERTICES + "3 0 1", "cut short"),
        ("a.obj", "v 0 0 0\nv 1 1", "cut short"),
        ("a.obj", "hello", "no points"),
        ("a.stl", binary_stl(4), "claims 4 triangles but it holds 3"),
        ("a.stl", TEXT_STL[:-11], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_damage_is_named(refusal, name, content, cause):
    assert cause in refusal(name, content)


@pytest.mark.parametrize(
    "face", ["1/1/1 2/2/2 3/3/3", "1//1 2//2 3//3", "1/1 2/2/2 3", "1/1/ 2/2/ 3/3/", "1/1/1 2 3", "-3/-3 -2/-2 -1/-1"]
)
@pytest.mark.parametrize("other", ["", "f 1/1/1 2/2/2 3/3/3\n", "s off\n"])
def test_obj_corners_in_any_mix_of_forms(load, face, other):
    cloud = load("a.obj", f"v 0 0 0\nv 1 0 0\nv 0 1 0\nf {face}\n{other}f {face}")
    assert cloud.faces.tolist() == [[0, 1, 2]] * (2 + other.startswith("f"))


def test_a_ply_whose_pages_are_let_go_is_read_whole(tmp_path):
    points = np.random.default_rng(0).random((300_000, 3))
    write_ply(tmp_path / "a.ply", Cloud(points, normals=points.astype("f4"), intensity=points[:, 0].astype("f4")))
    cloud = read(tmp_path / "a.ply")
    assert (cloud.points == points).all() and (cloud.normals == points.astype("f4")).all()
    assert (cloud.intensity == cloud.normals[:, 0]).all()


@pytest.mark.parametrize("binary", [False, True])
def test_ply_points_with_several_lists_keep_their_order(load, binary):
    header = f"ply\nformat {'binary_little_endian' if binary else 'ascii'} 1.0\nelement vertex 3\n"
    header += "property list uchar uchar seen\nproperty list uchar uchar missed\n"
    header += "property uchar x\nproperty uchar y\nproperty uchar z\n"
    header += "element segment 2\nproperty list uchar uchar a\nproperty list uchar uchar b\nend_header\n"
    rows = [[2, 7, 8, 0, 1, 1, 1], [1, 9, 0, 2, 2, 2], [0, 2, 5, 6, 3, 3, 3], [1, 0, 2, 1, 2], [2, 0, 1, 1, 2]]
    cloud = load(
        "a.ply",
        header.encode() + b"".join(bytes(row) if binary else f"{' '.join(map(str, row))}\n".encode() for row in rows),
    )
    assert cloud.points[:, 0].tolist() == [1, 2, 3]
    np.testing.assert_array_equal(cloud.fields["seen_0"], [7, 9, np.nan])
