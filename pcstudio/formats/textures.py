"""The colours that a texture gives a mesh's vertices."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

PIXELS = 1024
GREY = 200


def texture_colors(texture: "Image | Path", uv: np.ndarray) -> np.ndarray | None:
    """(n, 3) uint8 at coordinates whose v runs upwards; None for a damaged picture, which leaves the shape whole."""
    from PIL import Image

    try:
        with Image.open(texture) if isinstance(texture, Path) else nullcontext(texture) as image:
            image.draft("RGB", (PIXELS, PIXELS))  # JPEG decodes far sooner at a fraction of its size.
            pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    uv = np.nan_to_num(uv[:, :2].astype(np.float64), posinf=0, neginf=0)
    u, v = np.where((uv < 0) | (uv > 1), uv % 1, uv).T
    height, width = pixels.shape[:2]
    return pixels[((1 - v) * height).astype(int).clip(0, height - 1), (u * width).astype(int).clip(0, width - 1)]
