"""A survey's tiles."""

import os
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack

import pytest

import pcstudio
from pcstudio.monitor import Monitor
from pcstudio.tasks import split_many
from synthetic.outdoors.fixed_scenes import ORIGIN, yard
from tests.scenes.test_outdoors import rows_of, write_las


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """The yard in four tiles, cut through the hall, both cars and the truck; and the classes of the whole."""
    folder, points = tmp_path_factory.mktemp("survey"), yard("air")[0].points
    quarters = (points[:, 0] > 0.5) + 2 * (points[:, 1] > -3)
    for quarter in range(4):
        write_las(folder / f"tile{quarter}.laz", points[quarters == quarter] + ORIGIN)
    return folder, pcstudio.split(points).counts


def test_an_object_on_a_border_counts_once_and_is_measured_whole(survey, tmp_path):
    folder, counts = survey
    assert not any(one.error for one in pcstudio.split_many(folder, tmp_path))
    rows = rows_of(tmp_path)
    assert Counter(row["class"] for row in rows) == counts
    assert [float(row["length"]) for row in rows if row["class"] == "building"] == [pytest.approx(24, abs=0.5)]
    expected = [
        "counts.csv",
        "inventory.csv",
        "inventory.gpkg",
        "report.html",
        *(f"tile{number}" for number in range(4)),
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == expected


def test_the_same_call_carries_on_and_another_overwrites_nothing(survey, tmp_path, monkeypatch):
    (folder, counts), save, saved = survey, split_many.export.save, []

    def fail_third(whole, *more, **options):
        if whole.name in ("tile2", "tile3"):
            raise KeyboardInterrupt
        return save(whole, *more, **options)

    monkeypatch.setattr(split_many, "SMALL_FILE", 0)
    monkeypatch.setattr(split_many.export, "save", fail_third)
    with pytest.raises(KeyboardInterrupt):
        pcstudio.split_many(folder, tmp_path)
    with pytest.raises(pcstudio.PcstudioError, match="already holds tile0"):
        pcstudio.split_many(folder, tmp_path, smallest=7)
    monkeypatch.setattr(
        split_many.export,
        "save",
        lambda whole, *more, **options: saved.append(whole.name) or save(whole, *more, **options),
    )
    pcstudio.split_many(folder, tmp_path)
    assert saved == ["tile2", "tile3"]
    assert Counter(row["class"] for row in rows_of(tmp_path)) == counts


@pytest.mark.skipif(
    sys.platform == "win32" and "WINEPREFIX" in os.environ, reason="Dask hangs on Wine's clock, which ticks too finely"
)
def test_a_cluster_finishes_though_a_worker_is_killed(survey, tmp_path):
    distributed = pytest.importorskip("distributed")
    (folder, counts), out = survey, tmp_path / "out"
    options = {"n_workers": 0, "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, ExitStack() as stack:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--host=127.0.0.1"]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", f"--local-directory={tmp_path}"]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        workers = {
            name: stack.enter_context(subprocess.Popen([*command, f"--name={name}"], env=environment)) for name in "ab"
        }
        for worker in workers.values():
            stack.callback(worker.kill)
        cluster.wait_for_workers(2, timeout=90)
        killed = []

        class KillOneAtWork(distributed.SchedulerPlugin):
            def transition(self, key, start, finish, *args, **kwargs):
                if finish == "processing" and "split_piece" in key and not killed:
                    killed.append(workers[cluster.scheduler.tasks[key].processing_on.name])
                    threading.Timer(0.05, killed[0].kill).start()

        cluster.scheduler.add_plugin(KillOneAtWork())
        saved = pcstudio.split_many(folder, out, scheduler=cluster.scheduler_address, progress=Monitor())
        assert killed[0].wait(30) != 0
        assert sum(worker.poll() is None for worker in workers.values()) == 1
    assert not any(one.error for one in saved)
    assert Counter(row["class"] for row in rows_of(out)) == counts
