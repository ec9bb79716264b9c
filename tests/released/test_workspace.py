"""A workspace that 0.1.0 or 0.2.0 stored opens whole. workspace-1 is one, written by 0.2.0 for the files of `scans`."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from pcstudio.inference.client import Client
from pcstudio.workspace.scenes import parts_of
from pcstudio.workspace.session import Session
from pcstudio.workspace.state import Workspace

STORED = Path(__file__).with_name("workspace-1")


def scans(folder):
    """A floor with two boxes on it, and a lone box."""
    steps = np.arange(30_000)[:, None] * [0.8191725, 0.6710436, 0.5497005] % 1
    box = steps[:4000].copy()
    box[np.arange(4000), np.arange(4000) % 3] = np.arange(4000) % 2
    (folder / "crates").mkdir(parents=True)
    np.save(folder / "crates" / "crate.npy", box)
    floor = steps * [5, 4, 0]
    np.save(folder / "room.npy", np.vstack([floor, box * 0.8 + [1, 1, 0], box * [0.5, 0.5, 1] + [3, 2.5, 0]]))
    return folder


def test_labels_split_scenes_and_settings_come_back_and_old_answers_do_not(home, tmp_path):
    folder = shutil.copytree(STORED, home / "workspace")
    for dump in folder.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as connection:
            connection.executescript(dump.read_text() + "PRAGMA user_version = 1;")

    for _ in range(2):
        with closing(Client()) as client, closing(Session(workspace := Workspace(folder), client)) as session:
            assert not workspace.complaints
            session.open([tmp_path if any(tmp_path.iterdir()) else scans(tmp_path)])
            while session.busy or not all(map(workspace.is_answered, workspace.entries)):
                assert not any(entry.error for entry in workspace.entries.values())
                session.pump()
                time.sleep(0.005)
            crate, room = (entry for entry in workspace.entries.values() if not entry.parent)
            parts = [(part.name, part.label, part.facts.points) for part in parts_of(workspace, room.id)]
            assert parts == [("room #1", "shelf", 3315), ("room #2", "", 3311)]
            assert (crate.label, crate.whole, workspace.label_names) == (
                "caisse à outils",
                True,
                ["shelf", crate.label],
            )
            assert (workspace.model, workspace.up, workspace.setting("theme")) == ("dagcn", "z", "Dark")
            assert workspace.result(crate.id).label != "stale"
