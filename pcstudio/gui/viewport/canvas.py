"""Panes on the screen, through VTK. It takes no input: the overlay above it does."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor
from vtkmodules.vtkRenderingCore import vtkCamera, vtkLight

from pcstudio.gui.viewport.actors import Points, Triangles
from pcstudio.gui.viewport.camera import Camera, Pane, cells
from pcstudio.gui.viewport.lighting import EyeDome

MOST_PANES = 4
_DEPTH = 40.0


class VtkCanvas(QtInteractor):
    """Only draws: the widget above it takes the mouse and the keys."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(
            parent, shape=(1, MOST_PANES), border=False, lighting="none", multi_samples=0, auto_update=False
        )
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.magnification = 1.0
        """How many times larger than the view it is, while a picture is taken."""
        self._lens = vtkCamera()
        self._lens.ParallelProjectionOn()
        self._dome: EyeDome | None = None
        self._shading: tuple[int, float] | None = None
        # The thinned cloud has an actor of its own, so that nothing is uploaded when a drag starts or ends.
        self._actors = [(Points(renderer), Points(renderer), Triangles(renderer)) for renderer in self.renderers]
        for renderer in self.renderers:
            renderer.SetActiveCamera(self._lens)
            renderer.AddLight(lamp := vtkLight())
            lamp.SetLightTypeToCameraLight()
            lamp.SetPosition(-0.5, 0.7, 1)

    def draw(
        self, panes: list[Pane], camera: Camera, budget: int, moving: bool, size: float, lit: bool, ground: QColor
    ) -> None:
        """`size` scales the points' size, which otherwise follows how densely they cover the screen."""
        width, height, ratio = max(self.width(), 1), max(self.height(), 1), self.devicePixelRatioF()
        grid = cells(max(len(panes), 1), width, height)
        pixel = camera.pixel(grid[0]) / ratio
        ratio *= self.magnification
        smallest = 3 * ratio
        for index, (renderer, (whole, thinned, triangles)) in enumerate(zip(self.renderers, self._actors, strict=True)):
            renderer.SetDraw(index < len(grid))
            renderer.SetBackground(ground.redF(), ground.greenF(), ground.blueF())
            for each in (whole, thinned, triangles):
                each.hide()
            if index < len(grid):
                cell = grid[index]
                renderer.SetViewport(
                    cell.left() / width, 1 - cell.bottom() / height, cell.right() / width, 1 - cell.top() / height
                )
            if index < len(panes) and len((pane := panes[index]).points):
                share = budget // len(panes)
                if pane.surface and len(pane.surface.faces) <= share:
                    triangles.show(pane.surface, pane.turn)
                    smallest = ratio
                else:
                    points = thinned if moving and share < len(pane.points) else whole
                    smallest = min(smallest, points.show(pane, min(len(pane.points), share), pixel, size, ratio))
        _, up, towards = camera.basis
        self._lens.SetFocalPoint(*camera.focus)
        self._lens.SetPosition(*(camera.focus + towards * (_DEPTH / 2 + 1)))
        self._lens.SetViewUp(*up)
        self._lens.SetParallelScale(camera.reach)
        self._lens.SetClippingRange(1, _DEPTH + 1)
        self._shading = (round(max(smallest, ratio)), _DEPTH / pixel) if lit and panes else None
        self.update()

    def initializeGL(self) -> None:
        super().initializeGL()
        self._dome = None

    def paintGL(self) -> None:
        super().paintGL()
        if self._shading and self.render_window:
            depths = self.render_window.GetRenderFramebuffer().GetDepthAttachmentAsTextureObject()
            if depths:
                self._dome = self._dome or EyeDome()
                self._dome.darken(self.context(), depths.GetHandle(), *self._shading)

    def release(self) -> None:
        self.makeCurrent()
        self._dome = self._shading = None
        self.doneCurrent()
        self.close()
