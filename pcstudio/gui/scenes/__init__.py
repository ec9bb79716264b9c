"""Splitting a scene into objects, mending them, and exporting the result."""
