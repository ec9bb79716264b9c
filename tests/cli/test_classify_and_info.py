import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pcstudio.cli import run
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import NAMES
from pcstudio.settings.paths import RESOURCES

EXAMPLES = RESOURCES / "examples"


@pytest.fixture
def call(capsys):
    def call(*arguments):
        status = run([*map(str, arguments), "--json"])
        return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return call


def test_the_examples_get_their_own_class(call):
    status, records = call("classify", EXAMPLES)
    assert status == 0
    assert [record["label"] for record in records] == sorted(NAMES)
    for record in records:
        assert list(record) == ["file", "label", "confidence", "unsure", "top"]
        assert record["top"][0] == [record["label"], record["confidence"]]
        assert len(record["top"]) == 5
        assert not record["unsure"]


def test_a_bad_file_fails_alone_and_the_csv_holds_both(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "chair.ply", "=1+1.ply")
    (tmp_path / "cut.ply").write_bytes((EXAMPLES / "chair.ply").read_bytes()[:400])
    status, (good, bad, absent) = call("classify", ".", "absent.ply", "--csv", "out/table.csv")
    assert (status, good["label"]) == (1, "chair")
    assert list(bad) == list(absent) == ["file", "error"]
    assert "cut.ply" in bad["error"]
    rows = list(csv.DictReader((tmp_path / "out/table.csv").read_text().splitlines()))
    assert [(row["file"], row["label"]) for row in rows] == [
        ("'=1+1.ply", "chair"),
        ("cut.ply", ""),
        ("absent.ply", ""),
    ]


def test_the_csv_never_replaces_an_input(call, tmp_path):
    scan = tmp_path / "scan.csv"
    np.savetxt(scan, np.random.default_rng(0).random((50, 3)), delimiter=",")
    before = scan.read_bytes()
    assert call("classify", tmp_path, "--csv", scan) == (2, [])
    assert scan.read_bytes() == before


def test_info_describes_a_cloud_too_small_to_classify(call, tmp_path):
    path = tmp_path / "two.xyz"
    path.write_text("500000.125 6000000.5 1\n500001.25 6000000.25 -2\n")
    status, [record] = call("info", path)
    assert status == 0
    assert (record["kind"], record["points"], record["has_colors"]) == ("points", 2, False)
    assert (record["min"], record["max"]) == ([500000.125, 6000000.25, -2], [500001.25, 6000000.5, 1])
    status, [record] = call("classify", path)
    assert status == 1
    assert "too few points" in record["error"]


@pytest.mark.parametrize(
    "arguments",
    [["classify"], ["classify", EXAMPLES, "--up", "w"], ["classify", EXAMPLES, "--model", "nope"], ["info", "--what"]],
)
def test_a_wrong_call_exits_with_2(call, arguments):
    assert call(*arguments) == (2, [])


def test_a_mistyped_command_opens_no_window(capsys):
    assert run(["clasify", "scans"]) == 2
    assert "did you mean classify" in capsys.readouterr().err


def test_help_names_every_command_and_loads_nothing_heavy():
    script = "import sys, pcstudio.cli as c; c.run(['--help']); assert not {'numpy', 'torch'} & set(sys.modules)"
    text = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(name in text for name in ("classify", "info", "teach", "split", "train", "evaluate", "doctor"))


@pytest.mark.window
def test_doctor(capsys, monkeypatch):
    monkeypatch.setattr("pcstudio.cli.doctor.PACKAGES", ("torch", "no-such-package"))
    assert run(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert "as they should" in printed and "no-such-package not installed" in printed


def test_public_meshes_and_a_scanned_mug(call, shared):
    _, records = call("classify", shared / "data/meshes", shared / "data/ycb/mug.ply")
    assert sum(record["label"] in record["file"] for record in records[:-1]) >= 36
    assert (records[-1]["label"], records[-1]["unsure"]) == ("cup", False)


def test_info_gives_what_the_file_says_of_itself(call, tmp_path):
    points = np.random.default_rng(0).normal(size=(50, 3))
    write_ply(tmp_path / "a.ply", Cloud(points, unit="ft", up="-y", fields={"time": np.arange(50.0)}))
    _, (record,) = call("info", tmp_path / "a.ply")
    assert [record[key] for key in ("unit", "up", "crs", "fields", "invalid")] == ["ft", "-y", None, ["time"], 0]


def test_objects_on_their_floor_are_named_and_that_is_said(call, shared):
    _, records = call("classify", shared / "cases/on_floor")
    assert [(record["label"], record["support"]) for record in records] == [
        (Path(r["file"]).stem, True) for r in records
    ]
