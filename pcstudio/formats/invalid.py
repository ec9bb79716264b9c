"""The points that a file itself marks as no part of the scan."""

from collections.abc import Collection

import numpy as np

from pcstudio.geometry.fields import Fields

NOISE_CLASSES = (7, 18)  # ASPRS low and high noise
FAINTEST = 0.05
"""The least opacity of a Gaussian splat that counts as a point."""


def marking_names(names: Collection[str]) -> list[str]:
    """Which of a file's columns tell whether a point is invalid."""
    # Without LAS's own flag beside it, a class 7 may be anything.
    if "withheld" in names:
        return [name for name in ("withheld", "classification") if name in names]
    splat = [name for name in ("f_dc_0", "scale_0", "rot_0") if name in names]
    return ["opacity", splat[0]] if "opacity" in names and splat else []


def invalid_points(columns: Fields) -> np.ndarray | None:
    """A mask of the withheld, noise-class or transparent points; None if there are none."""
    if not (names := marking_names(columns)):
        return None
    if "opacity" in names:
        opacity = columns["opacity"]
        is_logit = opacity.dtype.kind == "f" and (np.fmin.reduce(opacity) < 0 or np.fmax.reduce(opacity) > 1)
        top = 255 if opacity.dtype.kind in "iu" else 1
        invalid = opacity < (np.log(FAINTEST / (1 - FAINTEST)) if is_logit else FAINTEST * top)
    else:
        invalid = columns["withheld"] != 0
        if "classification" in names:
            noise = np.logical_or.reduce([columns["classification"] == number for number in NOISE_CLASSES])
            # A file of that one class was cut out on purpose, or numbers its classes its own way.
            invalid |= noise & ~noise.all()
    return invalid if invalid.any() else None
