"""Map coordinates that are not true lengths: degrees, and projections that stretch the ground."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from pcstudio.errors import ShapeError

EQUATOR_RADIUS = 6378137.0  # WGS 84
ECCENTRICITY_SQUARED = 6.69437999014e-3
SAMPLE = 512
TRUE_ENOUGH = 0.01
"""A projection that stretches by less, as UTM and national grids do, is left alone."""


def map_correction(points: np.ndarray, wkt: str) -> np.ndarray:
    """The symmetric 2 x 2 matrix that undoes the projection's stretch at the cloud's middle."""
    if (projection := _projection(wkt)) is None:
        return np.eye(2)
    to_degrees, unit = projection
    some = points[:: len(points) // SAMPLE + 1, :2]
    steps = np.sort(some, axis=0)[len(some) // 2] + np.array([[0, 0], [1, 0], [0, 1]]) / unit
    longitude, latitude = to_degrees(*steps.T)
    # Near a pole, east and north turn too quickly to measure by.
    if not np.isfinite(longitude).all() or not np.abs(latitude).max() < 89.9:
        return np.eye(2)
    on_ground = local_metres(longitude, latitude, np.zeros(3))[:, :2]
    directions, scales, _ = np.linalg.svd(on_ground[1:] - on_ground[0])
    if np.abs(scales - 1).max() < TRUE_ENOUGH or not 0.05 < scales.min() <= scales.max() < 20:
        return np.eye(2)
    return directions * scales @ directions.T


@lru_cache(maxsize=16)
def _projection(wkt: str) -> tuple[Callable, float] | None:
    """From map coordinates to degrees, and the metres in a map unit."""
    import pyproj

    try:
        system = pyproj.CRS(wkt).to_2d()
        if not system.is_projected:
            return None
        transformer = pyproj.Transformer.from_crs(system, system.geodetic_crs, always_xy=True)
        angle = np.degrees(system.geodetic_crs.axis_info[0].unit_conversion_factor)  # type: ignore[union-attr]
    except pyproj.exceptions.ProjError:
        return None
    return lambda x, y: angle * np.array(transformer.transform(x, y)), system.axis_info[0].unit_conversion_factor


def longitude_axis(points: np.ndarray, *, named: bool, unit_stated: bool) -> int | None:
    """Which of x and y is the longitude, if they are degrees; raises ShapeError where that is in doubt.

    A degree is 111 km, so anything scanned in degrees looks like a hair standing far from the origin.
    """
    ranked = np.sort(points[:: len(points) // SAMPLE + 1], axis=0)
    strays = len(ranked) // 20
    extent, middle = ranked[-1 - strays] - ranked[strays], ranked[len(ranked) // 2, :2]
    width, (near, far) = extent[:2].max(), sorted(np.abs(middle))
    if width < 1e-12 or near > 90 or far > 360:
        return None
    tall, remote = extent[2] / width, far / width
    remedy = "Save it as CSV with the columns named longitude, latitude and height, or in a projected system."
    if tall < 1000 or remote < 10:
        # Flat ground in degrees, or a wire in metres.
        if not unit_stated and ((tall > 300 and remote > 100) or (tall > 30 and remote > 5000)):
            raise ShapeError(f"x and y may be degrees: they span {width:.2g} where z spans {extent[2]:.3g}. {remedy}")
        return None
    if far > 90:
        return int(abs(middle[1]) > 90)
    # Swapping the two stretches the shape by this factor.
    if not named and np.cos(np.radians(middle)).prod() < 0.9:
        raise ShapeError(f"The first two columns are degrees, but either could be the latitude. {remedy}")
    return 0


def local_metres(longitude: np.ndarray, latitude: np.ndarray, height: np.ndarray) -> np.ndarray:
    """East and north of the cloud's middle, on the ellipsoid."""
    step = len(height) // SAMPLE + 1
    east0, north0 = (np.quantile(angle[::step], 0.5, method="lower") for angle in (longitude, latitude))
    if abs(north0) > 90:
        raise ShapeError(f"The latitude is {north0:.6g}, which is past the pole. Are the columns named wrongly?")
    squeeze = 1 - ECCENTRICITY_SQUARED * np.sin(np.radians(north0)) ** 2
    per_degree = np.radians(EQUATOR_RADIUS / np.sqrt(squeeze))
    east = ((longitude - east0 + 180) % 360 - 180) * per_degree * np.cos(np.radians(latitude))
    north = (latitude - north0) * per_degree * (1 - ECCENTRICITY_SQUARED) / squeeze
    return np.column_stack([east, north, height])
