"""An object's outline, seen from above."""

import numpy as np
import shapely

_MOST_POINTS = 2000


def footprint(plan: np.ndarray, concave: bool) -> shapely.Polygon:
    """Around (n, 2) points, in any unit. A concave outline follows courtyards' mouths and the bends of a fence."""
    hull = shapely.convex_hull(shapely.linestrings(np.vstack([plan, plan[:1]])))
    width = np.hypot(*np.ptp(shapely.get_coordinates(hull), axis=0)) or 1e-6
    if concave and hull.area:
        some = np.vstack([plan[:: len(plan) // _MOST_POINTS + 1], shapely.get_coordinates(hull)])
        hull = shapely.concave_hull(shapely.linestrings(some), ratio=0.12).simplify(width / 300)
    return hull if hull.area else hull.buffer(width / 200, quad_segs=1)
