"""The formats that a library parses: LAS, E57, glTF and VTK."""

import io
import struct

import laspy
import numpy as np
import pye57
import pyproj
import pytest
import trimesh
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct

from pcstudio.formats import read

SURVEY = np.array([665187.0, 5648349.0, 240.0])


def las(points, compress=False, crs=None, keys=None):
    header = laspy.LasHeader(point_format=7 if crs else 3)
    header.offsets, header.scales = points[0].round(), [1e-7, 1e-7, 1e-3]
    if crs:
        header.add_crs(pyproj.CRS(crs))
    if keys:
        header.vlrs.append(directory := GeoKeyDirectoryVlr())
        directory.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
        directory.geo_keys_header.number_of_keys = len(keys)
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.red = data.intensity = np.full(len(points), 65535)
    data.write(buffer := io.BytesIO(), do_compress=compress)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_las_keeps_precision_and_notices_damage(load, refusal, points, name):
    content = las(points + SURVEY, compress=name == "a.laz")
    cloud = load(name, content)
    np.testing.assert_allclose(cloud.points, points + SURVEY, rtol=0, atol=1e-6)
    assert (cloud.colors[0].tolist(), cloud.intensity[0]) == ([255, 0, 0], 65535)
    for damaged in (content[:-100], content[:100], content[:107] + struct.pack("<I", 4 * 10**9) + content[111:]):
        assert "cut short" in refusal(name, damaged)


@pytest.mark.parametrize(
    ("system", "unit", "height_unit", "up"),
    [
        ({"crs": "EPSG:2263+5703"}, "us-ft", "m", "z"),
        ({"crs": "EPSG:2263"}, "us-ft", None, "z"),
        ({"crs": "EPSG:4326"}, "degrees", None, "z"),
        ({"crs": "EPSG:4269+6360"}, "degrees", "us-ft", "z"),
        ({"crs": "EPSG:32631+5715"}, "m", None, "-z"),
        ({"crs": "EPSG:4978"}, "m", None, None),
        ({"crs": "EPSG:26918", "keys": {1024: 1, 4099: 9002}}, "m", "ft", "z"),
        ({"keys": {1024: 1, 3072: 2263, 4099: 9001}}, "us-ft", "m", "z"),
        ({"keys": {1024: 1, 3072: 26918, 3076: 9002}}, "ft", None, "z"),
        ({"keys": {1024: 1, 2048: 4269, 3072: 32767, 3076: 9001, 4096: 6360}}, "m", "us-ft", "z"),
        ({"keys": {1024: 2, 2048: 4326}}, "degrees", None, "z"),
        ({}, None, None, None),
    ],
)
def test_las_units(load, points, system, unit, height_unit, up):
    cloud = load("a.las", las(points, **system))
    assert (cloud.unit, cloud.height_unit, cloud.up) == (unit, height_unit, up)


def test_e57_scans_are_moved_by_their_poses(tmp_path, load, refusal, points):
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        scan = {f"cartesian{axis}": column.copy() for axis, column in zip("XYZ", points.T, strict=True)}
        scan |= {f"color{name}": np.full(60, 7) for name in ("Red", "Green", "Blue")}
        file.write_scan_raw(scan | {"cartesianInvalidState": np.arange(60) == 0})
        file.write_scan_raw(scan, rotation=np.array([0.5**0.5, 0, 0, 0.5**0.5]), translation=SURVEY)
    content = (tmp_path / "a.e57").read_bytes()
    cloud = load("Größe 点.e57", content)
    turned = points[:, [1, 0, 2]] * [-1, 1, 1] + SURVEY
    np.testing.assert_allclose(cloud.points, np.r_[points[1:], turned], rtol=0, atol=1e-5)
    assert cloud.dropped == 1
    assert (cloud.colors == 7).all()
    assert "cut short" in refusal("b.e57", content[:-1024])
    assert "damaged" in refusal("b.e57", content[:200] + b"????" + content[204:])


