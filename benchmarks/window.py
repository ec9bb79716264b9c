"""The window as a user feels it. Each script drives the real program, from its launch, in a process of its own."""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

Figure = tuple[str, float, str]
Script = Iterator[Callable[[], object] | Figure]
"""Yields figures, and conditions to wait for while the event loop runs."""

MB = 1e6


class Driver:
    def __init__(self, studio: Any, folder: Path, launched: float) -> None:
        self.studio, self.workspace, self.folder, self.launched = studio, studio.workspace, folder, launched
        self.frames = 0
        self.drawing = 0.0
        self.stall = 0.0
        self.to_label = 0.0
        self.memory = 0

    def resident(self) -> int:
        return sum(
            psutil.Process(pid).memory_info().rss for pid in (os.getpid(), self.studio.session.client.pid) if pid
        )

    def drawn(self, condition: Callable[[], object]) -> Script:
        """Until the condition holds and the window has painted what follows from it."""
        yield condition
        frames = self.frames
        self.studio.viewport.refresh()
        self.studio.window.side.update()
        yield lambda: self.frames > frames

    def rest(self, seconds: float = 0.5) -> Script:
        end = time.monotonic() + seconds
        yield lambda: time.monotonic() > end and not (self.studio.session.client.busy or self.studio.session.busy)

    def ready(self) -> Script:
        yield lambda: self.studio.status.loader.state and self.studio.viewport.view.canvas
        yield from self.rest()

    def answered(self, path: Path) -> Script:
        """From the drop until the file is on screen with its answer."""
        studio, before, started = self.studio, self.workspace.current, time.monotonic()
        studio.session.open([path])
        yield lambda: self.workspace.current != before
        id = self.workspace.current
        yield lambda: self.workspace.is_answered(id)
        self.to_label = time.monotonic() - started
        yield from self.drawn(lambda: self.workspace.is_answered(id) and not studio.inspection.loading)

    def timed(self, what: str, steps: list[Callable[[], Script]], pause: float = 0.5) -> Script:
        seconds = []
        for step in steps:
            started = time.monotonic()
            yield from step()
            seconds.append(time.monotonic() - started)
            yield from self.rest(pause)
        yield what + (f" (median of {len(steps)})" if len(steps) > 1 else ""), 1000 * statistics.median(seconds), "ms"

    def exported(self, what: str, export: Callable[[], object]) -> Script:
        path = Path(tempfile.mkdtemp(dir=self.folder), "export")
        self.studio.ask_save_path = lambda *_: path

        def written() -> Script:
            export()
            yield path.exists

        yield from self.timed(f"  {what}", [written], 0.1)
        path.unlink()

    def worst_stall(self, when: str) -> Figure:
        stall, self.stall = self.stall, 0
        return f"Longest stall of the event loop outside drawing, {when}", 1000 * stall, "ms"


def launch(driver: Driver) -> Script:
    dropped = time.time() - driver.launched
    yield from driver.answered(min(driver.folder.glob("100k-*")))
    yield "From launch with a file of 100k points to its label", dropped + driver.to_label, "s"


