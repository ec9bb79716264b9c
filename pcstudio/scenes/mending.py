"""Cutting a new object out of a split scene."""

from collections.abc import Collection, Sequence

import numpy as np

from pcstudio.errors import ShapeError

LEAST_POINTS = 32


def cut_out(
    parts: Sequence[np.ndarray], selected: Collection[int], outlined: np.ndarray, loose: np.ndarray
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The new object's points, and what is left of each part that gave some.

    An outline on the screen reaches through the whole scene, so it takes the first of these that it really holds:
    points of the selected parts; points of any part; `loose` points, which stand off the ground and are in no part.
    """
    inside = [part[outlined[part]] for part in parts]
    strays = np.flatnonzero(outlined & loose)
    givers = [index for index in selected if len(inside[index])]
    if sum(len(inside[index]) for index in givers) < LEAST_POINTS:
        givers = [index for index, points in enumerate(inside) if len(points)]
        held = sum(len(inside[index]) for index in givers)
        if held < max(LEAST_POINTS, len(strays) / 5):
            if len(strays) < LEAST_POINTS:
                raise ShapeError(f"The outline holds fewer than {LEAST_POINTS} points above the ground.")
            return strays, {}
    left = {index: parts[index][~outlined[parts[index]]] for index in givers}
    crumbs = [index for index in givers if len(left[index]) < LEAST_POINTS]
    taken = np.concatenate([parts[index] if index in crumbs else inside[index] for index in givers])
    return taken, {index: points[:0] if index in crumbs else points for index, points in left.items()}
