import errno
import json
import threading

import pytest

from pcstudio.errors import PcstudioError, UsageError
from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.jobs.queue import turn_on
from pcstudio.jobs.requests import amended, training_job
from pcstudio.jobs.worker import work
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.events import Begun, State, Validated


@pytest.fixture
def folder(tmp_path):
    return JobFolder.create(tmp_path / "run", training_job("demo", "moment", changes={}))


def test_nothing_is_overwritten(folder, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path in (folder.path, tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(UsageError):
            JobFolder.create(path, folder.job())
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_follower_tells_a_live_worker_from_a_dead_one(folder):
    def task(monitor):
        assert Follower(folder).status == "running"
        folder.ask("pause")
        monitor.check()

    assert work(folder, task, Monitor()) == Follower(folder).status == "paused"
    assert folder.asked() is None
    folder.append(State(status="running"))
    assert Follower(folder).status == "interrupted"


def test_a_torn_line_and_a_lost_epoch_leave_the_curves_whole(folder):
    follower = Follower(folder)
    for epoch in (1, 2):
        folder.append(Validated(epoch=epoch, accuracy=0, mean_class_accuracy=0))
    with folder.events.open("ab") as events:
        events.write(b'\xff\x00\n{"event": "st')
    follower.poll()
    folder.append(Begun(epoch=1, epochs=3, device="CPU", batch_size=8, learning_rate=1))
    folder.append(Validated(epoch=2, accuracy=1, mean_class_accuracy=1))
    follower.poll()
    assert [(score.epoch, score.accuracy) for score in follower.validations] == [(1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "free some space"),
        (RuntimeError("CUDA out of memory. Tried to allocate 2 GiB"), "batch_size"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "batch_size"),
        (MemoryError(), "batch_size"),
    ],
)
def test_a_failure_says_what_to_change(folder, error, remedy):
    def task(monitor):
        raise error

    with pytest.raises(PcstudioError, match=remedy):
        work(folder, task, Monitor())
    assert remedy in Follower(folder).state.message and not folder.alive()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "newer pcstudio"), ({"architecture": 3}, "is damaged"), ({"kind": "x"}, "is damaged")],
)
def test_a_damaged_job_is_named(folder, change, message):
    folder.file.write_text(json.dumps(json.loads(folder.file.read_text()) | change))
    with pytest.raises(PcstudioError, match=message):
        folder.job()


def test_only_harmless_settings_change_in_mid_run(folder):
    assert amended(folder.job(), "cpu", {"batch_size": "4"}).plan(100)[1].batch_size == 4
    with pytest.raises(UsageError, match="optimiser cannot change"):
        amended(folder.job(), None, {"optimiser": "sgd"})


def test_jobs_take_a_device_in_the_order_that_they_asked():
    order, threads = [], []

    def wait_for_turn(name, queued):
        with turn_on("cpu", Monitor(lambda event: queued.set())):
            order.append(name)

    with turn_on("cpu", Monitor()), turn_on("cuda", Monitor()):
        for name in range(3):
            threads.append(threading.Thread(target=wait_for_turn, args=(name, queued := threading.Event())))
            threads[-1].start()
            assert queued.wait(30)
        with pytest.raises(Halted), turn_on("cpu", Monitor(request=lambda: "cancel")):
            order.append("cancelled")
    for thread in threads:
        thread.join()
    assert order == [0, 1, 2]
