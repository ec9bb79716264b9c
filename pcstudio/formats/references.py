"""The other files that a file refers to: buffers, materials, textures and a coordinate system."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

HEAD_BYTES = 1 << 16
TEXTURE_OPTIONS = re.compile(r"(?:-[a-z]+\s+(?:(?:[-+]?[\d.]+|on|off|[rgbmlz])\s+)*)*")


class Material(NamedTuple):
    """An OBJ material's diffuse colour from 0 to 1, and its texture."""

    color: tuple[float, ...] = (0.8, 0.8, 0.8)
    texture: Path | None = None


def companions(path: str | os.PathLike[str]) -> list[Path]:
    """The existing files that this one needs beside it. All lie in or under its folder; a copy keeps that layout."""
    path, found = Path(path), []
    with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):  # `read` reports a damaged file
        found += [file for file in _referred(path) if file]
    return [file for file in dict.fromkeys(found) if file != path]


def _referred(path: Path) -> Iterator[Path | None]:
    match path.suffix.lower():
        case ".gltf" | ".glb":
            document = gltf_document(path)
            entries = [*document.get("buffers", ()), *document.get("images", ())]
            uris = (entry.get("uri", "data:") for entry in entries)
            yield from (resolve(path.parent, uri) for uri in uris if not uri.startswith("data:"))
        case ".obj":
            for library in material_libraries(path):
                yield library
                maps = re.findall(r"(?im)^\s*(?:map_\w+|bump|norm|disp)\s+(.+)", _text(library))
                yield from (_texture(path, library, line) for line in maps)
        case ".ply":
            yield from ply_textures(path, _text(path, HEAD_BYTES).partition("end_header")[0])
        case ".asc" | ".txt":
            yield projection_file(path)


def resolve(folder: Path, name: str, start: Path | None = None) -> Path | None:
    """The file that a name means from `start`, percent-encoded or from another computer; never outside `folder`."""
    spellings = [each.strip().strip('"').replace("\\", "/") for each in (unquote(name), name)]
    for spelling in (*spellings, *(each.rpartition("/")[2] for each in spellings)):
        with suppress(OSError, ValueError):
            relative = Path(os.path.normpath((start or folder).relative_to(folder) / spelling))
            file = folder / relative
            if (
                not relative.anchor
                and ".." not in relative.parts
                and file.resolve().is_relative_to(folder.resolve())
                and file.is_file()
            ):
                return file
    return None


def gltf_document(path: Path) -> dict:
    """The JSON of a glTF or GLB file."""
    with path.open("rb") as file:
        head = file.read(20)
        binary = head.startswith(b"glTF")
        return json.loads(file.read(int.from_bytes(head[12:16], "little")) if binary else head + file.read())


def material_libraries(path: Path) -> list[Path]:
    """The MTL files that an OBJ file names at its top. A name may hold spaces, or a line several names."""
    lines = re.findall(r"(?m)^\W*mtllib[ \t]+(.+)", _text(path, HEAD_BYTES))
    found = (resolve(path.parent, name) for line in lines for name in (line, *line.split()))
    return list(dict.fromkeys(filter(None, found)))


def obj_materials(path: Path) -> dict[str, Material]:
    """An OBJ file's materials by name."""
    materials = {}
    for library in material_libraries(path):
        for entry in re.split(r"(?m)^\W*newmtl[ \t]+", _text(library))[1:]:
            color = re.search(r"(?m)^\s*Kd" + r"[ \t]+(\d*\.?\d+)" * 3, entry)
            texture = re.search(r"(?im)^\s*map_Kd\s+(.+)", entry)
            material = Material(texture=_texture(path, library, texture[1]) if texture else None)
            materials[entry.partition("\n")[0].strip()] = (
                material._replace(color=tuple(map(float, color.groups()))) if color else material
            )
    return materials


def ply_textures(path: Path, header: str) -> list[Path | None]:
    """The textures that a PLY header names, with None for one that is missing."""
    return [resolve(path.parent, name) for name in re.findall(r"(?im)^comment TextureFile (.+)", header)]


def projection_file(path: Path) -> Path | None:
    """The .prj file beside a grid."""
    return resolve(path.parent, f"{path.stem}.prj")


def _texture(path: Path, library: Path, line: str) -> Path | None:
    return resolve(path.parent, TEXTURE_OPTIONS.sub("", line, count=1), library.parent)


def _text(path: Path, most: int = 1 << 24) -> str:
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        return file.read(most)
