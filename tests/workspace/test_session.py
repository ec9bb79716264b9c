"""Sessions on a real child process whose classifier reads a file's text as its class, and so starts quickly."""

import os
import time

import psutil
import pytest

from pcstudio.inference import launch
from pcstudio.inference.client import CRASHED, Client
from pcstudio.models.card import read_card
from pcstudio.workspace.folder_labels import label_from_folders
from pcstudio.workspace.session import Session
from pcstudio.workspace.state import Workspace
from tests.inference import toy


@pytest.fixture
def start(monkeypatch, home):
    monkeypatch.setattr(launch, "COMMAND", toy.COMMAND)
    sessions = []

    def start_one():
        sessions.append(session := Session(Workspace(home), Client()))
        return session

    yield start_one
    for session in sessions:
        session.close()
        session.client.close()


def settle(session, condition=None):
    while not (condition() if condition else not session.busy):
        session.pump()
        time.sleep(0.002)


def settle_until(session, condition):
    """Keeps looking at the disk, as the window does."""
    settle(session, lambda: session.check_files() or condition())


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def classes(session):
    workspace = session.workspace
    return [(result := workspace.result(id)) and result.label for id in workspace.entries]


def test_a_folder_opens_with_its_skipped_files_counted_and_its_folders_as_labels(start, tmp_path):
    files = {"car/train/1.ply": "a", "pole/2.ply": "b", ".hidden.ply": "", "notes.md": ""}
    session, told = start(), []
    session.told.connect(told.append)
    for _ in range(2):
        session.open([write(tmp_path, files)])
        settle(session)
    label_from_folders(session)
    assert classes(session) == ["a", "b"]
    assert [entry.label for entry in session.workspace.entries.values()] == ["car", "pole"]
    assert told[0] == "Opened 2 files. Skipped 2 hidden or unrelated files."


def test_only_files_in_class_folders_are_labelled_however_they_were_opened(start, tmp_path):
    expected = {"a/data/bus/day1/1.ply": "bus", "a/data/car/2.ply": "car", "a/data/loose.ply": "", "b/flat/3.ply": ""}
    expected |= {"c/pole/4.ply": "pole", "c/sign/5.ply": "sign"}
    session = start()
    write(tmp_path, expected)
    for opened in ("a/data/car/2.ply", "a/data", "b/flat", "c/pole", "c/sign"):
        session.open([tmp_path / opened])
        settle(session)
    label_from_folders(session)
    labels = {entry.source.path: entry.label for entry in session.workspace.entries.values()}
    assert labels == {str(tmp_path / name): label for name, label in expected.items()}


def test_a_namesake_of_the_same_size_and_time_is_classified_anew(start, tmp_path):
    for name in "ab":
        os.utime(write(tmp_path, {f"{name}/1.ply": name}) / name / "1.ply", (1, 1))
    session = start()
    session.open([tmp_path / "a"])
    settle(session)
    (tmp_path / "b" / "1.ply").replace(tmp_path / "a" / "1.ply")
    settle_until(session, lambda: classes(session) == ["b"])


def test_results_come_back_for_each_model_without_the_inference_process(start, tmp_path):
    session = start()
    session.open([write(tmp_path, {"1.ply": "a"})])
    settle(session)
    session.workspace.set_model("riae")
    settle(session)
    session.close()
    session = start()
    settle(session)
    assert classes(session) == ["riae"]
    session.workspace.set_model(None)
    settle(session)
    assert classes(session) == ["a"]
    assert session.workspace.thumbnail(*session.workspace.entries) == b"a"
    assert session.client.pid is None


def test_killing_the_process_mid_batch_loses_nothing(start, tmp_path):
    texts = ["slow" if number == 50 else f"class {number}" for number in range(100)]
    session = start()
    session.open([write(tmp_path, {f"{number:03}.ply": text for number, text in enumerate(texts)})])
    settle(session, lambda: any(classes(session)[45:]))
    psutil.Process(session.client.pid).kill()
    (tmp_path / "go").touch()
    settle(session)
    assert classes(session) == texts


def test_a_file_that_crashes_the_process_fails_alone(start, tmp_path):
    session = start()
    session.open([write(tmp_path, {"1.ply": "a", "2.ply": "b", "3.ply": "crash", "4.ply": "d"})])
    settle(session)
    assert classes(session) == ["a", "b", None, "d"]
    assert [entry.error for entry in session.workspace.entries.values()] == ["", "", CRASHED, ""]


def test_cancelling_keeps_what_is_done_and_can_be_resumed(start, tmp_path):
    session = start()
    session.open([write(tmp_path, {"1.ply": "a", "2.ply": "slow", "3.ply": "c", "4.ply": "d"})])
    settle(session, lambda: len(classes(session)) == 4 and classes(session)[0])
    session.classifier.pause()
    assert not session.busy
    session.workspace.select(list(session.workspace.entries)[-1:])
    settle(session, lambda: classes(session)[-1])
    assert classes(session) == ["a", None, None, "d"]
    (tmp_path / "go").touch()
    session.classifier.resume()
    settle(session)
    assert classes(session) == ["a", "slow", "c", "d"]


def test_a_changed_file_is_classified_again_and_keeps_its_label(start, tmp_path):
    session = start()
    session.open([write(tmp_path, {"1.ply": "old"})])
    settle(session)
    session.workspace.set_labels(dict.fromkeys(session.workspace.entries, "mine"))
    write(tmp_path, {"1.ply": "quite new"})
    settle_until(session, lambda: classes(session) == ["quite new"])
    session.close()
    write(tmp_path, {"1.ply": "changed while closed"})
    session = start()
    settle(session, lambda: classes(session) == ["changed while closed"])
    assert [entry.label for entry in session.workspace.entries.values()] == ["mine"]


@pytest.mark.parametrize("by_opening", [False, True])
def test_a_moved_folder_is_found_again_but_no_namesake_is_taken(start, tmp_path, by_opening):
    old = write(tmp_path / "old", {"x/1.ply": "a", "y/1.ply": "b", "2.ply": "c"})
    session = start()
    session.open([old])
    settle(session)
    entries = list(session.workspace.entries.values())
    session.workspace.set_labels({entry.id: entry.source.path for entry in entries})
    new = write(old.rename(tmp_path / "renamed"), {"2.ply": "z"})
    settle_until(session, lambda: all(entry.missing for entry in entries))
    assert classes(session) == ["c", "a", "b"]
    session.open([new]) if by_opening else session.relocate(new)
    settle(session, lambda: not entries[1].missing and not session.busy)
    session.close()
    found = [(entry.label, entry.source.path) for entry in start().workspace.entries.values()]
    assert found == [
        (str(old / "2.ply"), str(old / "2.ply")),
        (str(old / "x/1.ply"), str(new / "x/1.ply")),
        (str(old / "y/1.ply"), str(new / "y/1.ply")),
        *[("", str(new / "2.ply"))] * by_opening,
    ]


def test_new_weights_under_the_same_name_are_noticed(start, tmp_path):
    card = read_card("moment")
    write(tmp_path, {"1.ply": "a", "run/card.json": card.model_dump_json()})
    session = start()
    session.workspace.set_model(tmp_path / "run")
    session.open([tmp_path / "1.ply"])
    settle(session)
    answered = []
    session.workspace.answered.connect(answered.extend)
    write(tmp_path, {"run/card.json": card.model_copy(update={"checksum": "abc"}).model_dump_json()})
    settle_until(session, lambda: answered)
    assert answered == list(session.workspace.entries)
