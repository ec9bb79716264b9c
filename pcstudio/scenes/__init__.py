"""From a scanned scene to its objects. Importing this package loads no scipy."""

from pcstudio.scenes.detect import looks_like_scene

__all__ = ["looks_like_scene"]
