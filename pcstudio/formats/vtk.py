"""VTK's XML and legacy files, through its readers alone: nothing here draws."""

import base64
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPointSet, vtkPolyData, vtkUnstructuredGrid
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter
from vtkmodules.vtkIOLegacy import vtkDataSetReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLUnstructuredGridReader

from pcstudio.errors import ReadError
from pcstudio.formats.arrays import COMPANIONS
from pcstudio.formats.columns import NORMAL, RGB, flattened, plain_name, split, to_cloud
from pcstudio.formats.limits import check_count, check_held, library_errors
from pcstudio.formats.polygons import strips, triangles
from pcstudio.geometry.cloud import Cloud

LEGACY_COUNT = re.compile(rb"\n(?:POINTS|VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|CELLS|POINT_DATA) +(\d+)(?: +(\d+))?")
XML_COUNT = re.compile(rb'NumberOf(?:Points|Verts|Lines|Polys|Strips|Cells)="\s*(\d+)')
# Where the numbers of a text file run out, VTK says nothing and leaves its arrays uninitialised. It then misses this.
END_MARK = "\n\nFIELD end 1\npcstudio_end 1 0 int\n"
ZLIB_BEST_RATIO = 1032
_one_at_a_time = threading.Lock()


def read(path: Path) -> Cloud:
    """Points or a surface with their point data; a solid gives its surface."""
    with library_errors("a VTK file"):
        reader = _reader(path)
        with _complaints_raised():
            reader.Update()
            data = reader.GetOutput()
        if not isinstance(data, vtkPointSet) or not data.GetNumberOfPoints():
            raise ReadError("it holds no points" if isinstance(data, vtkPointSet) else "it holds a volume, not points")
        holders = (data.GetFieldData(), data.GetPointData(), data.GetCellData())
        if reader.GetReadFromInputString() and not any(holder.HasArray("pcstudio_end") for holder in holders):
            raise ReadError("it is cut short or damaged: it holds fewer numbers than it claims")
        if isinstance(data, vtkUnstructuredGrid) and data.GetNumberOfCells():
            data = _surface(data)
        faces = None
        if isinstance(data, vtkPolyData):
            faces = triangles([*_cells(data.GetPolys()), *map(strips, _cells(data.GetStrips()))])
        return to_cloud(_attributes(data), faces, points=vtk_to_numpy(data.GetPoints().GetData()).astype(np.float64))