def test_glb_places_every_instance(load, refusal):
    scene = trimesh.Scene(trimesh.creation.box())
    scene.graph.update("copy", geometry="geometry_0", matrix=trimesh.transformations.translation_matrix([5, 0, 0]))
    content = scene.export(file_type="glb")
    cloud = load("a.glb", content)
    assert (len(cloud.faces), cloud.points[cloud.faces][..., 0].max()) == (24, 5.5)
    assert "cut short" in refusal("a.glb", content[:-10])
    assert "meshopt" in refusal("a.gltf", '{"extensionsRequired": ["EXT_meshopt_compression"]}')


def test_glb_of_coloured_points(load, points):
    cloud = load("a.glb", trimesh.Scene(trimesh.PointCloud(points, [[9, 8, 7, 255]] * 60)).export(file_type="glb"))
    np.testing.assert_allclose(cloud.points, points, atol=1e-6)
    assert (cloud.faces, cloud.colors[0].tolist()) == (None, [9, 8, 7])


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["a.vtk", "a.vtp"])
def test_vtk(tmp_path, load, refusal, points, name, binary, capfd):
    import pyvista

    dots = pyvista.PolyData(points + SURVEY)
    dots["RGB"], dots["Intensity"] = np.full((60, 3), 9, np.uint8), np.arange(60.0)
    dots.save(tmp_path / name, binary=binary)
    content = (tmp_path / name).read_bytes()
    cloud = load(f"点 {name}", content)
    np.testing.assert_allclose(cloud.points, points + SURVEY, rtol=0, atol=1e-3)
    assert (cloud.faces, cloud.colors[0, 0], cloud.intensity[5]) == (None, 9, 5)
    assert "cut short" in refusal(name, content[: len(content) // 3])
    assert capfd.readouterr().err == ""
    for mesh in (pyvista.Cube(), pyvista.Cube().triangulate().strip()):
        mesh.save(tmp_path / name, binary=binary)
        assert len(read(tmp_path / name).faces) == 12


def test_a_vtk_solid_gives_its_surface(tmp_path):
    import pyvista

    pyvista.ImageData(dimensions=(3, 3, 3)).cast_to_unstructured_grid().save(tmp_path / "a.vtk")
    assert len(read(tmp_path / "a.vtk").faces) == 48


def test_spherical_e57_with_normals_and_deep_colours(tmp_path):
    values = {"sphericalRange": 2, "sphericalAzimuth": np.pi / 2, "sphericalElevation": np.pi / 6}
    values |= {
        "nor:normalX": 0,
        "nor:normalY": 1,
        "nor:normalZ": 0,
        "colorRed": 65535,
        "colorGreen": 257,
        "colorBlue": 0,
    }
    arrays = {name: np.full(3, value, np.float64) for name, value in values.items()}
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        image, library = file.image_file, pye57.libe57
        image.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")
        prototype, scan, buffers = (
            library.StructureNode(image),
            library.StructureNode(image),
            library.VectorSourceDestBuffer(),
        )
        for name, array in arrays.items():
            prototype.set(
                name, library.IntegerNode(image, 0, 0, 65535) if "color" in name else library.FloatNode(image)
            )
            buffers.append(library.SourceDestBuffer(image, name, array, 3, True, True))
        scan.set("points", records := library.CompressedVectorNode(image, prototype, library.VectorNode(image, True)))
        file.data3d.append(scan)
        writer = records.writer(buffers)
        writer.write(3)
        writer.close()
    cloud = read(tmp_path / "a.e57")
    np.testing.assert_allclose(cloud.points[0], [0, 3**0.5, 1], atol=1e-9)
    assert (cloud.normals[0].tolist(), cloud.colors[0].tolist()) == ([0, 1, 0], [255, 1, 0])


def test_e57_is_in_metres_and_keeps_its_other_fields(tmp_path, points):
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        scan = {f"cartesian{axis}": column.copy() for axis, column in zip("XYZ", points.T, strict=True)}
        file.write_scan_raw(scan)
        file.write_scan_raw(scan | {"rowIndex": np.arange(60), "columnIndex": np.arange(60) % 2})
    cloud = read(tmp_path / "a.e57", units="mm")
    np.testing.assert_array_equal(cloud.fields["rowIndex"], [np.nan] * 60 + list(range(60)))
    assert (cloud.unit, cloud.up) == ("m", None)
