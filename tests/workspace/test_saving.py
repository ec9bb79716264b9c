import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pcstudio.inference.source import Source
from pcstudio.models.card import read_card
from pcstudio.workspace import cache, scenes, store
from pcstudio.workspace.models import known_models, offer_model
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.state import Workspace


def entries(*names, **fields):
    return [Entry(Source(f"/scans/{name}"), name, **fields) for name in names]


def labels(folder):
    with closing(Workspace(folder)) as workspace:
        return {entry.name: entry.label for entry in workspace.entries.values()}


def test_objects_labels_and_settings_come_back(home):
    with closing(Workspace(home)) as workspace:
        first, second = workspace.add(entries("b.ply", "caf\udce9.ply"))
        (part,) = workspace.add(entries("part", parent=first, up=(0.0, 1.0, 0.0)))
        workspace.add(entries("browsed", transient=True))
        workspace.set_labels({second: "=1+1"})
        workspace.set_model("dagcn")
        workspace.set_up("y")
    with closing(Workspace(home)) as again:
        assert list(again.entries) == [first, second, part]
        assert (again.entries[second].label, again.label_names) == ("=1+1", ["=1+1"])
        assert (again.children(first), again.up_of(part), again.up_of(second)) == ([part], (0, 1, 0), "y")
        assert again.model == "dagcn"
        assert not again.complaints


