"""GLB and glTF: every placed mesh or cloud of the scene, as one."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.gltf import load_glb, load_gltf
from trimesh.scene.transforms import SceneGraph
from trimesh.visual.color import to_rgba

from pcstudio.errors import ReadError
from pcstudio.formats.columns import FEWEST_LOOSE, NORMAL, RGB, flattened, split, to_cloud
from pcstudio.formats.limits import check_count, check_held, library_errors
from pcstudio.formats.references import gltf_document, resolve
from pcstudio.formats.textures import GREY, texture_colors
from pcstudio.geometry.cloud import Cloud

# trimesh reads these as zeros or at the wrong scale, without an error.
COMPRESSIONS = ("meshopt", "quantization")
DRACO = "KHR_draco_mesh_compression"
TRIANGLE_FAN = 6
MARKER_AREA = 0.05
"""Of the square of a cloud's diagonal."""

Part = dict[str, Any]
"""A primitive as trimesh loads it."""

# With no handler, its warnings would be printed beside our own message.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


class _Neighbours(dict[str, bytes]):
    """The files beside a glTF file, by the URIs that it gives them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __missing__(self, uri: str) -> bytes:
        if (file := resolve(self._folder, uri)) is None:
            raise ReadError(f"it needs the file {uri[:100]!r}, which is not in its folder")
        return file.read_bytes()


def read(path: Path) -> Cloud:
    """With y up, as the standard says. It also says metres, but models come in any unit."""
    with library_errors("a glTF file"), path.open("rb") as file:
        head = file.peek(12)
        if binary := head.startswith(b"glTF"):
            check_held(int.from_bytes(head[8:12], "little"), path.stat().st_size, "bytes")
        _check(document := gltf_document(path))
        load: Any = load_glb if binary else load_gltf
        scene = load(file, resolver=_Neighbours(path.parent), skip_materials="images" not in document)
        graph = SceneGraph(scene["base_frame"])
        for edge in scene["graph"]:
            graph.update(**edge)
        placed = [(scene["geometry"][name], matrix) for matrix, name in map(graph.get, graph.nodes_geometry)]
        placed = [(part, matrix) for part, matrix in placed if "entities" not in part]
        if not placed:
            raise ReadError("it holds no mesh and no points")
        check_count(sum(len(part["vertices"]) for part, _ in placed))
        if DRACO in document.get("extensionsUsed", ()) and not all(part["vertices"].any() for part, _ in placed):
            raise ReadError("it is damaged: its Draco data cannot be unpacked")
        return replace(_merged(_meshes_or_clouds([_placed(part, matrix) for part, matrix in placed])), up="y")


def _check(document: dict[str, Any]) -> None:
    if isinstance(document.get("meshes"), dict):
        raise ReadError("it is glTF 1; export it again as glTF 2")
    for extension in document.get("extensionsRequired", ()):
        if any(word in extension for word in COMPRESSIONS):
            raise ReadError(f"it is compressed with {extension[:60]}; export it again without, or with Draco")
    accessors = document.get("accessors", [])
    for accessor in accessors:
        check_count(accessor["count"])
    for primitive in (each for mesh in document.get("meshes", ()) for each in mesh["primitives"]):
        if primitive.get("mode") == TRIANGLE_FAN:
            raise ReadError("it holds triangle fans; export it again with plain triangles")
        if (at := primitive["attributes"].get("POSITION")) is None or DRACO in primitive.get("extensions", ()):
            continue
        if "sparse" in accessors[at] or "bufferView" not in accessors[at]:
            raise ReadError("its vertices are stored sparsely; export it again without sparse accessors")


def _placed(part: Part, matrix: np.ndarray) -> Part:
    placed = part | {"vertices": part["vertices"] @ matrix[:3, :3].T + matrix[:3, 3]}
    if "vertex_normals" in part:
        turned = part["vertex_normals"] @ np.linalg.pinv(matrix[:3, :3])
        placed["vertex_normals"] = turned / np.linalg.norm(turned, axis=1, keepdims=True)
    return placed


def _meshes_or_clouds(parts: list[Part]) -> list[Part]:
    """Of a scene with both, the clouds if the meshes only mark cameras or axes in them."""
    meshes, clouds = ([part for part in parts if ("faces" in part) == wanted] for wanted in (True, False))
    if not meshes or (count := sum(len(part["vertices"]) for part in clouds)) < FEWEST_LOOSE:
        return meshes or clouds
    if count > 3 * sum(len(part["vertices"]) for part in meshes):
        return clouds
    corners = np.concatenate([part["vertices"][part["faces"]] for part in meshes])
    area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1).sum() / 2
    extent = np.ptp(np.concatenate([part["vertices"] for part in clouds]), axis=0)
    return clouds if area < MARKER_AREA * (extent @ extent) else meshes


def _merged(parts: list[Part]) -> Cloud:
    count = sum(len(part["vertices"]) for part in parts)
    normals, colors = np.zeros((count, 3), np.float32), np.full((count, 3), GREY, np.uint8)
    faces, done, colored = [], 0, False
    fields: dict[str, np.ndarray] = {}
    for part in parts:
        span = slice(done, done := done + len(part["vertices"]))
        if "faces" in part:
            faces.append(part["faces"].astype(np.int64) + span.start)
        normals[span] = part.get("vertex_normals", 0)
        if (own := _colors(part)) is not None:
            colors[span], colored = own, True
        elif "visual" in part:
            colors[span] = part["visual"].material.main_color[:3]
        for name, values in part.get("vertex_attributes", {}).items():
            for key, column in flattened(name.lstrip("_"), values).items():
                fields.setdefault(key, np.full(count, np.nan))[span] = column
    columns = split(NORMAL, normals if normals.any() else None) | split(RGB, colors if colored else None)
    points = np.concatenate([part["vertices"] for part in parts]) if parts[1:] else parts[0]["vertices"]
    return to_cloud(fields | columns, np.concatenate(faces) if faces else None, points=points)


def _colors(part: Part) -> np.ndarray | None:
    """From the texture, else from the vertices."""
    own = part.get("vertex_colors")
    if (visual := part.get("visual")) is not None:
        own, texture = visual.vertex_attributes.get("color"), visual.material.baseColorTexture
        mapped = texture is not None and visual.uv is not None and len(visual.uv) == len(part["vertices"])
        if mapped and (textured := texture_colors(texture, visual.uv)) is not None:
            return textured
    return None if own is None else to_rgba(own / 65535 if own.dtype == np.uint16 else own)[:, :3]
