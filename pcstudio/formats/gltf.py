"""GLB and glTF: every placed mesh or cloud of the scene, as one."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.gltf import load_glb, load_gltf
from trimesh.resolvers import FilePathResolver
from trimesh.scene.transforms import SceneGraph
from trimesh.visual.color import to_rgba

from pcstudio.errors import ReadError
from pcstudio.formats.columns import NORMAL, RGB, split, to_cloud
from pcstudio.formats.limits import check_count, check_held, library_errors
from pcstudio.geometry.cloud import Cloud

# trimesh reads these as zeros or at the wrong scale, without an error.
COMPRESSIONS = ("draco", "meshopt", "quantization")
TRIANGLE_FAN = 6


def read(path: Path) -> Cloud:
    with library_errors("a glTF file"), path.open("rb") as file:
        head = file.read(20)
        if binary := head.startswith(b"glTF"):
            check_held(int.from_bytes(head[8:12], "little"), path.stat().st_size, "bytes")
        _check(json.loads(file.read(int.from_bytes(head[12:16], "little")) if binary else head + file.read()))
        file.seek(0)
        scene = (load_glb if binary else load_gltf)(file, resolver=FilePathResolver(str(path)), skip_materials=True)
        graph = SceneGraph(scene["base_frame"])
        for edge in scene["graph"]:
            graph.update(**edge)
        placed = [graph[node] for node in graph.nodes_geometry]
        parts = [
            (scene["geometry"][name], matrix) for matrix, name in placed if "entities" not in scene["geometry"][name]
        ]
        if not parts:
            raise ReadError("it holds no mesh and no points")
        # The standard also says metres, but models come in any unit.
        return replace(_merged(parts), up="y")


def _check(document: dict[str, Any]) -> None:
    if isinstance(document.get("meshes"), dict):
        raise ReadError("it is glTF 1; export it again as glTF 2")
    for extension in document.get("extensionsRequired", ()):
        if any(word in extension for word in COMPRESSIONS):
            raise ReadError(f"it is compressed with {extension[:60]}; export it again without compression")
    accessors = document.get("accessors", [])
    for accessor in accessors:
        check_count(accessor["count"])
    for primitive in (each for mesh in document.get("meshes", ()) for each in mesh["primitives"]):
        if primitive.get("mode") == TRIANGLE_FAN:
            raise ReadError("it holds triangle fans; export it again with plain triangles")
        if (at := primitive["attributes"].get("POSITION")) is not None and (
            "sparse" in accessors[at] or "bufferView" not in accessors[at]
        ):
            raise ReadError("its vertices are stored sparsely; export it again without sparse accessors")


def _merged(parts: list[tuple[dict[str, Any], np.ndarray]]) -> Cloud:
    count = sum(len(part["vertices"]) for part, _ in parts)
    check_count(count)
    points, normals, faces, done = np.empty((count, 3)), np.zeros((count, 3), np.float32), [], 0
    colors = np.full((count, 3), 200, np.uint8) if any("vertex_colors" in part for part, _ in parts) else None
    for part, matrix in parts:
        span = slice(done, done := done + len(part["vertices"]))
        points[span] = part["vertices"] @ matrix[:3, :3].T + matrix[:3, 3]
        if part.get("faces") is not None:
            faces.append(part["faces"].astype(np.int64) + span.start)
        if "vertex_normals" in part:
            turned = part["vertex_normals"] @ np.linalg.pinv(matrix[:3, :3])
            normals[span] = turned / np.linalg.norm(turned, axis=1, keepdims=True)
        if colors is not None and "vertex_colors" in part:
            own = part["vertex_colors"]
            colors[span] = to_rgba(own / 65535 if own.dtype == np.uint16 else own)[:, :3]
    return to_cloud(
        split(NORMAL, normals) | split(RGB, colors), np.concatenate(faces) if faces else None, points=points
    )
