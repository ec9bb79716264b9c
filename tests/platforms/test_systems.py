"""What Windows and macOS do differently, and the set-up scripts."""

import json
import os
import plistlib
import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from pcstudio import system
from pcstudio.datasets.layouts import list_dataset
from pcstudio.formats import find_files, output
from pcstudio.gui import launcher
from pcstudio.workspace.relocation import relocations
from tests.datasets.toy import toy_arrays, toy_folder

SCRIPTS = Path(__file__).parents[2] / "scripts"
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
off_windows = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")


def test_wildcards_are_expanded(tmp_path):
    (folder := tmp_path / "scans [old]").mkdir()
    for name in ("b.ply", "a.ply", "._a.ply", "c.obj"):
        (folder / name).touch()
    assert [path.name for path in find_files([folder / "*.ply", folder / "?.obj", folder / "*.las"]).files] == [
        *("a.ply", "b.ply", "c.obj", "*.las")
    ]


def test_macos_companion_files_are_no_part_of_a_data_set(tmp_path):
    toy_folder(tmp_path / "folders")
    (tmp_path / "arrays").mkdir()
    for split in ("train", "test"):
        np.savez(tmp_path / "arrays" / f"{split}.npz", **dict(zip(("data", "label"), toy_arrays(), strict=True)))
    before = [list_dataset(tmp_path / name).items for name in ("folders", "arrays")]
    for path in list(tmp_path.glob("*/**/*")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7" + bytes(4092))
    assert [list_dataset(tmp_path / name).items for name in ("folders", "arrays")] == before


def test_files_are_found_again_after_a_move_between_systems(tmp_path):
    (tmp_path / "scans").mkdir()
    for name in ("a.ply", "b.ply"):
        (tmp_path / "scans" / name).touch()
    found = relocations({r"D:\work\scans\a.ply": "", "/home/work/scans/b.ply": ""}, [tmp_path])
    assert [Path(path).name for path in found.values()] == ["a.ply", "b.ply"]


@given(st.lists(st.text(st.sampled_from("a \\\"'&;,é"))))
@example([r"\\server\my scans" + "\\", "", 'say "hi"'])
def test_a_command_for_windows_reads_back(words):
    with patch.object(system, "sys", SimpleNamespace(platform="win32")):
        assert system.shell_words(system.shell_command(words)) == words
        assert system.shell_command(["resume", r"C:\runs\a", r"C:\my runs"]) == r'resume C:\runs\a "C:\my runs"'


def test_a_shown_command_runs_in_the_systems_shell():
    words = [r"C:\my scans" + "\\", "R&D (new)", "it's", "a,b"]
    command = system.shell_command([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words])
    assert json.loads(subprocess.check_output(command, shell=True)) == words


@on_windows
def test_a_file_that_is_held_open_is_waited_for_and_then_named(tmp_path):
    (target := tmp_path / "classes.csv").write_text("old")
    with target.open() as held:
        with pytest.raises(OSError, match="open in another program") as caught, output.atomic_write(target) as draft:
            draft.write_text("new")
        assert caught.value.filename == str(target) and draft.name not in str(caught.value)
        assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
        threading.Timer(0.2, held.close).start()
        with output.atomic_write(target) as draft:
            draft.write_text("new")
    assert target.read_text() == "new"


@off_windows
def test_a_draft_folder_has_the_usual_rights(tmp_path):
    (usual := tmp_path / "usual").mkdir()
    with output.draft_folder(tmp_path) as drafts:
        assert drafts.stat().st_mode == usual.stat().st_mode
        (drafts / "left").touch()
    assert list(tmp_path.iterdir()) == [usual]


@pytest.mark.parametrize(
    ("listed", "build"),
    [
        ("6.1, 581.15\n", "cu126"),
        ("7.5, 581.15\n", "cu132"),
        ("8.6, 560.94\n12.0, 560.94\n", "cu126"),
        ("12.0, 576.02\n", "cu132"),
        ("3.5, 470.256.02\n", None),
        ("NVIDIA-SMI has failed", None),
    ],
)
def test_the_build_that_suits_a_card(listed, build, monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listed))
    assert system.cuda_build() == build


@pytest.fixture
def environment(monkeypatch):
    """The set-up script's names, which a test may replace."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    return runpy.run_path(str(SCRIPTS / "environment.py"))["set_up"].__globals__


@pytest.mark.parametrize("build", ["cu126", None])
def test_set_up_prefers_the_cards_torch_and_falls_back_to_pypis(build, environment):
    tried = []

    def pip(*arguments):
        tried.append(" ".join(arguments))
        return "--index-url" not in arguments

    environment.update(_pip=pip, cuda_build=lambda: build, sys=SimpleNamespace(platform="darwin", stderr=None))
    assert environment["_install_torch"]() and tried.pop() == "install torch"
    assert ["cu126" in attempt for attempt in tried] == [True] * bool(build)


def test_set_up_keeps_only_an_environment_of_the_wanted_python(environment, tmp_path):
    environment["VERSION"] = "{}.{}".format(*sys.version_info)
    assert environment["_is_wanted"](Path(sys.executable)) and not environment["_is_wanted"](tmp_path / "python")
    environment["VERSION"] = "3.1"
    assert not environment["_is_wanted"](Path(sys.executable))


def test_ctrl_c_leaves_a_started_command_to_finish(tmp_path):
    child = "import pathlib, time; time.sleep(1); pathlib.Path('saved').touch(); raise SystemExit(3)"
    script = f"""
import signal, sys, threading
from environment import run
threading.Timer(0.3, signal.raise_signal, [{int(signal.SIGINT)}]).start()
sys.exit(run([sys.executable, "-c", {child!r}]))
"""
    status = subprocess.call(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(SCRIPTS)}
    )
    assert status == 3 and (tmp_path / "saved").exists()


@on_windows
def test_with_no_console_messages_go_to_a_log(home):
    windowed = Path(sys.executable).with_name("pythonw.exe")
    script = "import sys; sys.stdout = sys.stderr = None; from pcstudio import cli, system; "
    script += "sys.argv[1:] = ['resume', system.PYTHON]; cli.main()"
    assert subprocess.call([windowed, "-c", script]) == 1
    assert "python.exe is not a run" in (home / "cache" / "window.log").read_text()


@off_windows
def test_the_launchers_start_this_installation(tmp_path):
    entry = dict(line.split("=", 1) for line in launcher.desktop_entry(tmp_path).read_text().splitlines()[1:])
    assert Path(entry["Icon"]).is_file() and entry["Exec"] == f'"{sys.executable}" -P -m pcstudio %F'
    contents = launcher.macos_bundle(tmp_path) / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert b"classify" in subprocess.check_output([contents / "MacOS" / about["CFBundleExecutable"], "--help"])
    with Image.open(contents / "Resources" / f"{about['CFBundleIconFile']}.icns") as icon:
        assert np.array(icon)[..., 3].mean() > 200


@on_windows
def test_the_start_menus_shortcut_opens_no_console(tmp_path, home):
    assert b"pythonw.exe" in launcher.windows_shortcut(tmp_path).read_bytes() and (home / "icon.ico").is_file()
