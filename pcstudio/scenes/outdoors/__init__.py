"""Outdoor scenes, in metres and in overlapping tiles: the terrain, a class for each point, and then objects."""
