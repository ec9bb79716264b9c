"""Requests whose handlers need no model. As a program, it is an inference process that knows them."""

import os
import runpy
import sys
import time
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.output import atomic_write
from pcstudio.inference.messages import Request
from pcstudio.inference.replies import Classified, Facts, Output, Result, RowReading
from pcstudio.inference.requests import Classify
from pcstudio.inference.source import digest, stamp_of

COMMAND = (sys.executable, __file__)


class Echo(Request[str], module="classify"):
    value: str


class Forever(Request[str], module="classify"):
    pass


class Refuse(Request[None], module="classify"):
    pass


class Crash(Request[None], module="classify"):
    pass


class WriteSlowly(Request[None], module="classify", threaded=True):
    folder: str


def write_slowly(request, context):
    for number in context.monitor.track("Writing", range(1000)):
        with atomic_write(Path(request.folder, str(number))) as draft:
            draft.write_text("half")
            time.sleep(0.2)
            draft.write_text("whole")


def echo(request, context):
    print("noise on standard output")
    return request.value


def forever(request, context):
    while True:
        yield "alive"
        time.sleep(0.01)


def refuse(request, context):
    raise ReadError("cut short")


def classify(request, context):
    """A file's text is its class."""
    for row in request.rows:
        path, outcome = Path(row.source.path), "gone"
        if stamp := stamp_of(row.source.path):
            text = path.read_text()
            if text == "crash":
                os._exit(11)
            while text == "slow" and not path.with_name("go").exists():
                context.check()
                time.sleep(0.005)
            result = Result(text if row.model == "moment" else row.model, 1, False, ((text, 1),))
            outcome = Classified(
                Facts(1, False, (1, 1, 1), 1, digest=digest(path)),
                Output(result, np.ones(2), np.ones(1)),
                text.encode(),
            )
        yield [RowReading(row.id, stamp, outcome)]
    return []


if __name__ == "__main__":
    for kind, handler in {Echo: echo, Forever: forever, Refuse: refuse, Classify: classify}.items():
        kind.handler(handler)
    WriteSlowly.handler(write_slowly)
    Crash.handler(lambda request, context: os._exit(9))
    sys.modules["pcstudio.inference.handlers.classify"] = sys.modules[__name__]
    runpy.run_module("pcstudio.inference", run_name="__main__")
