"""The Python interface as a whole."""

import ctypes
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import pcstudio
from pcstudio.tasks.progress import monitoring
from tests.datasets.toy import toy_folder


def test_the_tour_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/tour.md").read_text("utf-8"), re.S)
    names = {}
    for cell in cells:
        exec(cell, names)
    assert [one.label for one in names["results"]][:2] == ["airplane", "bookshelf"]
    assert [one.label for one in names["mine"].predict([names["chair"], names["lamp"]])] == ["seat", "light"]
    assert len(names["scene"].objects) == 3
    assert names["scores"]["z/SO3"].accuracy > 0.5
    assert (tmp_path / "chair/views.png").is_file() and (tmp_path / "sorted/cup/cup.ply").is_file()


def test_names_are_listed_and_documented_before_anything_heavy_loads():
    code = "import sys, pcstudio; assert 'classify' in dir(pcstudio) and not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(getattr(pcstudio, name).__doc__ for name in dir(pcstudio))


def test_training_and_evaluating_leave_the_process_as_it_was(tmp_path, monkeypatch):
    def state():
        switches = torch.are_deterministic_algorithms_enabled(), torch.utils.deterministic.fill_uninitialized_memory
        randomness = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()
        return switches, randomness, torch.get_num_threads(), torch.is_grad_enabled(), signal.getsignal(signal.SIGINT)

    opened, load = [], ctypes.CDLL
    monkeypatch.setattr(
        ctypes, "CDLL", lambda name, *more, **options: opened.append(name) or load(name, *more, **options)
    )
    before, data = state(), toy_folder(tmp_path / "data")
    pcstudio.evaluate(data, pcstudio.train(data, tmp_path / "run", epochs=1), protocols="z/z")
    assert state() == before
    assert None not in opened, "malloc's settings are the host's"


def test_a_notebook_gets_a_bar_and_a_pipe_none(monkeypatch, capsys):
    def shown():
        with monitoring(True) as monitor:
            assert list(monitor.track("Counting", range(3))) == [0, 1, 2]
        return capsys.readouterr().err

    assert shown() == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    assert "Counting" in shown()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_utf8_work_everywhere(tmp_path):
    root = tmp_path / os.fsdecode(b"caf\xe9")
    data = toy_folder(root / os.fsdecode(b"donn\xe9es"), names=(os.fsdecode(b"b\xe4ll"), "plate"))
    pcstudio.teach(data, taught := root / os.fsdecode(b"mod\xe8le"))
    pcstudio.train(data, run := root / os.fsdecode(b"s\xe9rie"), model=taught, epochs=1, test=True, seed=2**63 - 1)
    assert pcstudio.evaluate(data, run, out=root / "report")["z/z"].count == 4
    results = pcstudio.classify(data, run)
    results.save_csv(root / "table.csv")
    results.save_embeddings(root / "embeddings.npz")
    assert results.sort_into(root / "sorted") == (16, [])


def test_wrong_calls_are_named(tmp_path):
    for options, cause in (({"seed": 10**30}, "seed"), ({"up": "w"}, "up axis"), ({"protocols": ["z"]}, "protocol")):
        with pytest.raises(pcstudio.PcstudioError, match=cause):
            pcstudio.evaluate("demo", **options)
    (good, bad) = pcstudio.classify([np.random.default_rng(0).normal(size=(99, 3)), np.zeros((5, 2))])
    assert good.label and not bad.label and "(n, 3)" in bad.error
