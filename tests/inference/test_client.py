"""The real client and server, around handlers that need no model."""

import subprocess
import sys
import time

import psutil
import pytest

from pcstudio.inference import process as inference_process
from pcstudio.inference.client import CRASHED, Priority, Service

SERVER = """
import os, runpy, sys, time, types
from pcstudio.errors import ReadError

def echo(context, value):
    print("noise on standard output")
    return value

def forever(context):
    while True:
        context.report("alive")
        time.sleep(0.01)

def refuse(context):
    raise ReadError("cut short")

sys.modules["pcstudio.inference.handlers.toy"] = types.SimpleNamespace(
    echo=echo, forever=forever, refuse=refuse, crash=lambda context: os._exit(9)
)
runpy.run_module("pcstudio.inference", run_name="__main__")
"""


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(inference_process, "COMMAND", (sys.executable, "-c", SERVER))
    yield (service := Service())
    service.close()


def until(service, condition):
    while not condition():
        service.pump()
        time.sleep(0.002)


def test_requests_are_ordered_superseded_and_interrupted(service):
    seen, beats = [], []
    slow = service.request("toy.forever", {}, on_progress=beats.append, priority=Priority.NORMAL)
    until(service, lambda: beats)
    service.request("toy.echo", {"value": "bulk"}, seen.append, priority=Priority.BULK)
    service.request("toy.echo", {"value": "old"}, seen.append, key="view", priority=Priority.URGENT)
    service.request("toy.echo", {"value": "new"}, seen.append, key="view", priority=Priority.URGENT)
    service.request("toy.refuse", {}, on_error=seen.append, priority=Priority.PROMPT)
    until(service, lambda: len(seen) == 2)
    slow.cancel()
    until(service, lambda: not service.busy)
    assert seen == ["new", "cut short", "bulk"]


def test_only_the_request_that_crashes_the_process_fails(service):
    failures, beats = [], []
    service.request("toy.forever", {}, on_error=failures.append, on_progress=beats.append, priority=Priority.BULK)
    until(service, lambda: beats)
    service.request("toy.crash", {}, on_error=failures.append, priority=Priority.URGENT)
    until(service, lambda: failures)
    beats.clear()
    until(service, lambda: beats)
    assert failures == [CRASHED]


def test_a_process_that_cannot_start_is_not_tried_for_ever(service, monkeypatch):
    monkeypatch.setattr(inference_process, "COMMAND", (sys.executable, "-c", "pass"))
    failures = []
    service.request("toy.echo", {"value": 1}, on_error=failures.append)
    until(service, lambda: failures)
    assert "pcstudio doctor" in failures[0]


def test_the_process_ends_when_the_window_is_killed():
    script = f"""
import sys, time
from pcstudio.inference import client as inference, process as inference_process
inference_process.COMMAND = (sys.executable, "-c", {SERVER!r})
service = inference.Service()
service.request("toy.forever", {{}}, on_progress=lambda _: print(service.pid, flush=True))
while True:
    service.pump()
    time.sleep(0.01)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as window:
        child = psutil.Process(int(window.stdout.readline()))
        window.kill()
    deadline = time.monotonic() + 30
    while is_alive(child) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_alive(child)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
