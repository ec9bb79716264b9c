"""VTK actors that upload their data only when it is other data."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkLookupTable, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkRenderer

from pcstudio.gui.viewport.camera import Pane, TriangleMesh

_ROUND_UP_TO = 12_000
_LARGEST_POINT = 9.0


class _Actor:
    def __init__(self, renderer: vtkRenderer) -> None:
        self._mapper = vtkPolyDataMapper()
        self._mapper.SetInputData(vtkPolyData())
        self._actor = vtkActor()
        self._actor.SetMapper(self._mapper)
        self._look = self._actor.GetProperty()
        self._look.SetAmbient(0.6)
        self._look.SetDiffuse(0.55)
        renderer.AddActor(self._actor)

    def hide(self) -> None:
        self._actor.VisibilityOff()

    def _upload(self, positions: np.ndarray, values: np.ndarray, cells: np.ndarray) -> tuple[vtkPolyData, vtkCellArray]:
        points, connections, data = vtkPoints(), vtkCellArray(), vtkPolyData()
        points.SetData(numpy_to_vtk(positions, deep=True))
        connections.SetData(cells.shape[1], numpy_to_vtkIdTypeArray(cells.astype(np.int64).ravel(), deep=True))
        data.SetPoints(points)
        data.GetPointData().SetScalars(numpy_to_vtk(values, deep=True))
        self._mapper.SetInputData(data)
        return data, connections

    def _place(self, turn: np.ndarray) -> None:
        placement, matrix = np.eye(4), vtkMatrix4x4()
        placement[:3, :3] = turn
        matrix.DeepCopy(placement.ravel().tolist())
        self._actor.SetUserMatrix(matrix)
        self._actor.VisibilityOn()


class Points(_Actor):
    """Uploads a pane's points again only when they or their colours are other arrays."""

    _held: tuple[np.ndarray, np.ndarray, int] | None = None

    def show(self, pane: Pane, count: int, pixel: float, size: float, ratio: float) -> float:
        """Draws the pane's first `count` points, and gives their size in device pixels."""
        if not (
            self._held and self._held[0] is pane.points and self._held[1] is pane.colors and self._held[2] == count
        ):
            self._held = pane.points, pane.colors, count
            data, one_cell = self._upload(pane.points[:count], pane.colors[:count], np.arange(count)[None])
            data.SetVerts(one_cell)
        # A sparse cloud's points are beads that stand apart, and a dense one's close into a surface.
        beads = count <= _ROUND_UP_TO and count == len(pane.points)
        spacing = (0.7 if beads else 2.0) * pane.spread / count**0.5 / pixel
        diameter = max(1.0, size * min(max(spacing, (3.0 if beads else 1.6) * ratio), _LARGEST_POINT * ratio))
        self._look.SetPointSize(diameter)
        self._look.SetRenderPointsAsSpheres(beads)
        self._look.SetLighting(beads)
        self._place(pane.turn)
        return diameter


class Triangles(_Actor):
    """A mesh, coloured by its vertices or through a ramp."""

    _held: TriangleMesh | None = None

    def show(self, surface: TriangleMesh, turn: np.ndarray) -> None:
        if surface is not self._held:
            self._held = surface
            data, triangles = self._upload(surface.vertices, surface.values, surface.faces)
            data.SetPolys(triangles)
            self._mapper.SetInterpolateScalarsBeforeMapping(surface.ramp is not None)
            if surface.ramp is not None:
                table = vtkLookupTable()
                table.SetTable(numpy_to_vtk(np.pad(surface.ramp, ((0, 0), (0, 1)), constant_values=255), deep=True))
                self._mapper.SetLookupTable(table)
        self._place(turn)
