"""A project's round trip."""

import shutil

import numpy as np
import pytest

import pcstudio
from pcstudio.gui.app import Windows
from pcstudio.scenes.controls import Controls
from pcstudio.workspace.projects import first_project, open_project, recent_projects
from pcstudio.workspace.scenes import parts_of
from synthetic import fixed_scenes


@pytest.fixture
def windows(qapp, client):
    opened = Windows(open_project(None, client))
    opened.current.start([])
    yield opened
    opened.current.close()
    opened.current.deleteLater()


def labels(workspace):
    return {entry.name: entry.label for entry in workspace.entries.values() if entry.label}


def test_a_project_is_saved_left_sent_with_its_files_and_opened_again(windows, drop, wait, example, tmp_path):
    def switch(command, folder):
        windows.current.studio.ask_save_path = windows.current.studio.ask_folder = lambda *_: folder
        getattr(windows.current.projects, command)()
        wait(lambda: windows.current.studio.workspace.folder == folder and not windows.current.studio.session.busy)
        return windows.current.studio.workspace

    (scans := tmp_path / "job" / "scans").mkdir(parents=True)
    shutil.copy(example("cup"), scans)
    np.save(scans / "room.npy", fixed_scenes.dining_room().points)
    first = windows.current.studio.workspace
    cup, room = drop(windows.current.studio, scans)
    windows.current.scene_tools.editor.split(room, "z", Controls(), lambda: None, pytest.fail)
    wait(lambda: parts_of(first, room))
    first.set_labels({cup: "mug", parts_of(first, room)[0].id: "sideboard"})
    first.set_up("z")
    first.set_setting("eye_dome", False)

    assert labels(switch("save_as", tmp_path / "job" / "flat.pcstudio")) == labels(first)
    assert windows.current.windowTitle().endswith("flat – pcstudio")
    empty = switch("new", tmp_path / "other.pcstudio")
    assert (empty.entries, empty.up, empty.setting("eye_dome")) == ({}, None, False)
    assert recent_projects(empty) == [tmp_path / "job" / "flat.pcstudio", first_project()]
    windows.current.studio.ask_save_path = lambda *_: tmp_path / "other"
    windows.current.projects.new()
    assert "already exists" in windows.current.studio.notices.texts[0]

    (tmp_path / "far").mkdir()
    sent = (tmp_path / "job").rename(tmp_path / "far" / "away")
    again = switch("open", sent / "flat.pcstudio")
    again.invalidate(list(again.entries))
    wait(lambda: all(map(again.is_answered, again.entries)))
    assert (labels(again), again.up, len(again.entries)) == (labels(first), "z", len(first.entries))
    assert len(pcstudio.classify(sent)) == 2, "the project's own files are not taken for clouds"
