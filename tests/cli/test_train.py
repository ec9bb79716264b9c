import errno
import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from pcstudio.cli import run
from pcstudio.evaluation.results import StudyResult
from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.follower import Follower
from pcstudio.models.card import read_card
from pcstudio.training.studies import STUDIES
from tests.datasets.toy import toy_folder


@pytest.fixture
def data(tmp_path):
    return toy_folder(tmp_path / "data")


def call(*words):
    return run([str(word) for word in words])


def test_a_run_is_a_model_that_names_its_command(data, tmp_path, capsys):
    out = tmp_path / "run"
    assert call("train", data, "--out", out, "--epochs", 1, "--seed", 2, "--set", "stretch=0.1", "--test") == 0
    card = read_card(out)
    assert (
        card.training.command
        == f"pcstudio train {data} --out RUN --model moment --test --seed 2 --epochs 1 --set stretch=0.1"
    )
    assert card.scores["z/SO3"].count == 6 and (out / "report.html").is_file()
    assert call("train", data, "--out", out) == 2
    assert call("resume", out) == 0 and read_card(out) == card

    capsys.readouterr()
    assert (
        call("evaluate", data, "--model", out, "--protocol", "z/z", "--protocol", "z/SO3", "--points", 64, "--json")
        == 0
    )
    scores = json.loads(capsys.readouterr().out)
    assert list(scores) == ["z/z", "z/SO3"]
    assert scores["z/z"] == scores["z/SO3"] and scores["z/z"]["count"] == 6
    assert call("evaluate", data, "--model", out, "--json") == 0
    assert json.loads(capsys.readouterr().out)["z/SO3"].items() >= card.scores["z/SO3"].model_dump().items()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--device", "cuda:99"], 1, "no GPU"),
        (["--set", "speed=9"], 2, "no setting 'speed'"),
        (["--recipe", "fast"], 2, "must be tuned"),
        (["--model", "absent"], 2, "not a model"),
    ],
)
def test_a_run_that_cannot_begin_says_why_and_leaves_no_folder(data, tmp_path, capsys, options, status, message):
    assert call("train", data, "--out", tmp_path / "run", *options) == status
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_a_killed_run_and_a_full_disk_resume_to_the_same_weights(data, tmp_path, monkeypatch, capsys):
    words = ["train", str(data), "--model", "dagcn", "--epochs", "5", "--set", "points=32", "--device", "cpu", "--out"]
    assert call(*words, tmp_path / "whole") == 0

    killed = JobFolder(tmp_path / "killed")
    worker = subprocess.Popen([sys.executable, "-m", "pcstudio", *words, killed.path], stderr=subprocess.DEVNULL)
    while len(Follower(killed).validations) < 2 and worker.poll() is None:
        time.sleep(0.005)
    worker.kill()
    worker.wait()
    assert Follower(killed).status == "interrupted"

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_space)
        assert call("resume", killed.path) == 1
    assert "the disk is full" in capsys.readouterr().err
    assert call("resume", killed.path) == 0
    assert Follower(killed).begun.epoch >= 1
    assert read_card(killed.path).checksum == read_card(tmp_path / "whole").checksum


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun needs libuv, which torch's Windows build lacks")
def test_two_processes_train_one_model(data, tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    words = ["-m", "pcstudio", "train", data, "--epochs", "2", "--device", "cpu", "--out", tmp_path / "run"]
    subprocess.run([*torchrun, *words], check=True)
    follower = Follower(JobFolder(tmp_path / "run"))
    assert (follower.status, follower.begun.device, len(follower.validations)) == ("finished", "CPU × 2", 2)
    assert follower.steps[-1].losses["total"] < follower.steps[0].losses["total"]


def test_a_study_tables_its_variants_beside_the_published_figures(data, tmp_path, capsys):
    assert call("study", "dagcn-ablation", data, "--out", tmp_path / "study", "--epochs", 1, "--set", "points=48") == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line[1:2] == ":"]
    assert [(row[0], row[-3], row[-1]) for row in rows][::3] == [("A:", "92.4", "88.6"), ("D:", "93.3", "90.7")]
    assert "not run" not in (tmp_path / "study" / "summary.csv").read_text()
    assert [read_card(tmp_path / "study" / name).architecture.levels for name in "ABCD"] == [1, 1, 3, 3]
    assert call("study", "nonsense", data, "--out", tmp_path / "other") == 2


def test_a_study_of_part_of_a_data_set_gives_the_mean_over_seeds(data, tmp_path, monkeypatch):
    monkeypatch.setitem(STUDIES, "one", replace(study := STUDIES["dagcn-ablation"], variants=study.variants[:1]))
    part, out = ("--classes", "Ball,rod", "--per-class", 3), tmp_path / "study"
    assert call("study", "one", data, "--out", out, "--epochs", 1, "--repeats", 2, "--seed", 5, *part) == 0
    assert [JobFolder(out / run).job().seed for run in ("A", "A-seed-6")] == [5, 6]
    assert read_card(out / "A").classes == ("ball", "rod") and read_card(out / "A").training.objects == 6
    [row] = JobFolder(out).result(StudyResult).rows
    first, second = (outcome.accuracy for outcome in row.outcomes)
    assert row.outcome.count == 4 and row.accuracy == pytest.approx(((first + second) / 2, abs(first - second) / 2))
    assert "Standard error" in (out / "summary.csv").read_text()
    for wrong in (("--repeats", 0), ("--per-class", 0), ("--classes", "ball,cube")):
        assert call("study", "one", data, "--out", tmp_path / "other", *wrong) == 2
    assert not (tmp_path / "other").exists()
