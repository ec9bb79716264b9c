"""What OpenGL this machine has."""

from functools import cache
from typing import NamedTuple

from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QSurfaceFormat

_GL_RENDERER = 0x1F01
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


class Graphics(NamedTuple):
    """The renderer's name, and how much it can draw without lagging."""

    renderer: str
    """Empty where there is no OpenGL 3.2."""
    still_points: int
    """The most points in a picture at rest."""
    moving_points: int
    """The most points while the camera moves."""


def request_format() -> None:
    """VTK needs this as the default before the first window exists."""
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(3, 2)
    QSurfaceFormat.setDefaultFormat(wanted)


@cache
def graphics() -> Graphics:
    """Probes once, with a context of its own."""
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    if not (context.create() and context.makeCurrent(surface) and context.format().version() >= (3, 2)):
        return Graphics("", 50_000, 50_000)
    renderer = str(context.functions().glGetString(_GL_RENDERER))
    context.doneCurrent()
    if any(name in renderer.lower() for name in _SOFTWARE):
        return Graphics(renderer, 300_000, 40_000)
    return Graphics(renderer, 2_000_000, 1_000_000)
