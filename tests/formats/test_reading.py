import subprocess
import sys

import numpy as np
import pytest

from pcstudio.errors import ReadError
from pcstudio.formats import EXTENSIONS, find_files, limits, read
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_empty_and_foreign_files_are_refused(refusal, extension):
    assert "empty" in refusal(f"a{extension}", b"")
    assert "a web page" in refusal(f"a{extension}", "<!DOCTYPE html><title>404</title>")
    assert refusal(f"a{extension}", np.random.default_rng(0).bytes(4000))


def test_a_file_under_the_wrong_extension_says_what_it_is(refusal):
    assert "a PLY file" in refusal("a.xyz", "ply\nformat ascii 1.0\nend_header\n1 2 3\n")
    assert "extension is not one of" in refusal("a.docx", "1 2 3")


def test_a_format_that_is_not_read_is_named_with_what_to_export(refusal):
    assert refusal("a.USDZ", b"PK\3\4").endswith("it is a USDZ model; export it as GLB, OBJ or PLY")
    assert refusal("a.rcp", "?").endswith("ReCap scan; export it as E57")
    assert refusal("a.bin", "CCB2....").endswith("CloudCompare project; export it as PLY, E57 or LAS")


SAVED_AGAIN = """
import sys, threading, numpy as np
from pathlib import Path
from pcstudio.errors import ReadError
from pcstudio.formats import read
path = Path(sys.argv[1])
content, whole, done = path.read_bytes(), read(path).points, threading.Event()
def save():
    while not done.wait(0.002):
        path.write_bytes(content)
threading.Thread(target=save, daemon=True).start()
for _ in range(30):
    try:
        assert np.array_equal(read(path).points, whole)
    except ReadError:
        pass
"""


@pytest.mark.parametrize("name", ["a.ply", "a.pcd", "a.npy", "a.stl"])
def test_a_file_saved_again_while_it_is_read_gives_its_points_or_an_error(tmp_path, name):
    path, points = tmp_path / name, np.random.default_rng(0).random((300_000, 3), np.float32)
    if name == "a.ply":
        write_ply(path, Cloud(points))
    elif name == "a.npy":
        np.save(path, points)
    elif name == "a.pcd":
        path.write_bytes(b"FIELDS x y z\nPOINTS 300000\nDATA binary\n" + points.tobytes())
    else:
        path.write_bytes(bytes(80) + (100_000).to_bytes(4, "little") + bytes(50 * 100_000))
    subprocess.run([sys.executable, "-c", SAVED_AGAIN, path], check=True)


def test_what_was_read_from_a_file_that_changed_meanwhile_is_refused(tmp_path, monkeypatch):
    from pcstudio.formats import text

    def read_then_append(path, usual=text.read):
        cloud = usual(path)
        path.write_text("1 2 3\n4 5 6\n")
        return cloud

    (path := tmp_path / "a.xyz").write_text("1 2 3\n")
    monkeypatch.setattr(text, "read", read_then_append)
    with pytest.raises(ReadError, match=r"a\.xyz: it was changed or moved while"):
        read(path)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(ReadError, match="no such file"):
        read(tmp_path / "a.ply")
    with pytest.raises(ReadError, match="not a file"):
        read(tmp_path)


def test_clouds_too_small_to_classify_are_still_read(load):
    assert load("a.xyz", "1 2 3").points.tolist() == [[1, 2, 3]]
    assert len(load("a.xyz", "1 2 3\n" * 100).points) == 100


def test_a_search_skips_and_counts_what_is_hidden_or_unrelated(tmp_path):
    kept = {"b.PLY": "", "a/scan 1.txt": "title\n1 2 3\n4 5 6\n", "a/z.csv": "x;y;z\n1,5;2,5;3,5\n"}
    skipped = {
        "._b.ply": "",
        ".git/a.ply": "",
        "a.jpg": "",
        "notes.txt": "3 scans\n",
        "a/labels.csv": "a.ply,3\n",
        "w.bin": "1",
    }
    for name, content in (kept | skipped).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    named = [tmp_path / "notes.txt", tmp_path / "gone.ply"]
    assert find_files([tmp_path, tmp_path / "b.PLY", *named]) == (
        [*sorted(tmp_path / name for name in kept), *named],
        6,
    )


def test_limits(tmp_path, refusal, monkeypatch):
    assert limits.MAX_POINTS >= 100_000_000
    assert limits.MAX_FILES >= 100_000
    monkeypatch.setattr(limits, "MAX_POINTS", 2)
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    for name in "abc":
        assert "the limit is 2" in refusal(f"{name}.xyz", "1 2 3\n" * 3)
    with pytest.raises(ReadError, match="more than 2 files"):
        find_files([tmp_path])


def test_the_common_formats_load_no_heavy_library():
    code = "import sys; from pcstudio.formats import ply, pcd, off, obj, stl, text, npy; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "scipy", "trimesh", "vtkmodules", "h5py", "laspy", "pyproj", "pydantic"} & set(loaded)
