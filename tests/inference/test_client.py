"""The real client and server, around handlers that need no model."""

import subprocess
import sys
import time

import psutil
import pytest

from pcstudio.inference import launch
from pcstudio.inference.client import CRASHED, Client
from pcstudio.inference.messages import Priority
from tests.inference import toy


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(launch, "COMMAND", toy.COMMAND)
    yield (client := Client())
    client.close()


def until(client, condition):
    while not condition():
        client.pump()
        time.sleep(0.002)


def test_requests_are_ordered_superseded_and_interrupted(client):
    seen, beats = [], []
    slow = client.send(toy.Forever(), on_part=beats.append, priority=Priority.NORMAL)
    until(client, lambda: beats)
    client.send(toy.Echo("bulk"), seen.append, priority=Priority.BULK)
    client.send(toy.Echo("old"), seen.append, latest=True, priority=Priority.URGENT)
    client.send(toy.Echo("new"), seen.append, latest=True, priority=Priority.URGENT)
    client.send(toy.Refuse(), on_error=seen.append, priority=Priority.PROMPT)
    until(client, lambda: len(seen) == 2)
    client.withdraw(slow)
    until(client, lambda: not client.busy)
    assert seen == ["new", "cut short", "bulk"]


def test_only_the_request_that_crashes_the_process_fails(client):
    failures, beats = [], []
    client.send(toy.Forever(), on_error=failures.append, on_part=beats.append, priority=Priority.BULK)
    until(client, lambda: beats)
    client.send(toy.Crash(), on_error=failures.append, priority=Priority.URGENT)
    until(client, lambda: failures)
    beats.clear()
    until(client, lambda: beats)
    assert failures == [CRASHED]


def test_a_process_that_cannot_start_is_not_tried_for_ever(client, monkeypatch):
    monkeypatch.setattr(launch, "COMMAND", (sys.executable, "-c", "pass"))
    failures = []
    client.send(toy.Echo(1), on_error=failures.append)
    until(client, lambda: failures)
    assert "pcstudio doctor" in failures[0]


def test_the_process_ends_when_the_window_is_killed():
    script = """
import time
from tests.inference import toy
from pcstudio.inference import client as inference, launch
launch.COMMAND = toy.COMMAND
client = inference.Client()
client.send(toy.Forever(), on_part=lambda _: print(client.pid, flush=True))
while True:
    client.pump()
    time.sleep(0.01)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as window:
        child = psutil.Process(int(window.stdout.readline()))
        window.kill()
    deadline = time.monotonic() + 30
    while is_alive(child) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_alive(child)


def test_a_write_that_is_abandoned_leaves_only_whole_files(client, tmp_path):
    client.send(toy.WriteSlowly(str(tmp_path)), writes=True)
    until(client, lambda: any(tmp_path.iterdir()))
    child = psutil.Process(client.pid)
    client.close()
    until(client, lambda: not is_alive(child))
    assert {path.read_text() for path in tmp_path.iterdir()} == {"whole"}


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
