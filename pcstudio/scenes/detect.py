"""Telling a scene from a single object."""

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.sampling import surface_points

LEAST_POINTS = 4_097
"""Objects commonly come with up to 4096 points, which is too few to hold several of them and the ground."""
MESH_POINTS = 24_000


def looks_like_scene(cloud: Cloud) -> bool:
    """Whether this is a room, a street or a tabletop with things on it, in whatever units and pose."""
    if len(cloud.points) < LEAST_POINTS:
        return False
    from pcstudio.scenes.overview import look_over

    cloud = cloud.in_lengths()
    return look_over(cloud.points if cloud.faces is None else surface_points(cloud, MESH_POINTS)[0]).is_scene()