def everyday(driver: Driver) -> Script:
    studio, folder = driver.studio, driver.folder
    window, inspection, view = studio.window, studio.inspection, studio.viewport.view
    yield lambda: driver.frames
    yield "From launch to the window", time.time() - driver.launched, "s"
    driver.stall = 0
    yield lambda: studio.status.loader.state and view.canvas
    yield "From launch to a loaded model and 3D view", time.time() - driver.launched, "s"
    yield driver.worst_stall("while starting")
    drops = [lambda path=path: driver.answered(path) for path in sorted(folder.glob("100k-*"))]
    yield from driver.timed("The first drop, 100k points: shown and classified", drops[:1])
    yield "  until its label", 1000 * driver.to_label, "ms"
    yield from driver.timed("A later drop, 100k points: shown and classified", drops[1:4])

    def open_many(path: Path) -> Script:
        studio.session.open([path])
        yield from driver.drawn(lambda: not studio.session.busy)

    for count in (100, 1000):
        what = f"{count:,} small files: all classified, with thumbnails"
        yield from driver.timed(what, [lambda count=count: open_many(folder / str(count))])

    def next_object() -> Script:
        window.objects.table.step(1)
        yield from driver.drawn(lambda: inspection.shows_subject and inspection.outcome)

    def rotation() -> Script:
        window.stage.controls.rotate()
        yield from driver.drawn(lambda: inspection.outcome.perturbation is inspection.perturbation)

    yield from driver.timed("The next object by arrow key", [next_object] * 9, 0.1)
    yield from driver.timed("A random rotation, answered", [rotation] * 9, 0.1)
    for size in ("1M", "10M"):
        driver.memory = 0
        step = [lambda size=size: driver.answered(folder / f"{size}.ply")]
        yield from driver.timed(f"A binary PLY of {size} points: shown and classified", step)
        yield "  memory of the window and the inference process together, at its peak", driver.memory / MB, "MB"
        yield from driver.exported("exporting it as PLY", window.exports.cloud)
    started = time.monotonic()
    for _ in range(20):
        view.camera.orbit(3, 0)
        view.redraw(moving=True)
        yield from driver.drawn(lambda: True)
    yield "Dragging that cloud", 20 / (time.monotonic() - started), "frames/s"
    yield driver.worst_stall("in all of the above")

    training = [sys.executable, "-m", "pcstudio", "train", folder / "1000", "--out", folder / "run", "--epochs", "500"]
    with subprocess.Popen([*training, "--quiet"], stdout=subprocess.DEVNULL) as job:
        try:
            events = folder / "run" / "events.jsonl"
            yield lambda: job.poll() is not None or (events.exists() and '"step"' in events.read_text("utf-8"))
            assert job.poll() is None, "the training job ended"
            yield from driver.timed("A drop of 100k points while a training job runs", drops[4:], 0.1)
        finally:
            job.kill()


def rounds(driver: Driver) -> Script:
    studio, inspection = driver.studio, driver.studio.inspection
    yield from driver.ready()
    for number, path in enumerate(sorted((driver.folder / "1000").rglob("*.npy"))[:600]):
        if number == 100:
            before = driver.resident()
        studio.session.open([path])
        yield lambda: inspection.shows_subject
        studio.window.stage.controls.rotate()
        yield lambda: inspection.outcome and inspection.outcome.result
        studio.window.objects.table.discard_selected()
    yield (
        "Memory gained in 500 rounds of load, rotate and remove, after 100 others",
        (driver.resident() - before) / MB,
        "MB",
    )


def reopen(driver: Driver) -> Script:
    from pcstudio.gui.embedding.exports import export_embeddings

    count = len(driver.workspace.entries)
    yield lambda: driver.frames
    yield f"From launch to the window, with {count:,} saved objects", time.time() - driver.launched, "s"
    driver.stall = 0
    yield from driver.drawn(lambda: not driver.studio.session.busy)
    yield "  until every saved result is back", time.time() - driver.launched, "s"
    yield driver.worst_stall("meanwhile")
    yield from driver.ready()
    yield from driver.exported("exporting the table as CSV", driver.studio.window.exports.table)
    yield from driver.exported("exporting the embeddings", lambda: export_embeddings(driver.studio))


