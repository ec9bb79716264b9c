"""The compressed PLY of Gaussian splats that SuperSplat and PlayCanvas write."""

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.geometry.fields import Fields

CHUNK = 256
# Each column's word, its lowest bit there, and its number of bits.
PACKING = {
    "x": ("packed_position", 21, 11),
    "y": ("packed_position", 11, 10),
    "z": ("packed_position", 0, 11),
    "r": ("packed_color", 24, 8),
    "g": ("packed_color", 16, 8),
    "b": ("packed_color", 8, 8),
    "opacity": ("packed_color", 0, 8),
    "scale_x": ("packed_scale", 21, 11),
    "scale_y": ("packed_scale", 11, 10),
    "scale_z": ("packed_scale", 0, 11),
}
SCALES = {"scale_x": "scale_0", "scale_y": "scale_1", "scale_z": "scale_2"}


def unpack_splats(splats: Fields, chunks: Fields) -> dict[str, np.ndarray]:
    """A value is a fraction of its chunk's range; older files give colours no range."""
    chunk = np.arange(len(splats["packed_position"])) // CHUNK
    columns = {}
    for name, (word, shift, bits) in PACKING.items():
        if word not in splats:
            continue
        values = (splats[word].astype(np.uint32) >> shift & (1 << bits) - 1) / ((1 << bits) - 1)
        low, high = chunks.get(f"min_{name}"), chunks.get(f"max_{name}")
        if low is not None and high is not None and len(low) > chunk[-1]:
            values = low[chunk] + values * (high[chunk] - low[chunk])
        elif word == "packed_position":
            raise ReadError("it is damaged: some of its compressed splats have no bounds")
        columns[SCALES.get(name, name)] = values.clip(0, 1) if word == "packed_color" else values
    unpacked = {word for word, *_ in PACKING.values()}
    return columns | {name: values for name, values in splats.items() if name not in unpacked}
