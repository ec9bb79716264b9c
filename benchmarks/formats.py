"""Reading time and memory at two sizes, beside the libraries that read the same file to float64 coordinates."""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import laspy
import numpy as np
import pyvista
import trimesh

from benchmarks.tools import SHARED, best_seconds, speed_against
from pcstudio.formats import find_files, read
from pcstudio.geometry.thumbnail import thumbnail

TILE = np.random.default_rng(0).normal(size=(100_000, 3)).astype("<f4")
MILLION = 1_000_000


def _lines(table: np.ndarray, row: str) -> bytes:
    return (row * len(table) % tuple(table.ravel().tolist())).encode()


def _write(path: Path, count: int) -> None:
    """A cloud of `count` points, or a mesh of `count` triangles."""
    tiles = count // len(TILE)
    corners = np.random.default_rng(1).integers(len(TILE), size=TILE.shape)
    if path.suffix in (".las", ".laz"):
        data = laspy.LasData(laspy.LasHeader(point_format=0))
        data.x, data.y, data.z = np.tile(TILE, (tiles, 1)).T
        data.write(path)
    elif path.suffix == ".ply":
        properties = "".join(f"property float {axis}\n" for axis in "xyz")
        header = f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n"
        path.write_bytes(header.encode() + TILE.tobytes() * tiles)
    elif path.suffix == ".xyz":
        path.write_bytes(_lines(TILE, "%.4f %.4f %.4f\n") * tiles)
    elif path.suffix == ".obj":
        path.write_bytes(_lines(TILE, "v %.4f %.4f %.4f\n") + _lines(corners + 1, "f %d %d %d\n") * tiles)
    else:
        body = _lines(TILE, "%.4f %.4f %.4f\n") + _lines(corners, "3 %d %d %d\n") * tiles
        path.write_bytes(f"OFF\n{len(TILE)} {count} 0\n".encode() + body)


def _trimesh(path: Path) -> object:
    return trimesh.load(path, process=False).vertices


def _pyvista(path: Path) -> object:
    return pyvista.read(path).points.astype(np.float64)


def _laspy(path: Path) -> object:
    return laspy.read(path).xyz


# The smaller size, what it counts, and the alternatives.
CASES: dict[str, tuple[int, str, list[Callable[[Path], object]]]] = {
    "ply": (MILLION, "points", [_trimesh, _pyvista]),
    "las": (MILLION, "points", [_laspy]),
    "laz": (MILLION, "points", [_laspy]),
    "xyz": (MILLION, "points", [np.loadtxt]),
    "obj": (MILLION // 5, "triangles", [_trimesh, _pyvista]),
    "off": (MILLION // 5, "triangles", [_trimesh]),
}


def _peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure() -> Iterator[tuple[str, float, str]]:
    with tempfile.TemporaryDirectory() as folder:
        for extension, (small, what, alternatives) in CASES.items():
            for count in (small, 10 * small):
                path, label = Path(folder, f"a.{extension}"), f"{extension}, {count / MILLION:g}M {what}"
                _write(path, count)
                seconds = best_seconds(partial(read, path), 3 if count == small else 1)
                yield f"read {label}", seconds, "s"
                if count == small:
                    ratio = min(speed_against(partial(read, path), partial(other, path)) for other in alternatives)
                    yield f"speed against the best library, {label}", ratio, "x"
                if extension in ("ply", "las"):
                    yield f"peak memory, {label}", _peak_bytes(partial(read, path)) / count, "bytes a point"
                path.unlink()
        if (tile := SHARED / "data/tiles/ign_77060_627760.laz").is_file():
            ratio = speed_against(partial(read, tile), partial(_laspy, tile), 30)
            yield "speed against the best library, a real LAZ 1.4 tile", ratio, "x"
        small_file = _lines(TILE[:128], "%.4f %.4f %.4f\n")
        for count in (1000, 10_000):
            for number in range(count):
                Path(folder, f"{number}.txt").write_bytes(small_file)
            yield f"find {count:,} text files", best_seconds(partial(find_files, [folder]), 1), "s"
            yield (
                f"find and read {count:,} text files",
                best_seconds(lambda: sum(1 for path in find_files([folder]).files if read(path)), 1),
                "s",
            )
    yield "thumbnail of 1024 points", 1000 * best_seconds(partial(thumbnail, TILE[:1024].astype(np.float64)), 100), "ms"