def test_a_label_survives_a_crash(home):
    script = """
import os, sqlite3, sys, time
from pathlib import Path
from pcstudio.inference.source import Source
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.state import Workspace
workspace = Workspace(Path(sys.argv[1]))
workspace.set_labels({workspace.add([Entry(Source("/a.ply"), "a.ply")])[0]: "pole"})
reader = sqlite3.connect(Path(sys.argv[1], "workspace.sqlite"))
while not reader.execute("SELECT 1 FROM objects WHERE label LIKE '%pole%'").fetchall():
    time.sleep(0.01)
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script, home]).returncode == 9
    assert labels(home) == {"a.ply": "pole"}


def test_two_windows_lose_nothing(home):
    with closing(Workspace(home)) as workspace:
        a, b, c, d = workspace.add(entries("a", "b", "c", "d"))
    one, two = Workspace(home), Workspace(home)
    one.set_labels({a: "from one", c: "labelled, then removed elsewhere"})
    one.remove([d])
    one.add(entries("both", "only one"))
    one.set_setting("offered:/first", True)
    one.close()
    two.set_labels({b: "from two", d: "removed elsewhere, then labelled"})
    two.remove([c])
    two.set_scene(a, False)
    two.add(entries("both", "only two"))
    two.set_setting("offered:/second", True)
    two.close()
    assert labels(home) == {
        "a": "from one",
        "b": "from two",
        "c": "labelled, then removed elsewhere",
        "d": "removed elsewhere, then labelled",
        "both": "",
        "only one": "",
        "only two": "",
    }
    with closing(Workspace(home)) as workspace:
        assert set(workspace.settings_under("offered:")) == {"/first", "/second"}


@pytest.mark.parametrize(
    ("damage", "least"),
    [
        (lambda data: b"not a database" * 100, 0),
        (lambda data: data[: len(data) // 2], 500),
        (lambda data: data[:40960] + b"\xff" * 4096 + data[45056:], 1900),
        (lambda data: data.replace(b'"/scans/77.ply"', b'{/scans/77.ply"'), 1999),
    ],
)
def test_a_damaged_workspace_is_kept_and_salvaged(home, damage, least):
    with closing(Workspace(home)) as workspace:
        workspace.add(entries(*(f"{number}.ply" for number in range(2000)), label="car"))
    path = home / store.FILE
    path.write_bytes(damaged := damage(path.read_bytes()))
    with closing(Workspace(home)) as workspace:
        assert "damaged" in workspace.complaints[0]
        assert len(workspace.entries) >= least
        workspace.add(entries("new.ply", label="car"))
        count = len(workspace.entries)
    assert [kept.read_bytes() for kept in home.glob("*damaged*.sqlite")] == [damaged]
    assert list(labels(home).values()) == ["car"] * count


def test_a_damaged_cache_costs_no_label(home):
    with closing(Workspace(home)) as workspace:
        workspace.add(entries("a", label="car"))
    (home / cache.FILE).write_bytes(b"rubbish" * 1000)
    assert labels(home) == {"a": "car"}


def test_a_newer_workspace_is_left_alone(home):
    with closing(sqlite3.connect(home / store.FILE)) as connection:
        connection.execute(f"PRAGMA user_version = {store.FORMAT_VERSION + 1}")
    before = (home / store.FILE).read_bytes()
    with closing(Workspace(home)) as workspace:
        assert "newer pcstudio" in workspace.complaints[0]
        assert len(workspace.add(entries("a"))) == 1
    assert (home / store.FILE).read_bytes() == before


def test_a_folder_that_cannot_be_made_is_reported(home):
    (home / "file").touch()
    with closing(Workspace(home / "file" / "workspace")) as workspace:
        assert "Nothing in this window will be saved" in workspace.complaints[0]


def test_a_model_that_has_gone_gives_way_to_the_default(home):
    with closing(Workspace(home)) as workspace:
        workspace.set_setting("picked", str(home / "gone"))
    with closing(Workspace(home)) as workspace:
        assert workspace.model == "moment"
        assert "gone" in workspace.complaints[0]


def part(scene, number, record=None, label=""):
    source = Source("/scans/room", "scenes", f"C:\\elsewhere\\scenes\\{record or number}.npz")
    return Entry(source, f"room #{number}", scene, (0.0, 0.0, 1.0), label)


def parts(workspace, scene):
    return [(one.number, Path(one.source.item).stem, one.label) for one in scenes.parts_of(workspace, scene)]


@pytest.fixture
def room(home):
    with closing(Workspace(home)) as workspace:
        (scene,) = workspace.add(entries("room"))
        workspace.add([part(scene, 1), part(scene, 2)])
    return scene


def test_a_window_takes_over_another_s_mending_instead_of_mixing_the_two(home, room):
    with closing(Workspace(home)) as one, closing(Workspace(home)) as two:
        stale = scenes.parts_of(two, room)
        scenes.replace_parts(one, "Cut", scenes.parts_of(one, room)[:1], [part(room, 3, "first")])
        one.set_labels({stale[1].id: "sofa"})
        one.reload_parts(room)
        scenes.replace_parts(two, "Cut", [], [part(room, 3, "second")])
        assert parts(two, room) == [(2, "2", "sofa"), (3, "first", "")]
        assert "Another window" in two.complaints[0]

        scenes.replace_parts(two, "Discard", stale[1:], [])
        two.reload_parts(room)
        one.set_labels({stale[1].id: "gone meanwhile"})
        one.history.undo()
    with closing(Workspace(home)) as workspace:
        assert parts(workspace, room) == [(3, "first", "")]


def test_objects_with_one_number_or_without_their_scene_are_mended(home, room):
    one, two = Workspace(home), Workspace(home)
    two.add([part(room, 3, "a", "lamp"), part(room, 3, "b", "desk")])
    two.close()
    one.remove([room])
    one.close()
    for _ in range(2):
        with closing(Workspace(home)) as workspace:
            assert workspace.entries[room].source == Source("/scans/room")
            assert parts(workspace, room) == [(3, "a", "lamp"), (4, "b", "desk")]


def test_a_browsed_row_is_kept_once_it_is_labelled_opened_or_split(home):
    with closing(Workspace(home)) as workspace:
        row = Entry(Source("/old/set/test.h5", "datasets", '["/old/set", "test.h5 #3"]'), "row", transient=True)
        ids = workspace.add([row, *entries("opened", "room", "only browsed", transient=True)])
        workspace.set_labels({ids[0]: "desk"})
        workspace.add([*entries("opened"), part(ids[2], 1)])
        workspace.move({"/old/set/test.h5": str(Path("/new/data/test.h5"))})
        assert json.loads(row.source.item)[0] == str(Path("/new/data"))
    assert labels(home) == {"row": "desk", "opened": "", "room": "", "room #1": ""}


def test_the_picked_run_is_found_after_pcstudio_s_own_folder_has_moved(tmp_path, monkeypatch):
    (run := tmp_path / "old" / "runs" / "mine").mkdir(parents=True)
    (run / "card.json").write_text(read_card("riae").model_dump_json())
    with closing(Workspace(tmp_path / "old" / "workspace")) as workspace:
        offer_model(workspace, run, select=True)
    monkeypatch.setenv("PCSTUDIO_HOME", str(new := (tmp_path / "old").rename(tmp_path / "new")))
    with closing(Workspace(new / "workspace")) as workspace:
        assert (workspace.model, list(workspace.complaints)) == (str(new / "runs" / "mine"), [])
        workspace.set_model("moment")
        assert known_models(workspace)["riae (mine)"][0] == str(new / "runs" / "mine")