def crowded(driver: Driver) -> Script:
    studio, workspace, window = driver.studio, driver.workspace, driver.studio.window
    tools, teaching, viewport = window.scene_tools, window.teach_bar.teaching, studio.viewport
    yield from driver.ready()
    yield from driver.answered(driver.folder / "crowded.ply")
    scene, started = workspace.current, time.monotonic()
    studio.own_labels_requested.emit()
    yield lambda: workspace.has_children(scene)
    yield f"A scene that marks {len(workspace.children(scene)):,} objects: all listed", time.monotonic() - started, "s"
    yield from driver.drawn(lambda: tools.picture)
    yield "  until they are coloured", time.monotonic() - started, "s"

    def next_object() -> Script:
        before = viewport.coloring.marks
        window.objects.table.step(1)
        yield from driver.drawn(lambda: viewport.coloring.marks != before and studio.inspection.outcome)

    def correction() -> Script:
        window.objects.table.step(1)
        workspace.set_labels({workspace.current: "mine"})
        yield lambda: teaching.fit and not teaching.busy

    driver.stall = 0
    yield lambda: not studio.session.busy
    yield "  until all are classified", time.monotonic() - started, "s"
    yield driver.worst_stall("meanwhile")
    yield from driver.timed("  the next object by arrow key", [next_object] * 9, 0.1)
    teaching.start()
    yield from driver.rest()
    yield from driver.timed("  a correction, until every row has followed", [correction] * 5)
    yield from driver.exported("exporting the report", lambda: tools.export("Scene's report as HTML…"))