def _reader(path: Path) -> vtkDataSetReader | vtkXMLPolyDataReader | vtkXMLUnstructuredGridReader:
    """VTK allocates what a header claims before it reads, so the claims are checked first."""
    data = path.read_bytes()
    head = data[:4096]
    if head.lstrip().lower().startswith(b"# vtk"):
        for claim in LEGACY_COUNT.findall(data):
            if max(int(count or 0) for count in claim) > len(data):
                raise ReadError(f"it is cut short: it claims {int(claim[0]):,} items in {len(data):,} bytes")
        reader = vtkDataSetReader()
        reader.ReadAllScalarsOn()
        reader.ReadAllColorScalarsOn()
        reader.SetFileName(str(path))
        if re.search(rb"(?i)[\r\n]\s*ASCII\s", head):
            reader.SetInputString(data.decode(errors="replace") + END_MARK)
            reader.ReadFromInputStringOn()
        return reader
    if b"<VTKFile" not in head:
        raise ReadError("it is not a VTK file")
    for count in map(int, XML_COUNT.findall(head)):
        check_held(count, len(data) * ZLIB_BEST_RATIO // 12, "items")
        check_count(count)
    if b"</VTKFile>" not in data[-4096:]:
        raise ReadError("it is cut short: it does not end with </VTKFile>")
    if b"compressor=" in head:
        _check_blocks(data, head)
    xml = vtkXMLUnstructuredGridReader() if b'"UnstructuredGrid"' in head else vtkXMLPolyDataReader()
    xml.SetFileName(str(path))
    return xml


def _check_blocks(data: bytes, head: bytes) -> None:
    """A compressed array starts with its number of blocks and their size. VTK ends the process on absurd ones."""
    word = np.dtype((">" if b"BigEndian" in head else "<") + ("u8" if b'header_type="UInt64"' in head else "u4"))
    appended = re.search(rb'<AppendedData\s+encoding="(\w+)"\s*>\s*_', data)
    end = appended.start() if appended else len(data)
    for tag in re.compile(rb"<DataArray[^>]*>\s*").finditer(data, 0, end):
        if appended and (offset := re.search(rb'offset="\s*(\d+)', tag[0])):
            start, encoded = appended.end() + int(offset[1]), appended[1] != b"raw"
        elif b'"binary"' in tag[0]:
            start, encoded = tag.end(), True
        else:
            continue
        first = data[start : start + 4 * word.itemsize]
        blocks, size = np.frombuffer(base64.b64decode(first) if encoded else first, word, 2).tolist()
        if blocks > len(data) or (blocks - 1) * size > len(data) * ZLIB_BEST_RATIO:
            raise ReadError("it is damaged: an array claims more data than the file holds")


@contextmanager
def _complaints_raised() -> Iterator[None]:
    """On a damaged file VTK prints a warning and returns what it has."""
    with _one_at_a_time:
        usual, verbosity, log = (
            vtkOutputWindow.GetInstance(),
            vtkLogger.GetCurrentVerbosityCutoff(),
            vtkStringOutputWindow(),
        )
        vtkOutputWindow.SetInstance(log)
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
        try:
            yield
        finally:
            vtkOutputWindow.SetInstance(usual)
            vtkLogger.SetStderrVerbosity(verbosity)
    complaints = [line for line in str(log.GetOutput()).splitlines() if line and ", line " not in line]
    # A newer minor version, or a key that this VTK does not know, leaves the geometry whole.
    if serious := [line for line in complaints if not re.search("(?i)file version|locate key", line)]:
        raise ValueError(re.sub(r"^vtk\w+ \(\w+\): ", "", serious[0]))


def _cells(cells: vtkCellArray) -> list[np.ndarray]:
    """A table of corners for each size of cell from three up."""
    if not cells.GetNumberOfCells():
        return []
    offsets, corners = vtk_to_numpy(cells.GetOffsetsArray()), vtk_to_numpy(cells.GetConnectivityArray())
    sizes = np.diff(offsets)
    if sizes.min() < 0 or offsets[-1] > len(corners):
        raise ValueError("its cells overlap")
    return [corners[offsets[:-1][sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes >= 3])]


def _surface(grid: vtkUnstructuredGrid) -> vtkPointSet:
    corners = vtk_to_numpy(grid.GetCells().GetConnectivityArray())
    if not _cells(grid.GetCells()):
        return grid
    if not 0 <= corners.min() <= corners.max() < grid.GetNumberOfPoints():
        raise ValueError("a cell uses a point that is missing")
    surface = vtkDataSetSurfaceFilter()
    surface.SetInputData(grid)
    with _complaints_raised():
        surface.Update()
    return surface.GetOutput()


def _attributes(data: vtkPointSet) -> dict[str, np.ndarray]:
    stored = data.GetPointData()
    columns: dict[str, np.ndarray] = {}
    for array in filter(None, map(stored.GetArray, range(stored.GetNumberOfArrays()))):
        values, name = vtk_to_numpy(array), str(array.GetName())
        if len(values) != data.GetNumberOfPoints():
            continue
        parts: tuple[str, ...] = ()
        if values.shape[1:] in ((3,), (4,)):
            unnamed = NORMAL if array is stored.GetNormals() else RGB if values.dtype == np.uint8 else ()
            parts = COMPANIONS.get(plain_name(name), unnamed)
        columns |= split((*parts, "alpha"), values) if parts else flattened(name, values)
    return columns
