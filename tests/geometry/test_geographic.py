import numpy as np
import pyproj
import pytest

from pcstudio.errors import ShapeError
from pcstudio.geometry.cloud import Cloud

CAR = np.random.default_rng(0).uniform(-0.5, 0.5, (500, 3)) * [4, 2, 1.5]


def in_degrees(longitude, latitude):
    local = pyproj.Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    return np.column_stack([*local(CAR[:, 0], CAR[:, 1], inverse=True), CAR[:, 2]])


def assert_is_the_car(cloud):
    points = cloud.in_lengths().points[: len(CAR)]
    np.testing.assert_allclose(points - points[0], CAR - CAR[0], atol=1e-3)


@pytest.mark.parametrize("place", [(8.5, 47.4), (-122.3, 37.8), (180, -17), (0, 51.5), (15, 78)])
@pytest.mark.parametrize("unit", ["degrees", None])
def test_degrees_become_metres(place, unit):
    cloud = Cloud(in_degrees(*place), unit=unit, axes="named")
    if (place[0], unit) != (180, None):
        assert_is_the_car(cloud)
        assert_is_the_car(cloud.in_lengths())


def test_unnamed_columns_in_either_order_and_with_a_stray():
    points = np.r_[in_degrees(139.7, 35.7), [[0, 0, 0]]]
    assert_is_the_car(Cloud(points))
    assert_is_the_car(Cloud(points[:, [1, 0, 2]]))


def test_what_is_ambiguous_is_refused():
    with pytest.raises(ShapeError, match="either could be the latitude"):
        Cloud(in_degrees(8.5, 47.4)).in_lengths()
    with pytest.raises(ShapeError, match="may be degrees"):
        Cloud(CAR * [1e-3, 1e-3, 1] + [8, 47, 0]).in_lengths()


@pytest.mark.parametrize(
    "points",
    [
        CAR,
        CAR * 1e-6 + 50,
        CAR * [1e-5, 1e-5, 1],
        CAR * [0, 0, 1] + 20,
        CAR * [0.02, 0.02, 6] + 40,
        np.r_[CAR + 50, [[50, 50, 1e6]]],
    ],
    ids=["object", "tiny and far", "needle", "line", "pole", "stray"],
)
def test_lengths_are_left_alone(points):
    cloud = Cloud(points)
    assert cloud.in_lengths() is cloud
