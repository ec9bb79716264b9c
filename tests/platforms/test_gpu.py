"""GPUs, as far as they can be tested without one."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch

import pcstudio
from pcstudio.cli import run
from pcstudio.errors import ModelError, is_out_of_memory
from pcstudio.models import device
from pcstudio.training.optimisers import Muon


@pytest.fixture(scope="module")
def seen(shared, tmp_path_factory):
    """What `pretend_gpu.py` saw."""
    if sys.platform != "linux" or torch.version.cuda:
        pytest.skip("the imitation needs Linux and torch's CPU build")
    scratch, root = tmp_path_factory.mktemp("gpu"), Path(__file__).parents[2]
    settings = os.environ | {"PYTHONPATH": f"{root}:{shared / 'tools'}", "PCSTUDIO_HOME": str(scratch)}
    if not (hooks := Path(tempfile.gettempdir(), f"pretend_cuda_{torch.__version__}.so")).exists():
        subprocess.run([sys.executable, shared / "tools/pretend_cuda.py", "--help"], env=settings, check=True)
    start = f"import ctypes; ctypes.CDLL({str(hooks)!r}, ctypes.RTLD_GLOBAL); from tests.platforms import pretend_gpu"
    command = [sys.executable, "-c", f"{start}; pretend_gpu.main()", scratch]
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_a_gpu_gives_the_cpus_answers_in_large_batches(seen):
    for name, found in seen["classify"].items():
        one, many = found["launches"]
        assert found["gap"] < 1e-4 and 0 < many <= 3 * one, name


def test_a_step_never_waits(seen):
    assert not any(step["waits"] for step in seen["steps"].values()), seen["steps"]
    assert all(0 < step["launches"] < 5000 for step in seen["steps"].values())


def test_train_evaluate_and_teach_run_there(seen):
    assert seen["tasks"] == {"devices": ["cuda", "cuda"], "evaluated": 4, "taught": "cone"}


def test_a_scenes_own_network_runs_there_and_finds_the_same(seen):
    assert seen["split"] == [["indoor", True, True], ["outdoor", True, True]]


def test_a_full_gpu_gets_smaller_batches_and_then_none(seen):
    assert [place for _, place in seen["full_memory"].values()] == ["cuda", "cpu"]
    assert all(gap < 1e-4 for gap, _ in seen["full_memory"].values())


def test_the_doctor_passes_a_sound_gpu_and_fails_a_wrong_one(seen):
    sound, wrong = seen["doctor"]
    # Answers, gradients, and a graph, which the imitation cannot record: whether each passed, and whether it ran.
    assert sound == [[True, True], [True, True], [True, False]]
    assert wrong == [[False, True], [False, True]]


def test_nothing_reaches_the_gpu_in_float64_which_apples_lacks(seen):
    assert not seen["float64"]


@pytest.fixture
def unusable_card(monkeypatch):
    """torch's CPU build fails on a listed card as a CUDA build does on one that it has no kernels for."""
    if torch.version.cuda or torch.mps.device_count():
        pytest.skip("needs torch's CPU build")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    device._automatic.cache_clear()
    yield
    device._automatic.cache_clear()


def test_a_card_that_runs_no_kernel_is_passed_over_with_the_reason(unusable_card, caplog, capsys):
    assert pcstudio.load_model().device.type == "cpu"
    assert "Using the CPU" in caplog.text and "not compiled with CUDA" in caplog.text
    with pytest.raises(ModelError, match="cannot run on the GPU 'cuda'"):
        pcstudio.load_model(device="cuda")
    assert run(["doctor", "--gpu"]) == 1 and "no GPU to check: torch" in capsys.readouterr().err


def test_a_second_card_is_made_current(monkeypatch):
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    assert device.made_current(torch.device("cuda:1")).idx == 1
    assert not isinstance(device.made_current(torch.device("cuda:0")), torch.cuda.device)


def test_muon_unscales_gradients_and_ignores_those_that_overflowed():
    plain, scaled = (torch.nn.Parameter(torch.eye(32)) for _ in range(2))
    optimisers, scaler = [Muon([weight], 0.1, 0) for weight in (plain, scaled)], torch.GradScaler("cpu")
    for factor in (1, torch.inf, 2):
        gradient, scaled.grad = torch.randn(32, 32), None
        plain.grad = gradient * (0 if factor == torch.inf else factor)
        optimisers[0].step()
        scaler.scale((scaled * gradient * factor).sum()).backward()
        scaler.step(optimisers[1])
        scaler.update()
    torch.testing.assert_close(scaled, plain)


@pytest.mark.parametrize(
    "text",
    [
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes.",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes.",
        "[WinError 1455] The paging file is too small for this operation to complete",
        "MPS backend out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_each_systems_words_for_a_full_memory(text):
    assert is_out_of_memory(RuntimeError(text)) and not is_out_of_memory(RuntimeError("illegal memory access"))
