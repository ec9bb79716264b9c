"""Which reader takes a file, and what to say of one that none takes."""

import re
from pathlib import Path

from pcstudio.errors import ReadError

# Each but the last is a module here with `read(path) -> Cloud`, imported on first use with the library that it needs.
READERS = {
    "ply": ".ply",
    "pcd": ".pcd",
    "las": ".las .laz",
    "e57": ".e57",
    "ptx": ".ptx",
    "off": ".off",
    "obj": ".obj",
    "stl": ".stl",
    "gltf": ".glb .gltf",
    "draco": ".drc",
    "vtk": ".vtp .vtk .vtu",
    "text": ".xyz .txt .csv .asc .pts .tsv .xyzn .xyzrgb .pwn",
    "npy": ".npy .npz",
    "hdf5": ".h5 .hdf5",
    "sweep": ".bin",
    "archives": ".gz .zip",
}
READER_OF = {extension: reader for reader, extensions in READERS.items() for extension in extensions.split()}
EXTENSIONS = tuple(READER_OF)

# Formats that share an extension with a commoner one: that one's reader, how they start, and their own reader.
SHARED_EXTENSIONS = [
    ("text", rb"(?s)(\xef\xbb\xbf)?#.*POINT3D_ID, X, Y, Z", "colmap"),
    ("sweep", rb"(?s)(?!\0{4}).{3}\0{5}.{3}\0{5}", "colmap"),  # a count and an id, each of 64 bits
    ("text", rb"(?is)(\xef\xbb\xbf)?\s*n(cols|rows)\s+\d+\s+n(cols|rows)\s", "grid"),
]

# How a file starts, what that makes it, and the readers that take it.
SIGNATURES = [
    (rb"ply\s", "a PLY file", "ply"),
    (rb"# \.PCD|VERSION \S+\s+FIELDS", "a PCD file", "pcd"),
    (rb"LASF", "a LAS file", "las"),
    (rb"ASTM-E57", "an E57 file", "e57"),
    (rb"C?N?OFF\s*\d+ \d", "an OFF file", "off"),
    (rb"solid.*\s+facet", "an STL file", "stl"),
    (rb"glTF", "a GLB file", "gltf"),
    (rb"DRACO", "a Draco file", "draco"),
    (rb"# vtk DataFile|(<\?xml.*\s*)?<VTKFile", "a VTK file", "vtk"),
    (rb"\x93NUMPY", "an NPY file", "npy"),
    (rb"\x89HDF", "an HDF5 file", "hdf5"),
    (rb"PK\x03\x04", "a zip archive", "npy archives"),
    (rb"\x1f\x8b\x08[\0\x08]", "a gzip archive", "archives"),
    (rb"\x89PNG|\xff\xd8\xff.{3}(JFIF|Exif)|GIF8[79]a", "a picture", ""),
    (rb"%PDF-", "a PDF document", ""),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", ""),
    (rb"version https://git-lfs", "a Git LFS pointer to a file that was not downloaded", ""),
]

AS_MESH, AS_SCAN = "export it as GLB, OBJ or PLY", "export it as E57 or LAS"
FOREIGN_FORMATS = [
    (".usdz", "a USDZ model", AS_MESH),
    (".usd .usda .usdc", "a USD model", AS_MESH),
    (".fbx", "an FBX model", AS_MESH),
    (".dae", "a COLLADA model", AS_MESH),
    (".3mf", "a 3MF model", "export it as STL or OBJ"),
    (".3ds .max", "a 3ds Max model", AS_MESH),
    (".blend", "a Blender project", AS_MESH),
    (".skp", "a SketchUp model", "export it as GLB, OBJ or STL"),
    (".3dm", "a Rhino model", AS_MESH),
    (".wrl .x3d", "a VRML or X3D model", AS_MESH),
    (".step .stp .iges .igs", "a STEP or IGES solid", "export it as STL or OBJ"),
    (".dwg .dxf", "a DWG or DXF drawing", "export a mesh as STL or OBJ, or points as CSV"),
    (".ifc .rvt", "an IFC or Revit building model", "export it as GLB or OBJ"),
    (".rcp .rcs", "an Autodesk ReCap scan", "export it as E57"),
    (".fls .fws .lsproj", "a FARO scan", AS_SCAN),
    (".lgs .lgsx .ptg .blk", "a Leica scan", AS_SCAN),
    (".zfs .zfprj", "a Z+F scan", AS_SCAN),
    (".rxp .rdbx", "a RIEGL scan", AS_SCAN),
    (".tzf .tdx", "a Trimble scan", AS_SCAN),
    (".zlas .lasd", "an Esri LAS file", "export it as LAS or LAZ"),
    (".psx .psz", "a Metashape project", "export its cloud as PLY or LAS"),
    (".pnts .b3dm", "a 3D Tiles tile", "export the cloud as LAS or PLY"),
    (".splat .ksplat .spz .sog", "a file of packed Gaussian splats", "export it as PLY"),
    (".bag .mcap .db3", "a ROS recording", "export a frame or the map as PCD or PLY"),
    (".pcap .pcapng .lvx .lvx2 .osf", "a lidar's raw recording", "export a frame as PCD, PLY or CSV"),
    (".tif .tiff", "a TIFF raster", "export heights as XYZ or an Esri ASCII grid"),
    (".shp .gpkg .geojson .kml .kmz", "a GIS layer", "export its points as CSV or LAS"),
    (".xlsx .xls .ods", "a spreadsheet", "save it as CSV"),
    (".parquet", "a Parquet table", "save it as CSV"),
    (".mat", "a MATLAB file", "save the points as CSV or PLY"),
    (".pkl .pickle .pt .pth", "a Python pickle, which is unsafe to open", "save the points as NPY"),
    (".7z .rar .tar .tgz .bz2 .xz .zst", "an archive other than zip or gzip", "unpack it"),
]
FOREIGN = {end: f"it is {kind}; {remedy}" for ends, kind, remedy in FOREIGN_FORMATS for end in ends.split()}


def reader_for(path: Path) -> str:
    """The name of the module that reads the file. Raises ReadError, saying what the file is if that is known."""
    if not path.is_file():
        raise ReadError("it is not a file" if path.exists() else "there is no such file")
    if (reader := READER_OF.get(extension := path.suffix.lower())) is None:
        raise ReadError(FOREIGN.get(extension) or f"its extension is not one of {' '.join(EXTENSIONS)}")
    with path.open("rb") as file:
        head = file.read(256)
    if not head:
        raise ReadError("the file is empty")
    if head.startswith(b"CCB2"):
        raise ReadError("it is a CloudCompare project; export it as PLY, E57 or LAS")
    for pattern, kind, taken_by in SIGNATURES:
        if reader not in taken_by.split() and re.match(pattern, head):
            raise ReadError(f"it is {kind}, not what its extension {path.suffix} says")
    if path.name.lower() == "points3d.bin":
        return "colmap"
    return next((own for host, pattern, own in SHARED_EXTENSIONS if host == reader and re.match(pattern, head)), reader)
