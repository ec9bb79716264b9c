"""Textures, Draco, and the other files that a mesh refers to."""

import json
import shutil
import struct

import DracoPy
import numpy as np
import pytest
import trimesh
from PIL import Image

from pcstudio.errors import ReadError
from pcstudio.formats import companions, read

RED, BLUE = [255, 0, 0], [0, 0, 255]
PICTURE = Image.fromarray(np.array([[RED], [BLUE]], np.uint8))
CORNERS, UV = np.eye(3), np.array([[0.5, 0.9], [0.5, 0.1], [0.5, 1.9]])


def assert_moves_whole(path, count):
    """Its colours are the texture's, also in a folder that holds only it and its companions."""
    assert len(companions(path)) == count
    for file in (path, *companions(path)):
        (copy := path.parent / "copy" / file.relative_to(path.parent)).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(file, copy)
    assert read(path.parent / "copy" / path.name).colors.tolist() == [RED, BLUE, RED]


def test_gltf_with_percent_encoded_names(tmp_path):
    mesh = trimesh.Trimesh(CORNERS, [[0, 1, 2]], visual=trimesh.visual.TextureVisuals(UV, image=PICTURE))
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(mesh), merge_buffers=True)
    document = json.loads(files["model.gltf"])
    (tmp_path / "Größe 1.bin").write_bytes(files[document["buffers"][0]["uri"]])
    PICTURE.save(tmp_path / "my skin.png")
    document["buffers"][0]["uri"], document["images"] = "Gr%C3%B6%C3%9Fe%201.bin", [{"uri": "my%20skin.png"}]
    (path := tmp_path / "a.gltf").write_text(json.dumps(document))
    assert_moves_whole(path, 2)
    (tmp_path / "my skin.png").write_bytes(b"damaged")
    assert (read(path).colors, read(path).up, read(path).unit) == (None, "y", None)
    (tmp_path / "Größe 1.bin").unlink()
    with pytest.raises(ReadError, match=r"needs the file 'Gr.*not in its folder"):
        read(path)


@pytest.mark.parametrize("face", ["1/1 2/2 3/3", "-3/-3/1 -2/-2/1 -1/-1/1"])
def test_obj(tmp_path, face):
    (tmp_path / "maps").mkdir()
    PICTURE.save(tmp_path / "maps/my skin.png")
    (tmp_path / "my a.mtl").write_text("newmtl bare\nKd 0 1 0\nnewmtl skin #1\nmap_Kd -s 1 1 1 maps\\my skin.png\n")
    lines = [*(f"v {x} {y} {z}" for x, y, z in CORNERS), *(f"vt {u} {v}" for u, v in UV), "vn 0 0 1"]
    (path := tmp_path / "a.obj").write_text("\n".join(["mtllib my a.mtl", *lines, "usemtl skin #1", f"f {face}"]))
    assert_moves_whole(path, 2)


@pytest.mark.parametrize("binary", [False, True])
def test_ply(tmp_path, binary):
    PICTURE.save(tmp_path / "skin.png")
    header = f"ply\nformat {'binary_little_endian' if binary else 'ascii'} 1.0\ncomment TextureFile skin.png\n"
    header += "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nelement face 1\n"
    header += "property list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
    face = [3, 0, 1, 2, 6, *UV.ravel()]
    text = f"1 0 0\n0 1 0\n0 0 1\n{' '.join(map(str, face))}\n".encode()
    body = struct.pack("<9fB3iB6f", *CORNERS.ravel(), *face) if binary else text
    (path := tmp_path / "a.ply").write_bytes(header.encode() + body)
    assert_moves_whole(path, 1)


def test_no_companion_lies_outside_the_folder(tmp_path):
    (tmp_path / "scan").mkdir()
    (outside := tmp_path / "other.bin").write_bytes(b"?")
    (path := tmp_path / "scan/a.gltf").write_text(
        json.dumps({"buffers": [{"uri": "..%2Fother.bin"}, {"uri": str(outside)}]})
    )
    assert companions(path) == companions(tmp_path / "missing.obj") == []


def test_draco(load, refusal, points):
    cloud = load("a.drc", DracoPy.encode(points, colors=np.full((60, 3), 9, np.uint8), preserve_order=True))
    np.testing.assert_allclose(cloud.points, points, atol=2e-3)
    assert (cloud.faces, cloud.colors[0, 0]) == (None, 9)
    content = trimesh.exchange.gltf.export_glb(trimesh.Scene(trimesh.creation.box()), extension_draco=True)
    assert np.ptp(load("a.glb", content).points, axis=0) == pytest.approx([1, 1, 1], abs=1e-3)
    assert "Draco data" in refusal("a.glb", content.replace(b"DRACO", b"?????"))


@pytest.mark.parametrize(("radius", "is_mesh"), [(0.1, False), (6, True)])
def test_a_marker_does_not_hide_a_cloud(load, points, radius, is_mesh):
    scene = trimesh.Scene([trimesh.PointCloud(points), trimesh.creation.icosphere(radius=radius)])
    cloud = load("a.glb", scene.export(file_type="glb"))
    assert (cloud.faces is not None, len(cloud.points)) == (is_mesh, 642 if is_mesh else 60)
    assert load("a.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in points) + "f 1 2 3\n").faces is None