def _write_crowded(path: Path, count: int) -> None:
    """Crowns of 60 points each over level ground, in metres."""
    import numpy as np

    from pcstudio.formats.ply import write_ply
    from pcstudio.geometry.cloud import Cloud

    rng, side = np.random.default_rng(0), int(np.ceil(np.sqrt(count)))
    numbers = np.repeat(np.arange(count), 60)
    shells, radii = rng.normal(size=(len(numbers), 3)), rng.uniform(0.6, 2, (count, 3))[numbers]
    crowns = shells / np.linalg.norm(shells, axis=1, keepdims=True) * radii
    crowns += np.column_stack([5 * (numbers % side), 5 * (numbers // side), 2 * radii[:, 2]])
    ground = rng.uniform((0, 0, 0), (5 * side, 5 * side, 0.05), (len(numbers) // 2, 3))
    fields = {"instance": np.append(numbers + 1, np.zeros(len(ground))).astype(np.int32)}
    write_ply(path, Cloud(np.vstack([crowns, ground]), unit="m", fields=fields))


def _drive(script: Callable[[Driver], Script], folder: Path, launched: float) -> int:
    from pcstudio import cli
    from pcstudio.inference.client import Client

    # Hooking in here keeps the order of the real start: the inference process first, then Qt.
    def preload(client: Client, child: Any, real: Any = Client.preload) -> None:
        real(client, child)
        _hook(script, folder, launched)

    Client.preload = preload
    return cli.run([])


def _hook(script: Callable[[Driver], Script], folder: Path, launched: float) -> None:
    from PySide6.QtCore import QEvent, Qt, QTimer
    from PySide6.QtWidgets import QMainWindow

    from pcstudio.gui.window import Window

    drivers: list[Driver] = []

    def event(window: Window, event: QEvent) -> bool:
        started = time.monotonic()
        painting = event.type() in (QEvent.Type.UpdateRequest, QEvent.Type.Paint)
        handled = QMainWindow.event(window, event)
        if painting and drivers:
            drivers[0].frames += 1
            drivers[0].drawing += time.monotonic() - started
        return handled

    def start(window: Window, paths: list[Path], real_start: Any = Window.start) -> None:
        studio = window.studio
        drivers.append(driver := Driver(studio, folder, launched))
        steps, waiting, last = script(driver), lambda: True, time.monotonic()

        ticks = itertools.count()

        def tick() -> None:
            nonlocal waiting, last
            now = time.monotonic()
            driver.stall, driver.drawing, last = max(driver.stall, now - last - driver.drawing), 0, now
            if next(ticks) % 5 == 0:
                driver.memory = max(driver.memory, driver.resident())
            while waiting():
                if (step := next(steps, None)) is None:
                    timer.stop()
                    studio.window.close()
                    return
                if callable(step):
                    waiting = step
                else:
                    print(json.dumps(step), flush=True)

        sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))
        real_start(window, paths)
        timer = QTimer(studio.window, interval=3, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start()

    Window.event, Window.start = event, start


def _write_inputs(folder: Path) -> None:
    import numpy as np

    from pcstudio.geometry.examples import NAMES, generate
    from pcstudio.geometry.sampling import surface_points

    rng = np.random.default_rng(0)
    shapes = [surface_points(generate(name), 100_000)[0].astype("<f4") for name in NAMES]
    for count in (100, 1000):
        for number in range(count):
            (path := folder / str(count) / NAMES[number % 4] / f"{number}.npy").parent.mkdir(
                parents=True, exist_ok=True
            )
            np.save(path, shapes[number % 4][rng.choice(100_000, 2048, replace=False)])
    sizes = {f"100k-{number}": 1 for number in range(7)} | {"1M": 10, "10M": 100}
    for (name, tiles), shape in zip(sizes.items(), shapes, strict=False):
        with (folder / f"{name}.ply").open("wb") as file:
            names = ("x", "y", "z", "nx", "ny", "nz", "intensity")
            properties = "".join(f"property float {name}\n" for name in names)
            file.write(f"ply\nformat binary_little_endian 1.0\nelement vertex {tiles * len(shape)}\n".encode())
            file.write(f"{properties}end_header\n".encode())
            for _ in range(tiles):
                others = rng.random((len(shape), 4), np.float32)
                file.write(np.hstack([shape + others[:, :3] * 1e-3, others]).tobytes())


def _save_workspace(home: Path, file: Path, count: int) -> None:
    """As the window would leave it, with one real answer standing for all."""
    from pcstudio.inference.client import Client
    from pcstudio.inference.requests import Classify, Row
    from pcstudio.inference.source import Source
    from pcstudio.workspace.objects import Entry
    from pcstudio.workspace.state import Workspace

    (scans := home / "scans").mkdir(parents=True)
    original = shutil.copy(file, scans / "0.npy")
    for number in range(1, count):
        os.link(original, scans / f"{number}.npy")
    client, readings = Client(), []
    client.send(Classify([Row("", Source(str(original)), None, model="moment")]), readings.extend)
    while client.busy:
        client.pump()
        time.sleep(0.01)
    client.close()
    workspace = Workspace(home / "workspace")
    ids = workspace.add(Entry(Source(str(path)), path.name) for path in scans.iterdir())
    workspace.record(replace(readings[0], id=id) for id in ids)
    workspace.close()


def _run(script: str, folder: Path, home: Path) -> Iterator[Figure]:
    command = [sys.executable, "-m", "benchmarks.window", script, str(folder), str(time.time())]
    environment = os.environ | {"PCSTUDIO_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1]) as window:
        yield from map(tuple, map(json.loads, window.stdout))
    if window.returncode:
        raise RuntimeError(f"the {script} script failed")


@contextmanager
def _screen() -> Iterator[None]:
    """A virtual one where there is none, started before any clock is."""
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        yield
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
        try:
            yield
        finally:
            server.terminate()
            del os.environ["DISPLAY"]


def measure() -> Iterator[Figure]:
    subprocess.run([sys.executable, "-m", "pcstudio.models.kernels"], check=True)
    with _screen(), tempfile.TemporaryDirectory() as name:
        _write_inputs(folder := Path(name))
        yield min(figure for turn in range(3) for figure in _run("launch", folder, folder / f"launch-{turn}"))
        yield from _run("everyday", folder, folder / "everyday")
        for count in (1000, 10_000):
            _save_workspace(home := folder / f"saved-{count}", next((folder / "100").rglob("*.npy")), count)
            yield from _run("reopen", folder, home)
        _write_crowded(folder / "crowded.ply", 20_000)
        yield from _run("crowded", folder, folder / "crowded")


def _measure_rounds() -> None:
    """Kept out of `measure`, since it takes minutes."""
    with _screen(), tempfile.TemporaryDirectory() as name:
        _write_inputs(folder := Path(name))
        for what, value, unit in _run("rounds", folder, folder / "rounds"):
            print(f"{what}: {value:.0f} {unit}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        _measure_rounds()
    else:
        sys.exit(_drive(globals()[sys.argv[1]], Path(sys.argv[2]), float(sys.argv[3])))
