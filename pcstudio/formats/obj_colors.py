"""The colours that an OBJ file's materials give its vertices."""

import re

import numpy as np

from pcstudio.formats import rows
from pcstudio.formats.references import Material
from pcstudio.formats.textures import GREY, texture_colors

COORDINATE_OR_FACE = re.compile(r"\n(vt|f)[ \t]")


class CornerColors:
    """Gathers each corner's material and texture coordinates. A vertex takes the colour of its last corner."""

    def __init__(self, materials: dict[str, Material]) -> None:
        self._materials = list(materials.values())
        self._numbers = {rows.tidied(name).strip(): number for number, name in enumerate(materials)}
        self._current = 0
        self._coordinates: list[np.ndarray] = []
        self._corners: list[np.ndarray] = []
        self._faces = np.empty((0, 2), int)

    def start(self, block: str, coordinates: list[str]) -> None:
        """Notes for each face of the block its material, and how many texture coordinates come before it."""
        faces, known = [], sum(map(len, self._coordinates))
        for at, piece in enumerate(re.split(r"\nusemtl[ \t]+(.*)", block)):
            if at % 2:
                self._current = self._numbers.get(piece.strip(), 0)
                continue
            is_face = np.array(COORDINATE_OR_FACE.findall(piece), str) == "f"
            above = known + np.cumsum(~is_face)[is_face]
            faces.append(np.column_stack([np.full(len(above), self._current), above]))
            known += int(np.sum(~is_face))
        self._faces = np.concatenate(faces)
        if coordinates:
            self._coordinates.append(rows.leading(coordinates, 1, "texture coordinates"))

    def add(self, places: slice | list[int], vertices: np.ndarray, corners: np.ndarray) -> None:
        """Takes a table of the block's faces."""
        material, above = self._faces[places].T[..., None]
        given = corners[..., 1] if corners.shape[2] > 1 else np.zeros(vertices.shape)
        table = np.broadcast_arrays(vertices, np.where(given < 0, above + given, given - 1), material)
        self._corners.append(np.array(table, np.int64).reshape(3, -1))

    def colors(self, count: int) -> np.ndarray | None:
        """None if no texture could be used."""
        coordinates, colors, textured = rows.join(self._coordinates, 2), np.full((count, 3), GREY, np.uint8), False
        if not self._corners or coordinates.shape[1] < 2:
            return None
        corners = np.hstack(self._corners)
        corners = corners[:, (corners[0] >= 0) & (corners[0] < count)]
        coordinate, material = np.full((2, count), -1)
        coordinate[corners[0]], material[corners[0]] = corners[1:]
        for number, (color, texture) in enumerate(self._materials):
            colors[material == number] = np.clip(color, 0, 1) * 255
            mapped = (material == number) & (coordinate >= 0) & (coordinate < len(coordinates))
            if (
                texture
                and mapped.any()
                and (own := texture_colors(texture, coordinates[coordinate[mapped]])) is not None
            ):
                colors[mapped], textured = own, True
        return colors if textured else None
